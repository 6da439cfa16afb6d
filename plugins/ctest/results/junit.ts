import type { TestResult } from 'ce-kit/toolchain';
import { detached } from '../../../src/util/file-memo.ts';

export type Attributes = Record<string, string | undefined>;

export const SHORT = 2000;
/** ctest's JUnit calls a test skipped when it could not be started, too. */
const COULD_NOT_START =
  /^(Unable to find|Required Files Missing|Fixture dependency failed|Missing Configuration|Failed to|Insufficient)/;

const shortly = (text = ''): string | undefined => detached(text.slice(0, SHORT)) || undefined;

/** GoogleTest 1.10 tells a skip by `result` alone. A word that no known writer uses is never taken for a pass. */
function statedOutcome({ name = '', status = '', result = '' }: Attributes): TestResult['outcome'] {
  const words = [status, result].map((word) => word.toLowerCase());
  if (words.some((word) => /^(fail|error)/.test(word))) return 'failed';
  if (words.every((word) => /^(|run|completed|pass(ed)?|success|ok)$/.test(word))) return 'passed';
  const isDisabled = words.includes('disabled') || words.includes('suppressed') || name.startsWith('DISABLED_');
  return isDisabled ? 'disabled' : 'skipped';
}

/** A `testcase`, as far as its attributes go. */
export function caseOf(attributes: Attributes): TestResult {
  const { classname, name, time } = attributes;
  const outcome = statedOutcome(attributes);
  return {
    name: detached([...new Set([classname, name])].filter(Boolean).join('.')),
    status: outcome === 'passed' || outcome === 'failed' ? outcome : 'notrun',
    outcome,
    time: Number(time) >= 0 ? Number(time) : undefined,
    completionStatus: outcome === 'disabled' ? 'Disabled' : undefined,
  };
}

export function markFailed(result: TestResult, { message }: Attributes): void {
  Object.assign(result, { status: 'failed', outcome: 'failed', failReason: result.failReason ?? shortly(message) });
}

/** A skip never covers a failure, in whichever order they are written. */
export function markSkipped(result: TestResult, { message = '' }: Attributes): void {
  if (result.outcome === 'failed' || result.outcome === 'disabled') return;
  const outcome = result.status === 'notrun' && COULD_NOT_START.test(message) ? 'failed' : 'skipped';
  Object.assign(result, { status: 'notrun', outcome, completionStatus: shortly(message) });
}

/** A failure that belongs to no one test, such as one in a suite's set-up. */
export const suiteFailure = ({ name }: Attributes, failReason?: string): TestResult => ({
  name: detached(name ? `${name} (the suite itself)` : '(the run itself)'),
  status: 'failed',
  outcome: 'failed',
  failReason,
});

/** Some writers count assertions and others tests, so only "none" and "some" can be compared with the cases. */
export const countsAny = (attributes: Attributes, ...names: string[]): boolean =>
  names.some((name) => Number(attributes[name]) > 0);
