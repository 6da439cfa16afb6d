import type { Conclusion } from './conclusion.ts';
import type { Dependence, Facts } from './facts.ts';

export type RuleMatch = Pick<Conclusion, 'cause' | 'location' | 'fix' | 'doubts'>;

export const MEND_FIRST = 'Mend this first, then triage again if the builds still differ.';

export interface Rule {
  name: string;
  gives: [Conclusion['verdict'], Conclusion['compilerBug']];
  reason: string;
  /** What to tell the user when the rule holds. It must not hold on facts that have yet to be gathered. */
  when(facts: Facts): RuleMatch | false | undefined;
}

/** A rule for an experiment that speaks for itself. In the texts, FLAGS stands for the flags that it used. */
export function shownBy(
  dependence: Dependence,
  gives: Rule['gives'],
  texts: { reason: string; cause: string; fix: string },
): Rule {
  return {
    name: dependence.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
    gives,
    reason: texts.reason,
    when({ dependsOn: { [dependence]: seen } }) {
      const fill = (text: string) => text.replace('FLAGS', () => seen?.detail ?? '');
      return seen && { cause: fill(texts.cause), fix: fill(texts.fix), location: seen.location };
    },
  };
}
