import { type Context, type ExecResult, secondsLeft } from 'ce-kit/plugin';
import { describeEnding, PROJECT_FINDER, type TestRun, type TestRunRequest } from 'ce-kit/toolchain';
import type { Test } from './select.ts';
import { type Plan, runSuite, type Suite } from './suites.ts';
import { failuresOf, wordsFor } from './verdicts.ts';

const OUTPUTS_SHOWN = 10;
const OUTPUT_BYTES = 1500;
/** More names than this may not fit on a command line. */
const NAMES_AT_ONCE = 2000;

type Verdict = TestRun['results'][number];
type Outcome = Pick<TestRun, 'results' | 'flaky' | 'refused'>;

const passed = ({ name }: Pick<Test, 'name'>): Verdict => ({ name, status: 'passed', outcome: 'passed' });
const failed = (name: string, output: string, how: Partial<Verdict> = {}): Verdict => ({
  ...{ name, status: 'failed', outcome: 'failed' },
  ...how,
  output: output.trim().slice(-OUTPUT_BYTES),
});

/** For tests that each pass alone, and break their program when they share it. */
export const togetherName = ({ id }: Suite): string => `${id} (its tests together)`;

/** A run that ended with no report of its own. */
function endedBadly(name: string, run: ExecResult): Verdict {
  const { exitCode, signal, stoppedBy } = run;
  return failed(name, run.stdout + run.stderr, {
    exitCode: stoppedBy === 'timeout' ? 'Timeout' : (signal ?? 'Failed'),
    exitValue: exitCode || undefined,
    failReason: exitCode ? undefined : `it ${describeEnding(run)}${exitCode === 0 ? ' before the test ended' : ''}`,
  });
}

class Runner {
  readonly logs: string[] = [];
  refused: string | undefined;
  readonly #ctx: Context<unknown>;
  readonly #plan: Plan;
  readonly #request: TestRunRequest;

  constructor(ctx: Context<unknown>, plan: Plan, request: TestRunRequest) {
    this.#ctx = ctx;
    this.#plan = plan;
    this.#request = request;
  }

  async #start(suite: Suite, words: string[], quiet: boolean): Promise<ExecResult> {
    const { jobs, runTimeoutS } = this.#request;
    const run = await runSuite(this.#ctx, this.#plan, suite, words, {
      env: { RUST_TEST_THREADS: String(jobs) },
      timeoutS: runTimeoutS ?? secondsLeft(this.#ctx),
      weight: jobs,
      quiet,
    });
    this.logs.push(`--- ${suite.id}\n${run.stdout}${run.stderr}`);
    this.refused ??= run.refused;
    return run;
  }

  /** Tests run together, as under cargo. When one takes the program down, each is run alone to tell which. */
  async run(suite: Suite, tests: Test[], isRetry = false): Promise<Verdict[]> {
    const words = wordsFor(suite, tests);
    if (words.length > NAMES_AT_ONCE) {
      const [first, rest] = [tests.slice(0, NAMES_AT_ONCE / 2), tests.slice(NAMES_AT_ONCE / 2)];
      return [...(await this.run(suite, first)), ...(await this.run(suite, rest))];
    }
    const run = await this.#start(suite, words, isRetry);
    const names = tests.map(({ ownName }) => ownName);
    const failures = failuresOf(suite, names, run);
    if (failures)
      return tests.map((test) => {
        const output = failures.get(test.ownName);
        return output === undefined ? passed(test) : failed(test.name, output, { exitValue: run.exitCode ?? 1 });
      });
    if (tests.length === 1) return tests.map(({ name }) => endedBadly(name, run));

    const alone: Verdict[] = [];
    for (const test of tests) alone.push(...(await this.run(suite, [test], true)));
    // The time limit is for one test, so many may well outlast it together.
    const isExplained = run.stoppedBy === 'timeout' || alone.some(({ outcome }) => outcome === 'failed');
    return isExplained ? alone : [...alone, endedBadly(togetherName(suite), run)];
  }
}

/** Runs these tests in the sandbox. A test that failed in any round keeps its first failure. */
export async function runRounds(
  ctx: Context<unknown>,
  plan: Plan,
  tests: Test[],
  request: TestRunRequest,
): Promise<Outcome> {
  const runner = new Runner(ctx, plan, request);
  async function round(): Promise<Verdict[]> {
    const verdicts: Verdict[] = [];
    for (const [done, suite] of plan.suites.entries()) {
      const own = tests.filter((test) => test.suite === suite && !test.ignored);
      if (own.length === 0) continue;
      ctx.progress(`running ${suite.id}`, { done, total: plan.suites.length });
      verdicts.push(...(await runner.run(suite, own)));
    }
    return verdicts;
  }
  const { results: all, flaky } = await (await ctx.use(PROJECT_FINDER)).inRounds(request.repeat, round);
  ctx.saveView('tests.log', runner.logs.join('\n'));

  const shown = new Set(all.filter(({ output }) => output).slice(0, OUTPUTS_SHOWN));
  const results = all.map((verdict) => (shown.has(verdict) ? verdict : { ...verdict, output: undefined }));
  const ignored = tests.filter((test) => test.ignored);
  return {
    results: [...results, ...ignored.map(({ name }): Verdict => ({ name, status: 'notrun', outcome: 'disabled' }))],
    flaky,
    refused: runner.refused,
  };
}
