import type { Context } from 'ce-kit/plugin';
import {
  behaviourOf,
  describeBuild,
  describeEnding,
  describeFailure,
  type Pair,
  PROGRAMS,
  type Program,
  type Run,
  type Unit,
} from 'ce-kit/toolchain';
import { behaviourJudge, crashJudge, type Judge, runScaled } from './judge.ts';

export const SYMPTOMS = ['wrong_output', 'signal', 'hang', 'compiler_crash'] as const;

export interface Fault {
  symptom: (typeof SYMPTOMS)[number];
  description: string;
  /** Shows the fault. */
  program: Program;
  judge: Judge;
}

/** Why there is nothing to search for. `settled` when that is itself the answer. */
export interface NoFault {
  reason: string;
  settled?: boolean;
}

async function crashFault(ctx: Context<unknown>, suspect: Program, unit: Unit): Promise<Fault | NoFault> {
  const programs = await ctx.use(PROGRAMS);
  // The probes compile without linking, and a driver may report the same crash differently then.
  const { crash, process } = await programs.compile(suspect.compiler, unit, 'object');
  if (!crash) return { reason: 'the compiler crashed while linking, or does not crash every time' };
  ctx.saveView('stderr', process.stderr);
  return {
    symptom: 'compiler_crash',
    description: `${describeBuild(suspect)} crashes: ${crash}`,
    program: { ...suspect, units: [unit] },
    judge: crashJudge(ctx, crash),
  };
}

function describeDifference({ suspect, reference }: Pair, good: Run, bad: Run): string {
  const ending = (run: Run) => (run.passed === undefined ? describeEnding(run) : run.passed ? 'passed' : 'failed');
  const start = `Built with ${describeBuild(suspect)} the program`;
  return ending(good) === ending(bad)
    ? `${start} printed something else than with ${describeBuild(reference)}`
    : `${start} ${ending(bad)}; with ${describeBuild(reference)} it ${ending(good)}`;
}

/** Builds and runs both sides, and makes the judge for what differs. */
export async function reproduce(ctx: Context<unknown>, { suspect, reference }: Pair): Promise<Fault | NoFault> {
  const programs = await ctx.use(PROGRAMS);
  const [bad, good] = await Promise.all([programs.build(suspect), programs.build(reference)]);
  if (bad.crash) return crashFault(ctx, suspect, bad.failedUnit ?? suspect.units[0]);
  if (!bad.success) return { reason: `the suspect side does not build: ${describeFailure(bad)}` };
  if (!good.success) return { reason: `the reference does not build: ${describeFailure(good)}` };

  const goodRun = await programs.runConfirmingHang({ program: reference, path: good.path });
  if (goodRun.stoppedBy) return { reason: `the reference ${describeEnding(goodRun)}, so there is no good behaviour` };
  const [again, badRun] = await Promise.all([
    programs.run({ program: reference, path: good.path }),
    runScaled(ctx, suspect, bad.path, goodRun.durationMs),
  ]);
  if (behaviourOf(again) !== behaviourOf(goodRun))
    return { reason: 'two runs of the reference differ, so the program is not deterministic' };
  if (behaviourOf(badRun) === behaviourOf(goodRun))
    return { reason: `${describeBuild(suspect)} and ${describeBuild(reference)} behave alike`, settled: true };
  ctx.saveView('good.stdout', goodRun.stdoutBytes);
  ctx.saveView('bad.stdout', badRun.stdoutBytes);
  return {
    symptom: badRun.stoppedBy === 'timeout' ? 'hang' : badRun.signal ? 'signal' : 'wrong_output',
    description: describeDifference({ suspect, reference }, goodRun, badRun),
    program: suspect,
    judge: behaviourJudge(ctx, goodRun, badRun),
  };
}
