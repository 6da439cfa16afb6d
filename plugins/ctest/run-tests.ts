import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Binary, type Context, secondsLeft, toolFailure } from 'ce-kit/plugin';
import { countTests, type TestRun, type TestRunRequest } from 'ce-kit/toolchain';
import { inTurn } from '../../src/util/turns.ts';
import { compareVersions } from '../../src/util/versions.ts';
import { counted } from '../../src/util/wording.ts';
import { configurationFlags } from './ask-ctest.ts';
import { checkConfiguration, keptBuildOf } from './configuration.ts';
import { buildForTests, exactSuite, type Prepared, sandboxOf } from './prepare.ts';
import { outputOf } from './results/output.ts';
import { ownRun } from './results/own-run.ts';
import { detailsOf, type RecordedRun } from './results/run.ts';
import { select } from './selection.ts';
import { CMAKE_SERVICE } from './slots.ts';
import { readSuite } from './suite/suite.ts';
import type { Suite, Test } from './suite/test.ts';

const OUTPUTS_SHOWN = 10;
const OUTPUT_BYTES = 1500;

type Verdict = TestRun['results'][number];

function ctestArguments(
  ctx: Context<unknown>,
  ctest: Binary,
  suite: Suite,
  tests: Test[],
  input: TestRunRequest,
): string[] {
  // Numbers pick exactly these in every version. A regex of names has a size limit, and the file of names came in 3.29.
  const numbers = join(ctx.scratch(), 'numbers');
  writeFileSync(numbers, `0,0,0,${tests.map(({ number }) => number).join(',')}\n`);
  return [
    ...['-T', 'Test', ...configurationFlags(suite), '-FA', '.', '-j', String(input.jobs)],
    ...(tests.length < suite.tests.length ? ['-I', numbers] : []),
    ...(input.runTimeoutS ? ['--timeout', String(input.runTimeoutS)] : []),
    ...(compareVersions(ctest.version ?? '0', '3.24') >= 0 ? ['--test-output-truncation', 'head'] : []),
  ];
}

async function runOnce(ctx: Context<unknown>, ctest: Binary, suite: Suite, tests: Test[], input: TestRunRequest) {
  const { buildDir } = suite;
  // Any ctest may write this folder's Test.xml, so ours is marked.
  const mark = `ce-kit-${randomUUID()}`;
  const args = [...ctestArguments(ctx, ctest, suite, tests, input), '--overwrite', `BuildName=${mark}`];
  const pieces: Uint8Array[] = [];
  const onStdout = (piece: Uint8Array) => {
    pieces.push(piece);
    const done = /(\d{1,9})\/\d+ Test +#/.exec(Buffer.from(piece).toString())?.[1];
    if (done) ctx.progress('running tests', { done: Number(done), total: tests.length });
  };
  const { stderr, stoppedBy, refused } = await ctx.exec(ctest, args, {
    cwd: (await ctx.use(CMAKE_SERVICE)).buildFactsOf(buildDir).recordedDir ?? buildDir,
    confine: await sandboxOf(ctx, ctest, suite, input.writable),
    env: input.env,
    weight: input.jobs,
    timeoutS: secondsLeft(ctx),
    onStdout,
  });
  const log = Buffer.concat(pieces).toString() + stderr;
  const run = stoppedBy ? undefined : await ownRun(ctx, buildDir, mark);
  if (run && !run.damage && run.entries.length === tests.length) return { run, log, refused };
  ctx.saveView('ctest.log', log);
  const what = stoppedBy
    ? `was stopped at the ${stoppedBy} limit`
    : `gave ${run?.entries.length ?? 'no'} results of its own for ${counted(tests.length, 'test')}`;
  throw toolFailure(
    'TOOL_FAILED',
    `ctest ${what}: ${log.trim().slice(-400)}`,
    'The view ctest.log has all that it printed. If another ctest ran in that folder meanwhile, try again.',
  );
}

/** Adds a round's results. A test keeps its first failure, since the next round overwrites the output. */
async function addRound(verdicts: Map<string, Verdict>, passedOnce: Set<string>, run: RecordedRun): Promise<void> {
  const seen = new Map<string, number>();
  let outputs = [...verdicts.values()].filter(({ output }) => output !== undefined).length;
  for (const entry of run.entries) {
    const { name, outcome } = entry.result;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const key = `${seen.get(name)}:${name}`;
    const known = verdicts.get(key);
    if (outcome === 'passed') passedOnce.add(key);
    if (known?.failedRuns) known.failedRuns += Number(outcome === 'failed');
    else if (outcome !== 'failed') verdicts.set(key, { ...entry.result });
    else {
      const details = outputs++ < OUTPUTS_SHOWN ? await detailsOf(run, entry) : undefined;
      const output = details && (await outputOf(run, name, details, OUTPUT_BYTES)).output;
      verdicts.set(key, { ...entry.result, failedRuns: 1, output });
    }
  }
}

async function runRounds(ctx: Context<unknown>, ctest: Binary, suite: Suite, tests: Test[], input: TestRunRequest) {
  const verdicts = new Map<string, Verdict>();
  const passedOnce = new Set<string>();
  const logs: string[] = [];
  let refused: string | undefined;
  for (let round = 0; round < input.repeat; round++) {
    const { run, log, ...ended } = await runOnce(ctx, ctest, suite, tests, input);
    refused ??= ended.refused;
    logs.push(log);
    await addRound(verdicts, passedOnce, run);
    ctx.progress(`round ${round + 1} of ${input.repeat}`, {
      partial: { rounds: round + 1, counts: countTests([...verdicts.values()]) },
    });
  }
  ctx.saveView('ctest.log', logs.join('\n'));
  return {
    refused,
    results: [...verdicts.values()],
    flaky: [...verdicts]
      .filter(([key, { failedRuns }]) => failedRuns && passedOnce.has(key))
      .map(([, { name }]) => name),
  };
}

export async function runSuite(
  ctx: Context<unknown>,
  buildDir: string,
  configuration: string | undefined,
  input: TestRunRequest,
): Promise<TestRun> {
  const cmake = await ctx.use(CMAKE_SERVICE);
  const first = await readSuite(ctx, buildDir, configuration);
  await checkConfiguration(ctx, first);
  // A selection that cannot be read must not cost a build.
  await select(ctx, first, { ...input, changedSince: undefined });
  const canBuild = input.build && cmake.buildFactsOf(buildDir).generator;
  const {
    built,
    failedBuild,
    suite: prepared,
  }: Prepared = canBuild ? await buildForTests(ctx, first, input) : { suite: first, built: [] };
  if (failedBuild?.error)
    throw toolFailure(
      failedBuild.error.code,
      failedBuild.error.message,
      `${failedBuild.error.fix} Or give build: false.`,
    );
  if (failedBuild) return { built, results: [], flaky: [], buildFailure: failedBuild.summary };

  const ctest = await cmake.programOfBuild(buildDir, 'ctest');
  const suite = await exactSuite(ctx, ctest, prepared);
  const { tests, unknownNames } = await select(ctx, suite, input);
  if (tests.length === 0) return { built, buildDir, results: [], flaky: [], unknownNames };
  const rounds = await inTurn(buildDir, () => runRounds(ctx, ctest, suite, tests, input));
  const grounds = {
    subject: [{ holds: `the tests are those of ${buildDir}, and the results bear this call's mark` }],
    reach: [{ holds: 'ctest gave a result for each chosen test' }],
    channel: [{ holds: "ctest judged each by the project's own pass rule" }],
  };
  return { built, buildDir, unknownNames, grounds, ...rounds };
}

/** For sources with no build folder. Only build_project makes one in the checkout. */
export async function runUnconfigured(
  ctx: Context<unknown>,
  sourceDir: string,
  configuration: string | undefined,
  input: TestRunRequest,
): Promise<TestRun> {
  const buildDir = keptBuildOf(ctx, sourceDir, configuration);
  ctx.noteLimitation(`No build folder of ${sourceDir} was found, so one with CMake's defaults is kept outside it.`);
  // Each time, since nobody else will when a glob matches a new file.
  const record = await ctx.call('build_project', {
    projectDir: sourceDir,
    buildDir,
    configuration,
    configureOnly: true,
  });
  if (record.error) throw toolFailure(record.error.code, record.error.message, record.error.fix);
  if (record.problem) return { built: [], buildDir, results: [], flaky: [], buildFailure: record.summary };
  return runSuite(ctx, buildDir, configuration, input);
}
