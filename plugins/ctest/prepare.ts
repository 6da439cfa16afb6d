import { dirname } from 'node:path';
import { type Binary, type Confinement, type Context, type EvidenceRecord, isFailure } from 'ce-kit/plugin';
import type { TestSelection } from 'ce-kit/toolchain';
import { inTurn } from '../../src/util/turns.ts';
import type { Model } from '../cmake-fileapi/model/model.ts';
import type { CMakeService } from '../cmake-fileapi/service.ts';
import { listedByCtest } from './ask-ctest.ts';
import { foldersOfTests } from './folders.ts';
import { targetsOfTest } from './programs.ts';
import { select } from './selection.ts';
import { CMAKE_SERVICE } from './slots.ts';
import { readSuite } from './suite/suite.ts';
import { isDisabled, type Suite, type Test, unbuiltTargetOf } from './suite/test.ts';

export const EVERYTHING = 'all';

function modelIfAny(cmake: CMakeService, suite: Suite): Model | undefined {
  try {
    return cmake.modelOf(suite.buildDir, suite.configuration);
  } catch (error) {
    if (isFailure(error)) return undefined;
    throw error;
  }
}

/** The tests may write in the build folder and in `writable`, and read their programs and those programs' libraries. */
export async function sandboxOf(
  ctx: Context<unknown>,
  ctest: Binary,
  suite: Suite,
  writable: string[] = [],
): Promise<Confinement> {
  const cmake = await ctx.use(CMAKE_SERVICE);
  const { sourceDir, recordedDir = suite.buildDir } = cmake.buildFactsOf(suite.buildDir);
  const model = modelIfAny(cmake, suite);
  const { readable, overlaid } = foldersOfTests(suite.tests, sourceDir, [suite.buildDir, recordedDir]);
  // A CMake outside the system's folders needs its own modules and libraries, and no more of its prefix.
  const installation = ['bin', 'lib', 'share'].map((name) => `${dirname(dirname(ctest.realPath))}/${name}`);
  return {
    readable: [
      ...new Set([ctx.scratch(), ...installation, ...readable, ...(model ? cmake.libraryFoldersOf(model) : [])]),
    ],
    writable: [ctx.scratch('home'), suite.buildDir, recordedDir, ...writable],
    overlaid,
  };
}

async function targetsNeeded(ctx: Context<unknown>, suite: Suite, input: TestSelection): Promise<string[]> {
  const model = modelIfAny(await ctx.use(CMAKE_SERVICE), suite);
  if (!model || suite.warnings.length > 0) return [EVERYTHING];
  const { tests, unknownNames } = await select(ctx, suite, input);
  // The wanted test may be new in a program, and be discovered only by building it.
  if (unknownNames || (tests.length === 0 && !input.changedSince && !input.rerunFailed)) return [EVERYTHING];
  const mayHideMore = !input.names && !input.rerunFailed && suite.tests.some(unbuiltTargetOf);
  const hiding: Test[] = mayHideMore
    ? (await select(ctx, suite, { changedSince: input.changedSince })).tests.filter(unbuiltTargetOf)
    : [];
  const needs = [...tests.filter((test) => !isDisabled(test)), ...hiding].flatMap((test) => {
    const isFixture = test.properties.FIXTURES_SETUP || test.properties.FIXTURES_CLEANUP;
    return targetsOfTest(model, test)?.map(({ name }) => name) ?? (isFixture ? [] : EVERYTHING);
  });
  return [...new Set(needs)];
}

export interface Prepared {
  suite: Suite;
  built: string[];
  failedBuild?: EvidenceRecord;
}

/** Builds what a selection needs. Building may reconfigure and discover tests, which changes the selection, so it asks again. */
export async function buildForTests(ctx: Context<unknown>, first: Suite, input: TestSelection): Promise<Prepared> {
  const cmake = await ctx.use(CMAKE_SERVICE);
  const { buildDir, configuration } = first;
  const isMulti = cmake.buildFactsOf(buildDir).configurations.length > 0;
  const built: string[] = [];
  const build = (more: object) => ctx.call('build_project', { buildDir, ...(isMulti && { configuration }), ...more });
  const hasFailed = (record: EvidenceRecord) => record.status !== 'ok' || record.problem;
  if (!cmake.isUpToDate(buildDir)) {
    const record = await build({ configureOnly: true });
    if (hasFailed(record)) return { suite: first, built, failedBuild: record };
  }
  for (;;) {
    const suite = await readSuite(ctx, buildDir, configuration);
    const targets = (await targetsNeeded(ctx, suite, input)).filter((name) => !built.includes(name));
    if (targets.length === 0) return { suite, built };
    const step = targets.includes(EVERYTHING) ? [EVERYTHING] : targets;
    const record = await build(step[0] === EVERYTHING ? {} : { targets: step });
    built.push(...step);
    if (hasFailed(record)) return { suite, built, failedBuild: record };
  }
}

/** Tests are run by number, so where the index may have missed one, ctest's own list is used. */
export async function exactSuite(ctx: Context<unknown>, ctest: Binary, suite: Suite): Promise<Suite> {
  if (suite.warnings.length === 0) return suite;
  const list = async () => listedByCtest(ctx, ctest, suite, suite.buildDir, await sandboxOf(ctx, ctest, suite));
  return inTurn(suite.buildDir, list, ctx.signal);
}
