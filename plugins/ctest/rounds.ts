import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Binary, type Context, secondsLeft, toolFailure } from 'ce-kit/plugin';
import { countTests, type TestRun, type TestRunRequest } from 'ce-kit/toolchain';
import { compareVersions } from '../../src/util/versions.ts';
import { counted } from '../../src/util/wording.ts';
import { configurationFlags } from './ask-ctest.ts';
import { sandboxOf } from './prepare.ts';
import { outputOf } from './results/output.ts';
import { ownRun } from './results/own-run.ts';
import { detailsOf, type RecordedRun } from './results/run.ts';
import { CMAKE_SERVICE } from './slots.ts';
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

export async function runRounds(
  ctx: Context<unknown>,
  ctest: Binary,
  suite: Suite,
  tests: Test[],
  input: TestRunRequest,
) {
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
