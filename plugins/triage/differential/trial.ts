import type { Observation } from '../lab/outcome.ts';

export const VERDICTS = ['same', 'divergent', 'unstable', 'compiler_crash', 'not_compared'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** One cell of the table of compilers, levels and standards. */
export interface Trial {
  level: string;
  standard?: string;
  outcome: Observation;
  stable: boolean;
}
