import { addFlags, type Detection, type Finding, type Program } from 'ce-kit/toolchain';
import { describePlace } from './result.ts';
import type { Topic } from './topics.ts';
import { reweigh } from './trust.ts';

/** After one of these the program reads memory that it does not own, which other detectors then call uninitialised. */
const STRAY_ACCESS = /buffer-(over|under)flow|use-after|out-of-bounds|object-size|container-overflow/;
const ZEROED_HEAP = 'malloc_fill_byte=0:max_malloc_fill_size=1073741824';

const proofsOf = (checks: Detection[]): Finding[] => checks.flatMap(({ findings }) => findings.filter((f) => f.proves));
const sharesLine = (a: Finding, b: Finding): boolean => a.file === b.file && a.line === b.line;

/** The program with zeros in place of the garbage in fresh memory, for a build under ASan. */
export function zeroFilled(program: Program): Program {
  const { env } = program.run;
  const ASAN_OPTIONS = [env.ASAN_OPTIONS, ZEROED_HEAP].filter(Boolean).join(':');
  return {
    ...addFlags(program, '-ftrivial-auto-var-init=zero'),
    run: { ...program.run, env: { ...env, ASAN_OPTIONS } },
  };
}

/** A cause leads, and what followed from it comes after. `withZeros` repeats a check with no garbage to read. */
export async function inCausalOrder(
  { general, memory, thread }: Record<'general' | 'memory' | 'thread', Detection[]>,
  withZeros: (check: Detection) => Promise<Detection>,
): Promise<Topic[]> {
  const topics = (...lists: Detection[][]) => lists.filter(({ length }) => length > 0).map((checks) => ({ checks }));
  const seenBy = general.find((check) => proofsOf([check]).length > 0);
  const [fault] = proofsOf(general);
  const reads = proofsOf(memory);
  if (!seenBy || !fault || reads.length === 0) return topics(general, memory, thread);

  const isStray = STRAY_ACCESS.test(fault.kind);
  if (!isStray && reads.some((read) => sharesLine(read, fault))) return topics(memory, general, thread);
  const again = await withZeros(seenBy);
  const stays = again.findings.some((other) => other.kind === fault.kind && sharesLine(other, fault));
  if (!stays && again.outcome !== 'unavailable') return topics(memory, general, thread);

  const doubt = isStray && `It may only follow from the ${fault.kind} at ${describePlace(fault)}.`;
  const later = memory.map((check) => reweigh(check, () => doubt));
  return topics(general, later, thread);
}
