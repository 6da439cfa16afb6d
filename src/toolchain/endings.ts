import type { Limit } from '../plugin/process.ts';
import { sha256 } from '../util/signature.ts';
import { formatDiagnostic } from './diagnostic-text.ts';
import type { Build, Run } from './services/programs.ts';

export type Ending = Pick<Run, 'stoppedBy' | 'signal' | 'exitCode' | 'refused'>;

const STOPPED: Record<Limit, string> = {
  timeout: 'did not finish in time',
  output: 'was stopped for flooding its output',
  memory: 'was stopped at the memory limit',
  processes: 'was stopped for starting too many processes',
};
const SIGNAL_MEANINGS: Record<string, string> = {
  SIGSEGV: 'segmentation fault',
  SIGABRT: 'abort',
  SIGFPE: 'arithmetic fault',
  SIGILL: 'illegal instruction',
  SIGBUS: 'bus error',
  SIGTRAP: 'trap',
};

/**
 * Equal for two runs that behaved alike: the same output bytes and the same ending, or for a test the same verdict.
 * What a stopped program had printed depends on when it was stopped, so it does not count.
 */
export function behaviourOf(run: Run): string {
  if (run.passed !== undefined) return run.passed ? 'passed' : 'failed';
  return run.stoppedBy ?? `${run.signal ?? run.exitCode}:${sha256(run.stdoutBytes).slice(0, 16)}`;
}

function plainEnding({ stoppedBy, signal, exitCode }: Ending): string {
  if (stoppedBy) return STOPPED[stoppedBy];
  if (signal) return `was killed by ${signal}${SIGNAL_MEANINGS[signal] ? ` (${SIGNAL_MEANINGS[signal]})` : ''}`;
  return `exited with ${exitCode}`;
}

/** How a run ended, to follow "the program". */
export const describeEnding = (ending: Ending): string =>
  plainEnding(ending) + (ending.refused ? `, after ${ending.refused}` : '');

/** Why a build failed, in a line. */
export function describeFailure({ crash, process, diagnostics }: Build): string {
  if (crash) return `the compiler crashed: ${crash}`;
  if (process.stoppedBy) return `the compiler was stopped (${process.stoppedBy} limit)`;
  const error = diagnostics.find(({ severity }) => severity === 'error');
  return error
    ? formatDiagnostic(error)
    : process.stderr.trim().split('\n')[0] ||
        `the compiler ended with ${process.signal ?? `status ${process.exitCode}`}`;
}
