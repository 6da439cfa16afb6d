import type { Context } from 'ce-kit/plugin';
import type { ProjectTest, TestList, TestSelection } from 'ce-kit/toolchain';
import { unlessEmpty } from '../../src/util/collections.ts';
import { displayPath, realPathOf } from '../../src/util/paths.ts';
import { select, warningsOf } from './selection.ts';
import { readSuite } from './suite/suite.ts';
import { isDisabled, labelsOf, listOf, type Suite, setOf, type Test, unbuiltTargetOf } from './suite/test.ts';

/** `buildDir` is a real path. */
export const outlineOf = (test: Test, buildDir: string): ProjectTest => ({
  name: test.name,
  directory: displayPath(test.directory, buildDir),
  labels: unlessEmpty(labelsOf(test)),
  fixturesSetup: unlessEmpty(setOf(test, 'FIXTURES_SETUP')),
  fixturesRequired: unlessEmpty(setOf(test, 'FIXTURES_REQUIRED')),
  fixturesCleanup: unlessEmpty(setOf(test, 'FIXTURES_CLEANUP')),
  disabled: isDisabled(test) || undefined,
  notBuilt: unbuiltTargetOf(test) ? true : undefined,
});

/** A suite is kept between calls, and outlining 20,000 tests costs more than choosing among them. */
const outlines = new WeakMap<Suite, ProjectTest[]>();

export async function listSuite(
  ctx: Context<unknown>,
  buildDir: string,
  configuration: string | undefined,
  selection: TestSelection,
): Promise<TestList> {
  const suite = await readSuite(ctx, buildDir, configuration);
  const { tests, unknownNames } = await select(ctx, suite, { ...selection, fixtureExcludeAny: '.' });
  const top = realPathOf(buildDir);
  const known = outlines.get(suite) ?? [];
  outlines.set(suite, known);
  const outline = (test: Test) => {
    known[test.number] ??= { ...outlineOf(test, top), dependsOn: unlessEmpty(listOf(test, 'DEPENDS')) };
    return known[test.number] as ProjectTest;
  };
  return {
    tests: tests.map(outline),
    unknownNames,
    configuration: suite.configuration,
    warnings: warningsOf(suite),
    isWhole: suite.warnings.length === 0,
  };
}
