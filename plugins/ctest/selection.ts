import type { Context } from 'ce-kit/plugin';
import { type ProjectChoice, projectArguments, type TestSelection, testSelectionArguments } from 'ce-kit/toolchain';
import { unlessEmpty } from '../../src/util/collections.ts';
import { text, texts } from '../../src/util/optional-fields.ts';
import { affectedTests } from './affected.ts';
import { lastFailures, stableName } from './failed.ts';
import { CMAKE_SERVICE } from './slots.ts';
import { type Selected, selectTests } from './suite/select.ts';
import { notBuiltNote, readSuite, testsNamed } from './suite/suite.ts';
import type { Suite } from './suite/test.ts';

export const selectionArguments = { ...projectArguments, ...testSelectionArguments };

export async function openSuite(ctx: Context<unknown>, input: ProjectChoice): Promise<Suite> {
  const buildDir = await (await ctx.use(CMAKE_SERVICE)).openBuildDir(input);
  return readSuite(ctx, buildDir, input.configuration);
}

export const suiteFields = { configuration: text, warnings: texts };

const notes = new WeakMap<Suite, string[]>();

export function warningsOf(suite: Suite): string[] {
  const warnings = notes.get(suite) ?? [...suite.warnings, notBuiltNote(suite) ?? []].flat();
  notes.set(suite, warnings);
  return warnings;
}

/** An answer about a suite. It is inconclusive if ctest would list tests that could not be read. */
export function aboutSuite<Result>(suite: Suite, summary: string, result: Result) {
  const warnings = warningsOf(suite);
  const isWhole = suite.warnings.length === 0;
  return {
    status: isWhole ? ('ok' as const) : ('inconclusive' as const),
    summary: `${summary}${isWhole ? '' : '; there may be more (see warnings)'}.`,
    result: { ...result, configuration: suite.configuration, warnings: unlessEmpty(warnings) },
  };
}

/** Tells whether a name failed in the last run. It goes by name, as numbers shift when a test is added. */
export function failedLastTime(ctx: Context<unknown>, buildDir: string): (name: string) => boolean {
  const failed = lastFailures(buildDir);
  if (!failed?.length)
    ctx.noteLimitation(failed ? 'No test failed in the last run.' : 'ctest has left no record of a run here.');
  const stable = new Set(failed?.map(stableName));
  return (name) => stable.has(stableName(name));
}

export async function select(
  ctx: Context<unknown>,
  suite: Suite,
  input: TestSelection,
): Promise<Selected & { unknownNames?: string[] }> {
  const ctestNames = (names?: string[]) => names?.flatMap((name) => testsNamed(suite, name).map((test) => test.name));
  const hasFailed = input.rerunFailed ? failedLastTime(ctx, suite.buildDir) : undefined;
  const affected = input.changedSince ? await affectedTests(ctx, suite, input.changedSince) : undefined;
  const selection = {
    ...input,
    names: ctestNames(unlessEmpty(input.names)),
    excludeNames: ctestNames(input.excludeNames),
  };
  const selected = selectTests(suite, selection, (test) => {
    if (hasFailed && !hasFailed(test.name)) return 'did not fail in the last run';
    return affected && !affected.has(test) ? 'not affected by the change' : undefined;
  });
  const given = [...(input.names ?? []), ...(input.excludeNames ?? [])];
  return { ...selected, unknownNames: unlessEmpty(given.filter((name) => testsNamed(suite, name).length === 0)) };
}
