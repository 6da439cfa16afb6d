import { type Detection, describeEnding, type Ending, type Reports, type Run } from 'ce-kit/toolchain';

const LAST_WORDS = 240;
/** The runtimes' own suppressions, of known false alarms in system libraries. */
const BUILT_IN = /tls_get_addr|pthread_exit|_os_trace|_M_rep|_M_is_leaked|_Sp_counted_ptr_inplace/;
/** What LSan prints under `log_threads` as its check goes over each thread. */
const LEAK_CHECK =
  /^==\d+==(Processing thread \d+|Stack at |TLS at |DTLS \d+ at |Thread \d+ (has|not found)|WARNING: stack pointer not in stack range|Unable to get registers|Skipping \d+ guard).*\n?/gm;

export type Ended = Ending & Partial<Pick<Run, 'stdout' | 'stderr' | 'refused'>>;
export type Outcome = Pick<Detection, 'outcome' | 'reason' | 'fix' | 'ground' | 'failedExit'>;

export const checkedLeaks = (log: string): boolean => /^==\d+==Processing thread \d+/m.test(log);
export const withoutLeakCheck = (log: string): string => log.replace(LEAK_CHECK, '');

/** The suppressions that hid a report, as LSan and TSan list them at exit. */
export function suppressionsUsed(log: string): string[] {
  const lists = log.matchAll(
    /^(?:Suppressions used:\n.*|ThreadSanitizer: Matched \d+ suppressions.*)\n((?: *\d+ .*\n)+)/gm,
  );
  const lines = [...lists].flatMap(([, list = '']) => list.trimEnd().split('\n'));
  return lines.map((line) => line.replace(/^[ \d]+ /, '').slice(0, 80)).filter((name) => !BUILT_IN.test(name));
}

function failedExitOf({ exitCode, stdout = '', stderr = '' }: Ended): Detection['failedExit'] {
  if (!exitCode) return undefined;
  const said = (stderr.trim() || stdout.trim()).slice(-4 * LAST_WORDS).replace(/\s+/g, ' ');
  const lastWords = said.length > LAST_WORDS ? `…${said.slice(-LAST_WORDS)}` : said;
  return { exitCode, lastWords, complained: stderr.trim() !== '' };
}

export const incomplete = (ground: Detection['ground'], reason: string, fix?: string): Outcome => ({
  outcome: 'incomplete',
  ground,
  reason,
  fix,
});

export const refusal = (refused: string): Outcome =>
  incomplete('reach', `${refused}, so what followed is not the program's fault`);

/** A run is clean only if it ended by itself with the detector working. Whether its exit code matters is the caller's to say. */
export function outcomeOf({ findings, failures }: Reports, run: Ended): Outcome {
  if (findings.length > 0) return { outcome: 'found' };
  if (run.refused) return refusal(run.refused);
  if (failures.length > 0) return incomplete('channel', `the detector stopped: ${failures[0]}`);
  if (run.exitCode === null) return incomplete('reach', `the program ${describeEnding(run)}, with no report`);
  return { outcome: 'clean', failedExit: failedExitOf(run) };
}
