import { type Context, isFailure } from 'ce-kit/plugin';
import {
  describeEnding,
  formatDiagnostic,
  PROGRAMS,
  type Project,
  type ProjectBuild,
  REGISTRY,
  type Run,
  type Runnable,
  type Variant,
} from 'ce-kit/toolchain';
import { runTestCommand } from './test-command.ts';

/** As for git bisect run: "cannot be tested", and the shell's two ways to say that a program did not start. */
const UNTESTABLE = [125, 126, 127];

/** With neither `test` nor `commands`, the build itself is the question. */
export interface Question {
  test?: string;
  commands?: string[][];
  target?: string;
  runTimeoutS?: number;
}

export interface Outcome {
  outcome: 'good' | 'bad' | 'skipped';
  detail: string;
  /** All that the failure printed. */
  log?: string;
  isUnbuilt?: boolean;
  isStopped?: boolean;
}

/** One commit, built. Each call tries it once more. */
export type Attempt = () => Promise<Outcome>;

function unbuilt(
  { diagnostics, logs, failedStep = 'build' }: ProjectBuild,
  { sourceDir }: Variant,
  outcome: Outcome['outcome'],
): Outcome {
  const log = logs[failedStep] ?? '';
  const error = diagnostics.find(({ severity }) => severity === 'error');
  const why = (error ? formatDiagnostic(error) : log.trim().slice(-200)).replaceAll(`${sourceDir}/`, '');
  return { outcome, detail: `does not build: ${why.slice(0, 300)}`, log, isUnbuilt: true };
}

function ofRun(run: Run | undefined, isTest: boolean): Outcome {
  if (!run) return { outcome: 'skipped', detail: 'its program is not there' };
  if (run.passed ?? run.exitCode === 0) return { outcome: 'good', detail: 'passes' };
  const log = run.stdout + run.stderr;
  if (run.refused) return { outcome: 'skipped', detail: run.refused, log };
  const detail = run.exitCode === 0 ? "fails the test's own rule" : describeEnding(run);
  const isUntestable = !isTest && UNTESTABLE.includes(run.exitCode ?? 0);
  return { outcome: isUntestable ? 'skipped' : 'bad', detail, log, isStopped: run.stoppedBy !== undefined };
}

async function runRunnable(
  ctx: Context<unknown>,
  project: Project,
  variant: Variant,
  { path, run }: Runnable,
  question: Question,
) {
  if (!path) return undefined;
  const language = project.language ?? 'c';
  const compiler = await (await ctx.use(REGISTRY)).select(undefined, language);
  const timeoutS = question.runTimeoutS ?? run.timeoutS ?? ctx.host.limits.processS;
  return (await ctx.use(PROGRAMS)).run({
    path,
    program: {
      ...{ compiler, linkFlags: [], inline: false, dependsOn: [] },
      units: [{ file: variant.sourceDir, language, flags: [], directory: variant.buildDir }],
      run: { args: [], env: {}, cwd: variant.buildDir, ...run, timeoutS },
    },
  });
}

/** Builds a commit in the project's side folder, over what the last one left. */
export async function prepareCommit(
  ctx: Context<unknown>,
  project: Project,
  commit: string,
  question: Question,
): Promise<Attempt> {
  const { test, commands, target, runTimeoutS = ctx.host.limits.processS } = question;
  const always = (outcome: Outcome) => async () => outcome;
  try {
    const variant = await project.variant({ label: 'history', revision: commit });
    if (test === undefined) {
      const build = await variant.build(target ? [target] : undefined);
      if (build.failedStep) return always(unbuilt(build, variant, commands ? 'skipped' : 'bad'));
      if (!commands) return always({ outcome: 'good', detail: 'builds' });
      return async () => ofRun(await runTestCommand(ctx, project, variant, commands, runTimeoutS), false);
    }
    const { runnables, failedBuild } = await variant.workload({ test });
    if (failedBuild) return always(unbuilt(failedBuild, variant, 'skipped'));
    // The others set up its fixtures, and clear them away.
    const asked = runnables.find(({ name }) => name === test) ?? runnables.at(-1);
    return async () => {
      let outcome = ofRun(undefined, true);
      for (const runnable of runnables) {
        const run = await runRunnable(ctx, project, variant, runnable, question);
        if (runnable === asked) outcome = ofRun(run, true);
      }
      return outcome;
    };
  } catch (error) {
    // The test, the target or the project itself came later.
    if (isFailure(error, 'NOT_FOUND', 'INVALID_INPUT'))
      return always({ outcome: 'skipped', detail: `${error.message} ${error.fix}`.slice(0, 300) });
    throw error;
  }
}
