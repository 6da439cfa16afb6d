import { resolve } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import type { Runnable, RunSettings, WorkloadRequest } from 'ce-kit/toolchain';
import type { Model } from '../cmake-fileapi/model/model.ts';
import { foldersOfTests } from './folders.ts';
import { CMAKE_SERVICE } from './slots.ts';
import { inRunOrder } from './suite/order.ts';
import { programOf } from './suite/program.ts';
import { environmentOf, timeoutOf, verdictOf } from './suite/run-rule.ts';
import { selectTests } from './suite/select.ts';
import { hasTests, readSuite, requireTest, testsNamed } from './suite/suite.ts';
import { isDisabled, type Suite, type Test, unbuiltTargetOf, workingDirectoryOf } from './suite/test.ts';

/** The project's targets that a test's command line or environment names. */
function targetsNamedBy(model: Model, test: Test): string[] {
  const words = [...test.command, ...Object.values(environmentOf(test))].flatMap((word) => [
    word,
    ...word.split(/[=;\s]/),
  ]);
  const paths = [...new Set(words)].filter(Boolean).map((word) => resolve(workingDirectoryOf(test), word));
  return [...new Set(paths.flatMap((path) => model.making(path)?.name ?? []))];
}

function selected(suite: Suite, { test, include }: WorkloadRequest): Test[] {
  const only = test === undefined ? undefined : requireTest(suite, test);
  const { tests } = selectTests(suite, { include }, (other) => (only && other !== only ? 'another test' : undefined));
  return inRunOrder(suite, tests).filter((other) => !isDisabled(other));
}

/** Each test is run by itself, since under ctest a test's ENVIRONMENT would replace a detector's options. */
const runnableOf = (
  ctx: Context<unknown>,
  model: Model,
  test: Test,
  folders: Partial<RunSettings>,
  onSkip: (test: Test) => void,
): Runnable => ({
  name: test.name,
  isTest: true,
  path: programOf(ctx, test),
  targets: targetsNamedBy(model, test),
  run: {
    ...folders,
    args: test.command.slice(1),
    env: environmentOf(test),
    timeoutS: timeoutOf(test),
    cwd: workingDirectoryOf(test),
    passes: (ending) => {
      const verdict = verdictOf(test, ending);
      if (verdict === 'skipped') onSkip(test);
      return verdict !== 'failed';
    },
  },
});

/** A skip is no failure, and no pass either: nothing can be claimed once every test proper has skipped itself. */
function skipWatch(ctx: Context<unknown>, tests: Test[]): (test: Test) => void {
  const left = new Set(tests.filter(({ properties }) => !properties.FIXTURES_SETUP && !properties.FIXTURES_CLEANUP));
  return (test) => {
    ctx.noteLimitation(`${test.name} skipped itself.`);
    if (left.delete(test) && left.size === 0)
      ctx.noteGap({ ground: 'reach', lacks: 'every chosen test skipped itself' });
  };
}

/** Builds what the chosen tests need. Tests that a program discovers have no names until it is built. */
export async function testWorkload(
  ctx: Context<unknown>,
  buildDir: string,
  wanted: WorkloadRequest,
  build: (targets: string[]) => Promise<void>,
): Promise<{ runnables: Runnable[]; doubt?: string } | undefined> {
  const cmake = await ctx.use(CMAKE_SERVICE);
  const suiteNow = () => readSuite(ctx, buildDir);
  const none = toolFailure(
    'NOT_FOUND',
    'No enabled test of the project matches.',
    'Check the selection, or give "target".',
  );
  const choosesTests = wanted.test !== undefined || wanted.include !== undefined;
  const hasAny = hasTests(buildDir) && (await suiteNow()).tests.length > 0;
  if (!choosesTests && (wanted.target || !hasAny)) return undefined;
  if (!hasAny) throw none;

  if (!choosesTests) await build([]);
  const before = await suiteNow();
  const undiscovered = before.tests.flatMap((test) => unbuiltTargetOf(test) ?? []);
  const isKnown = wanted.test !== undefined && testsNamed(before, wanted.test).length > 0;
  if (undiscovered.length > 0 && !isKnown) await build(undiscovered);
  const model = cmake.modelOf(buildDir);
  const needs = selected(await suiteNow(), wanted).map((test) => targetsNamedBy(model, test));
  // A script may run any of the project's programs.
  if (choosesTests && needs.some(({ length }) => length === 0)) await build([]);
  if (needs.some(({ length }) => length > 0)) await build([...new Set(needs.flat())]);

  const suite = await suiteNow();
  const tests = selected(suite, wanted);
  const onSkip = skipWatch(ctx, tests);
  const folders = foldersOfTests(tests, cmake.buildFactsOf(buildDir).sourceDir, [buildDir]);
  const runnables = tests.map((test) => runnableOf(ctx, model, test, folders, onSkip));
  if (runnables.length === 0) throw none;
  return { runnables, doubt: suite.warnings[0] };
}
