import { type Context, toolFailure } from 'ce-kit/plugin';
import { describeEnding, type RunSettings } from 'ce-kit/toolchain';
import { inTurn } from '../../src/util/turns.ts';
import { foldersOfTests } from './folders.ts';
import { inRunOrder } from './suite/order.ts';
import { programOf } from './suite/program.ts';
import { environmentOf, timeoutOf, verdictOf } from './suite/run-rule.ts';
import { selectTests } from './suite/select.ts';
import { isDisabled, type Suite, type Test, workingDirectoryOf } from './suite/test.ts';

type Folders = { readable: string[]; writable: string[]; overlaid: string[] };

/** A fixture's test runs as the project built it. Gives how it failed, if it did. */
async function runFixtureTest(ctx: Context<unknown>, test: Test, folders: Folders): Promise<string | undefined> {
  const program = programOf(ctx, test);
  if (!program) return `could not start, as ${test.command[0]} is not built`;
  const run = await ctx.exec(program, test.command.slice(1), {
    cwd: workingDirectoryOf(test),
    env: environmentOf(test),
    timeoutS: timeoutOf(test),
    confine: { ...folders, writable: [ctx.scratch('home'), ...folders.writable] },
    quiet: true,
  });
  return verdictOf(test, run) === 'failed'
    ? `${describeEnding(run)} ${run.stderr.trim().slice(-300)}`.trim()
    : undefined;
}

/** How to run another build of a test's program as ctest would run the real one. `readable` starts with the source folder. */
export function runSettingsOf(
  ctx: Context<unknown>,
  suite: Suite,
  test: Test,
  readable: string[],
): Partial<RunSettings> {
  const { tests } = selectTests(suite, {}, (other) => (other === test ? undefined : 'another test'));
  const order = inRunOrder(suite, tests).filter((other) => other === test || !isDisabled(other));
  const [setup, cleanup] = [order.slice(0, order.indexOf(test)), order.slice(order.indexOf(test) + 1)];
  const reach = foldersOfTests(order, readable[0], [suite.buildDir]);
  const folders = { readable: [...readable, ...reach.readable], writable: [suite.buildDir], overlaid: reach.overlaid };

  async function withFixtures<Value>(run: () => Promise<Value>): Promise<Value> {
    try {
      for (const step of setup) {
        const failure = await runFixtureTest(ctx, step, folders);
        if (failure)
          throw toolFailure(
            'TOOL_FAILED',
            `${test.name} needs the fixture test ${step.name}, which ${failure}.`,
            'Build the project, and make that test pass first.',
          );
      }
      return await run();
    } finally {
      for (const step of ctx.signal.aborted ? [] : cleanup) {
        const failure = await runFixtureTest(ctx, step, folders);
        if (failure) ctx.noteLimitation(`The cleanup test ${step.name} ${failure}.`);
      }
    }
  }

  return {
    ...folders,
    args: test.command.slice(1),
    env: environmentOf(test),
    cwd: workingDirectoryOf(test),
    timeoutS: timeoutOf(test),
    passes(run) {
      const verdict = verdictOf(test, run);
      if (verdict === 'skipped') ctx.noteLimitation(`${test.name} skipped itself, which counts as a pass.`);
      return verdict !== 'failed';
    },
    // Every build of the test runs in the same folder, so two runs at once would spoil each other's files.
    around: (run) => inTurn(suite.buildDir, () => withFixtures(run), ctx.signal),
  };
}
