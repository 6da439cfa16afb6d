import type { ExecResult } from 'ce-kit/plugin';
import type { RunSettings } from 'ce-kit/toolchain';
import { parseReports } from './libtest.ts';
import type { Test } from './select.ts';
import { filtersOf, harnessArguments, type Plan, type Suite } from './suites.ts';

/**
 * The output of each of these tests that failed in a run of them. Nothing when the run does not account for them all, as
 * after a crash or a call of exit, or when its ending and its report disagree.
 */
export function failuresOf(suite: Suite, names: string[], run: ExecResult): Map<string, string> | undefined {
  if (!suite.hasHarness) return run.exitCode === 0 ? new Map() : undefined;
  // An earlier report in a test program's output is that of a child.
  const reports = parseReports(run.stdout).slice(suite.kind === 'doc' ? 0 : -1);
  const failures = new Map(reports.flatMap((report) => [...report.failures]));
  const ran = reports.reduce((sum, { passed, failed }) => sum + passed + failed, 0);
  const isWhole = suite.kind === 'doc' ? ran >= names.length : ran === names.length;
  const isKnown = (name: string) => suite.tests.some((test) => test.name === name);
  const agrees =
    (run.exitCode === 0) === (failures.size === 0) &&
    reports.every(({ failed, failures: named }) => failed === named.size) &&
    [...failures.keys()].every(isKnown);
  return isWhole && agrees && run.exitCode !== null
    ? new Map([...failures].filter(([name]) => names.includes(name)))
    : undefined;
}

/** The words that make a suite run just these of its tests. */
export function wordsFor(suite: Suite, tests: Test[]): string[] {
  const isAll = tests.length === suite.tests.filter(({ ignored }) => !ignored).length;
  const hasIgnored = tests.some(({ ignored }) => ignored);
  if (!suite.hasHarness || (isAll && !hasIgnored)) return [];
  const names = tests.map(({ ownName }) => ownName);
  return [...(hasIgnored ? ['--include-ignored'] : []), ...filtersOf(suite, names)];
}

/** How another tool runs some tests of one suite, with this or another build of its program. */
export function runSettingsOf({ readable, root, targetDir }: Plan, suite: Suite, tests: Test[]): Partial<RunSettings> {
  const names = tests.map(({ ownName }) => ownName);
  return {
    args: harnessArguments(suite, wordsFor(suite, tests)),
    env: suite.env,
    cwd: suite.cwd,
    ...{ readable, overlaid: [root], writable: [targetDir] },
    passes: (run) => failuresOf(suite, names, run)?.size === 0,
  };
}
