import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { realPathOf } from '../../src/util/paths.ts';
import { keyOf } from '../../src/util/signature.ts';
import { isSameName } from '../../src/util/wording.ts';
import { CMAKE_SERVICE } from './slots.ts';
import { readSuite } from './suite/suite.ts';
import type { Suite } from './suite/test.ts';

const BUILD_TYPES = /^(Debug|Release|RelWithDebInfo|MinSizeRel)$/i;

/**
 * A folder with one build type holds the same programs whatever ctest is given as -C. Only a name that a project made
 * up to switch more tests on, with add_test(CONFIGURATIONS), can be honoured there.
 */
export async function checkConfiguration(ctx: Context<unknown>, { buildDir, configuration, tests }: Suite) {
  const { generator, buildType, configurations } = (await ctx.use(CMAKE_SERVICE)).buildFactsOf(buildDir);
  if (!configuration || !generator || configurations.length > 0 || isSameName(buildType, configuration)) return;
  const own = buildType ?? 'no build type';
  const usual = await readSuite(ctx, buildDir, buildType);
  if (!BUILD_TYPES.test(configuration) && tests.some(({ name }) => !usual.byName.has(name)))
    return ctx.noteLimitation(`${configuration} chooses tests only: their programs are built with ${own}.`);
  throw toolFailure(
    'INVALID_INPUT',
    `${buildDir} has no configuration ${configuration}: it is configured for ${own}.`,
    'Make another folder with build_project, giving it buildDir and this configuration, and then give that buildDir.',
  );
}

/** Where run_tests builds sources that have no build folder. */
export function keptBuildOf(ctx: Context<unknown>, sourceDir: string, configuration: string | undefined): string {
  const folder = join(
    ctx.stateDir(),
    `tests-${keyOf([realPathOf(sourceDir), configuration?.toLowerCase()]).slice(0, 12)}`,
  );
  mkdirSync(folder, { recursive: true });
  return folder;
}
