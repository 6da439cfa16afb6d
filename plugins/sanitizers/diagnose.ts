import type { Check, Context } from 'ce-kit/plugin';
import { DETECTORS, type Detector } from 'ce-kit/toolchain';

const ALL: Detector[] = ['address', 'undefined', 'leak', 'thread', 'memory', 'type', 'valgrind'];

/** Each detector, on the compilers that `check_ub` would use for it. */
export async function diagnose(ctx: Context<unknown>): Promise<Check[]> {
  const detection = await ctx.use(DETECTORS);
  const checks = ALL.map(async (detector) => {
    const compilers = await detection.compilersFor('c', [detector]);
    const used = detector === 'valgrind' ? compilers.slice(0, 1) : compilers;
    return Promise.all(used.map((compiler) => detection.prove(compiler, detector)));
  });
  return (await Promise.all(checks)).flat();
}

const PLANTED_REPORT = `==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x602 at pc 0x55d
READ of size 4 at 0x602 thread T0
    #0 0x55d in main /planted.c:5:9
`;

/**
 * Proves only the reader of reports. Each detector is proven at its first use, so that a broken one takes no other
 * down with it.
 */
export async function selfTest(ctx: Context<unknown>): Promise<string> {
  const detection = await ctx.use(DETECTORS);
  const [finding] = detection.parseReports(PLANTED_REPORT).findings;
  if (
    finding?.kind !== 'heap-use-after-free' ||
    finding.line !== 5 ||
    detection.parseReports('all passed\n').findings.length > 0
  )
    throw new Error('A planted report was misread.');
  return 'read a planted report; each detector is proven at first use';
}
