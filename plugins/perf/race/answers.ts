import { messageOf, toolFailure } from 'ce-kit/plugin';
import { behaviourOf, describeEnding, type Run } from 'ce-kit/toolchain';

const QUOTED_LENGTH = 120;

export function readPatterns(patterns: string[]): RegExp[] {
  try {
    return patterns.map((pattern) => new RegExp(pattern));
  } catch (error) {
    throw toolFailure('INVALID_INPUT', `ignoreOutput: ${messageOf(error)}.`, 'Give a regular expression.');
  }
}

/** Unlike `behaviourOf`, this looks at a test's output too. */
export const answerOf = (run: Run): string => behaviourOf({ ...run, passed: undefined });

export const hasFailed = (run: Run): boolean => (run.passed === undefined ? run.exitCode === null : !run.passed);

export function describeFailedRun(run: Run): string {
  return run.passed === false ? `failed its test (it ${describeEnding(run)})` : describeEnding(run);
}

/** How `run` departs from `expected`, to follow "it". */
export function describeDifference(expected: Run, run: Run): string {
  if (hasFailed(run)) return describeFailedRun(run);
  const [wanted, got] = [expected.stdout.split('\n'), run.stdout.split('\n')];
  const line = (wanted.length > got.length ? wanted : got).findIndex((_, index) => wanted[index] !== got[index]);
  if (line < 0) {
    const sameEnding = describeEnding(run) === describeEnding(expected);
    return sameEnding ? 'printed other bytes' : `${describeEnding(run)}, not ${expected.exitCode ?? expected.signal}`;
  }
  const column = [...(wanted[line] ?? '')].findIndex((character, index) => character !== got[line]?.[index]);
  const from = Math.max(0, column - QUOTED_LENGTH / 2);
  const quote = (text: string | undefined) =>
    text ? JSON.stringify(text.slice(from, from + QUOTED_LENGTH)) : 'nothing';
  return `printed ${quote(got[line])} on line ${line + 1}, not ${quote(wanted[line])}`;
}
