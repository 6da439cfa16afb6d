export const FINDING_KINDS = ['crash', 'compiler_timeout', 'wrong_output', 'signal', 'hang'] as const;

/** A compiler at a level. */
export interface Configuration {
  name: string;
  compiler: string;
  level: string;
  flags: string[];
}

/** What came of one configuration on one program. */
export interface TrialResult {
  configuration: Configuration;
  crash?: string;
  compilerTimedOut?: boolean;
  /** Why it did not build, if the compiler only refused. */
  error?: string;
  run?: { behaviour: string; ending: 'exit' | 'signal' | 'hang' };
}

export interface Symptom {
  kind: (typeof FINDING_KINDS)[number];
  signature?: string;
  /** The configurations that show it. */
  suspects: [Configuration, ...Configuration[]];
  reference?: Configuration;
}

/** The run most likely to be right: it ended normally, and most unoptimised builds, then most builds, agree with it. */
function likeliestRight(outcomes: TrialResult[]): TrialResult[] {
  const ended = outcomes.filter(({ run }) => run?.ending === 'exit');
  const camps = ended.map(({ run }) => ended.filter((other) => other.run?.behaviour === run?.behaviour));
  const unoptimised = (camp: TrialResult[]) => camp.filter(({ configuration }) => configuration.level === '-O0').length;
  return camps.sort((a, b) => unoptimised(b) - unoptimised(a) || b.length - a.length)[0] ?? [];
}

function kindOf({ crash, compilerTimedOut, run }: TrialResult, right: TrialResult[]): Symptom['kind'] | undefined {
  if (crash) return 'crash';
  if (compilerTimedOut) return 'compiler_timeout';
  if (!run || !right[0] || run.behaviour === right[0].run?.behaviour) return undefined;
  return run.ending === 'exit' ? 'wrong_output' : run.ending;
}

/** Each way in which some builds of one program went wrong. */
export function symptomsOf(outcomes: TrialResult[]): Symptom[] {
  const right = likeliestRight(outcomes);
  const symptoms = new Map<string, Symptom>();
  for (const outcome of outcomes) {
    const { configuration, crash } = outcome;
    const kind = kindOf(outcome, right);
    if (!kind) continue;
    const key = JSON.stringify([kind, crash, configuration.compiler]);
    const witnesses = outcome.run ? right.map((other) => other.configuration) : [];
    const reference = witnesses.find(({ compiler }) => compiler === configuration.compiler) ?? witnesses[0];
    if (symptoms.has(key)) symptoms.get(key)?.suspects.push(configuration);
    else symptoms.set(key, { kind, signature: crash, suspects: [configuration], reference });
  }
  return [...symptoms.values()];
}
