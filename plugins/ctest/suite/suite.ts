import { join } from 'node:path';
import { type Context, didYouMean, toolFailure } from 'ce-kit/plugin';
import { fileMemo, type Watch } from '../../../src/util/file-memo.ts';
import { isFile } from '../../../src/util/signature.ts';
import { CMAKE_SERVICE } from '../slots.ts';
import { evaluateSuite, TEST_FILE } from './evaluate.ts';
import { gtestFilterOf, type Suite, type Test, unbuiltTargetOf } from './test.ts';

const memo = fileMemo<Suite>(4);

export const hasTests = (buildDir: string): boolean => isFile(join(buildDir, TEST_FILE));

/** The tests that ctest would list in this folder. They are read again only when one of their files changes. */
export async function readSuite(
  ctx: Context<unknown>,
  buildDir: string,
  wanted?: string,
  watch?: Watch,
): Promise<Suite> {
  if (!hasTests(buildDir))
    throw toolFailure(
      'NOT_FOUND',
      `${buildDir} has no ${TEST_FILE}, so ctest finds no tests there.`,
      'Call enable_testing() in the top CMakeLists.txt, switch the tests on, and configure again.',
    );
  const configuration = (await ctx.use(CMAKE_SERVICE)).testConfiguration(buildDir, wanted);
  return memo(`${configuration}\0${buildDir}`, (own) => evaluateSuite(buildDir, configuration, own), watch);
}

/** By ctest's name for them, or else GoogleTest's. */
export const testsNamed = ({ byName, tests }: Suite, name: string): Test[] =>
  byName.get(name) ?? tests.filter((test) => gtestFilterOf(test) === name);

export function notBuiltNote({ tests }: Pick<Suite, 'tests'>): string | undefined {
  const targets = [...new Set(tests.flatMap((test) => unbuiltTargetOf(test) ?? []))];
  return targets.length > 0 ? `Not built, so their tests are not known yet: ${targets.join(', ')}.` : undefined;
}

/** Of several with that name, the first. */
export function requireTest(suite: Suite, name: string): Test {
  const [test] = testsNamed(suite, name);
  if (test) return test;
  const advice = notBuiltNote(suite) ?? suite.warnings[0] ?? 'list_tests has them.';
  throw toolFailure(
    'NOT_FOUND',
    `${suite.buildDir} has no test "${name}".`,
    didYouMean(name, suite.byName.keys()) + advice,
  );
}
