import { readFileSync } from 'node:fs';
import { type Detection, type Finding, languageOf, type Program } from 'ce-kit/toolchain';
import { doubted } from './result.ts';

/** The sanitizers intercept these libraries' functions, so they need not be instrumented. */
const INTERCEPTED = /^-l(m|c|pthread|dl|rt)$/;

export const flagsOf = ({ units, linkFlags }: Program): string[] => [
  ...units.flatMap(({ flags }) => flags),
  ...linkFlags,
];

export const mentions = ({ units }: Program, pattern: RegExp): boolean =>
  units.some(({ file }) => pattern.test(readFileSync(file, 'latin1')));

export function reweigh<Check extends Detection>(
  check: Check,
  doubtOf: (finding: Finding) => string | undefined | false,
): Check {
  const findings = check.findings.map((finding) => {
    const doubt = finding.proves && doubtOf(finding);
    return doubt ? doubted(finding, doubt) : finding;
  });
  return { ...check, findings };
}

/** MSan takes for uninitialised whatever was written by code that it did not compile. */
export const misleadsMsan = (program: Program): boolean =>
  languageOf(program) === 'c++' ||
  program.linkFlags.some((flag) => /^(-l|[^-])/.test(flag) && !INTERCEPTED.test(flag)) ||
  program.units.some(({ file }) => /\.[sS]$/.test(file)) ||
  mentions(program, /\b(asm|__asm|__asm__)\b/);

const MSAN_DOUBT = 'MSan raises false alarms on memory written by an uninstrumented library.';

/**
 * Looks for uninitialised reads with MSan, and asks valgrind, which is several times slower, only where MSan is
 * absent, did not finish, or may have raised a false alarm.
 */
export async function findUninitialised(
  msan: Detection | undefined,
  mayMislead: boolean,
  runValgrind: () => Promise<Detection>,
): Promise<Detection[]> {
  if (msan && (msan.outcome === 'clean' || (msan.outcome === 'found' && !mayMislead))) return [msan];
  if (msan?.reason?.includes('did not finish')) return [msan];
  const valgrind = await runValgrind();
  if (!msan) return [valgrind];
  const agrees = ({ file, line }: Finding) =>
    valgrind.findings.some((other) => other.proves && other.file === file && other.line === line);
  const verdict = valgrind.outcome === 'clean' ? ' valgrind saw nothing.' : '';
  return [reweigh(msan, (finding) => !agrees(finding) && MSAN_DOUBT + verdict), valgrind];
}

/** TSan knows only the synchronisation that it can see. */
export function raceDoubt(program: Program): string | undefined {
  if (flagsOf(program).some((flag) => flag.startsWith('-fopenmp')))
    return "TSan does not see OpenMP's synchronisation.";
  if (mentions(program, /atomic_thread_fence|__sync_synchronize/)) return 'TSan does not model the fences used here.';
  return undefined;
}
