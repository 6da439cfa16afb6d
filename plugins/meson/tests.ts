import { readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { didYouMean, type ExecResult, toolFailure } from 'ce-kit/plugin';
import type { ProjectTest, RunSettings } from 'ce-kit/toolchain';
import type { Watch } from '../../src/util/file-memo.ts';
import { isFile } from '../../src/util/signature.ts';
import { type MesonTest, readInfo } from './info.ts';
import { targetNames } from './model.ts';

const SKIPPED = 77;
const HARD_ERROR = 99;

export const readTests = (buildDir: string, watch?: Watch): MesonTest[] => readInfo(buildDir, 'intro-tests', watch);

/** Its suites are its labels, with and without the project's name. */
export const describeTest = (buildDir: string, { name, workdir, suite }: MesonTest): ProjectTest => ({
  name,
  directory: relative(buildDir, workdir ?? buildDir) || '.',
  labels: [...new Set(suite.flatMap((label) => [label, label.slice(label.indexOf(':') + 1)]))],
});

export function testNamed(tests: MesonTest[], wanted: string): MesonTest {
  const test = tests.find(({ name }) => name === wanted);
  if (test) return test;
  const names = tests.map(({ name }) => name);
  throw toolFailure(
    'NOT_FOUND',
    `There is no test "${wanted}".`,
    `${didYouMean(wanted, names)}list_tests has their names.`,
  );
}

/** The targets that a test's command or environment names, and those that it is said to depend on. */
export function targetsOfTest(buildDir: string, { cmd, env, workdir, depends }: MesonTest): string[] {
  const names = targetNames(buildDir);
  const words = [...cmd, ...Object.values(env)].flatMap((word) => [word, ...word.split(/[=;\s]/)]);
  const declared = readInfo(buildDir, 'intro-targets').flatMap(({ id, filename }) =>
    depends.includes(id) ? filename : [],
  );
  return [...new Set([...words, ...declared].flatMap((word) => names.get(resolve(workdir ?? buildDir, word)) ?? []))];
}

/** Introspection leaves `should_fail` out, so it is read from the calls of test() that spell their name out. */
export function expectedFailures(text: string): string[] {
  return text
    .replace(/^\s*#.*/gm, '')
    .split(/(?<![\w.])test\s*\(/)
    .flatMap(
      (call) => (/\b(should|expected)_fail\s*:\s*true\b/.test(call) && /^\s*'([^']*)'\s*,/.exec(call)?.[1]) || [],
    );
}

/** How to run a test, or another build of its program, as `meson test` would. */
export function settingsOf(buildDir: string, test: MesonTest, onSkip?: () => void): Partial<RunSettings> {
  const files = readInfo(buildDir, 'intro-buildsystem_files').filter(
    (path) => path.endsWith('meson.build') && isFile(path),
  );
  function passes({ exitCode, stdout, stoppedBy }: ExecResult): boolean {
    const isEmptyPlan = exitCode === 0 && test.protocol === 'tap' && /^1\.\.0\b/m.test(stdout);
    if (exitCode === SKIPPED || isEmptyPlan) {
      onSkip?.();
      return true;
    }
    if (stoppedBy || exitCode === HARD_ERROR) return false;
    const isFine = exitCode === 0 && !(test.protocol === 'tap' && /^(not ok(?!.*# *TODO)|Bail out!)/im.test(stdout));
    return isFine !== files.some((path) => expectedFailures(readFileSync(path, 'utf8')).includes(test.name));
  }
  return {
    args: test.cmd.slice(1),
    env: test.env,
    cwd: test.workdir ?? buildDir,
    ...(test.timeout && test.timeout > 0 && { timeoutS: test.timeout }),
    passes,
  };
}

export const logFolderOf = (buildDir: string): string => join(buildDir, 'meson-logs');
