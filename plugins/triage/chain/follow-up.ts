import { levelOf, type PairInput, programPart, referenceArguments } from 'ce-kit/toolchain';
import { shellLine } from '../../../src/util/shell-words.ts';
import type { Inquiry } from '../gather/inquiry.ts';
import { namesReference } from '../gather/reproduce.ts';
import { compilersFor } from '../lab/compilers.ts';
import { hasRun } from '../lab/outcome.ts';
import { draftReport } from '../report/draft.ts';
import type { Result } from '../result.ts';
import { needsOptimiser } from '../verdict/facts.ts';
import { askAlive2, findCulprit } from './culprit.ts';
import { reduce } from './reduce.ts';

/** The two builds as they turned out, in the arguments that the other tools take. */
function pairInputOf({ input, facts, pair }: Inquiry): PairInput {
  const { compiler, units, project } = facts.reference.program;
  const named = Object.fromEntries(Object.entries(input).filter(([name]) => name in referenceArguments));
  const widened = !namesReference(input) && compiler.id !== pair.suspect.compiler.id;
  const found = widened && {
    referenceCompiler: compiler.id,
    referenceOptions: project ? undefined : shellLine(units[0].flags),
  };
  const suspectFile = pair.suspect.units.length > 1 && !pair.suspect.inline ? facts.culpritFile : undefined;
  return { ...programPart(input), ...named, ...found, suspectFile };
}

async function surveyVersions({ ctx, input, facts, pair, trail }: Inquiry): Promise<Result['versions']> {
  const crashes = facts.suspect.build.crash;
  const { result } = await trail.call('versions', 'differential_run', {
    ...programPart(input),
    compilers: (await compilersFor(ctx, pair.suspect)).map(({ id }) => id),
    optLevels: [levelOf(pair.suspect.units[0].flags)],
    runs: 1,
    runTimeoutS: pair.suspect.run.timeoutS,
  });
  const isAffected = (behaviour: string) => {
    // Only the same crash counts, and a compiler that fails in another way says nothing.
    if (!hasRun(behaviour)) return crashes && behaviour === facts.suspect.behaviour ? true : null;
    return !crashes && behaviour !== facts.reference.behaviour;
  };
  return result?.builds.map(({ compiler, behaviour }) => ({
    compiler,
    affected: isAffected(behaviour),
    description: result.groups.find((group) => group.behaviour === behaviour)?.description ?? '',
  }));
}

/** Whether a compiler may be at fault, with a symptom that the other tools can hold on to. */
function isWorthFollowing({ facts }: Inquiry, { verdict, rule }: Result): boolean {
  return verdict === 'compiler_crash'
    ? Boolean(facts.suspect.build.crash)
    : verdict === 'miscompile' || rule === 'doubt';
}

/** Adds to a verdict all that its depth asks for. `result` grows step by step, so a call that is cut short keeps the rest. */
export async function followUp(
  inquiry: Inquiry,
  result: Result,
  depth: 'culprit' | 'full',
  reduceS: number,
): Promise<void> {
  if (!isWorthFollowing(inquiry, result)) return;
  const { facts, trail } = inquiry;
  const input = pairInputOf(inquiry);
  const hasPasses = facts.suspect.build.crash || needsOptimiser(facts);
  if (!hasPasses) trail.skip('bisect', 'The symptom does not need the optimiser, so there is no pass to find.');
  const found = hasPasses ? await findCulprit(inquiry, 'bisect', input) : undefined;
  result.culprit = found?.culprit ?? result.culprit;
  // A bisection limit shows the pass, but is nothing to build with.
  const cure = shellLine(found?.culprit.flags ?? []);
  if (cure.startsWith('-f')) result.fix ??= `${cure} works around it.`;
  result.versions = await surveyVersions(inquiry);
  if (depth === 'culprit') return;

  const small = await reduce(inquiry, input, reduceS);
  result.reduced = small?.reduced;
  const again = small && found && (await findCulprit(inquiry, 'bisect again', small.input));
  if (small && again) small.reduced.culprit = again.culprit;
  result.proof = facts.suspect.run && (await askAlive2(inquiry, again || found));
  // A refuted step is a bug in any case, but it explains this symptom only where the program has been cleared.
  if (result.proof?.verdict === 'incorrect' && result.compilerBug === 'likely') {
    result.compilerBug = 'yes';
    result.reason += ` Alive2 refutes the change that the pass makes (${result.proof.evidenceId}).`;
  }
  result.report = await draftReport(inquiry, result, small?.outcomes);
}
