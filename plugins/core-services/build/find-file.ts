import { mapUnits, type Outcome, type Pair, type Program } from 'ce-kit/toolchain';
import { findFlip } from '../../../src/util/flip.ts';
import { realPathOf } from '../../../src/util/paths.ts';

/** Builds more and more files the suspect way until the fault shows. Gives that mixture, and the last file added. */
export async function findFile(
  { suspect, reference }: Pair,
  judge: (program: Program) => Promise<Outcome>,
): Promise<{ program: Program; index: number } | { reason: string }> {
  const goodUnits = new Map(reference.units.map((unit) => [realPathOf(unit.file), unit]));
  const withSuspects = (count: number) =>
    mapUnits(suspect, (unit, index) => {
      const good = index < count ? undefined : goodUnits.get(realPathOf(unit.file));
      return good ? { ...good, compiler: good.compiler ?? reference.compiler } : unit;
    });
  if ((await judge(withSuspects(0))) !== 'good')
    return { reason: 'the fault stays with every file compiled the good way, so it comes from the link' };
  const { good, bad } = await findFlip({ good: 0, bad: suspect.units.length }, (count) => judge(withSuspects(count)));
  if (bad > good + 1) return { reason: 'files of the two builds do not link with each other' };
  return { program: withSuspects(bad), index: good };
}
