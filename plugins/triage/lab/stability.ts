import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from 'ce-kit/plugin';
import { describeEnding } from 'ce-kit/toolchain';
import { type Observation, runAgain } from './outcome.ts';

/** A program seeded from the clock repeats itself within one second. */
const CLOCK_TICK_MS = 1050;

/**
 * Runs a build up to `times` more, the last over a second after `since`, and gives the first run that behaved otherwise.
 * A hang was confirmed already, and is not waited for again.
 */
export async function findDeviation(
  ctx: Context<unknown>,
  outcome: Observation,
  times: number,
  since: number,
): Promise<Observation | undefined> {
  if (!outcome.run || outcome.run.stoppedBy) return undefined;
  for (let left = times; left > 0; left--) {
    if (left === 1) await sleep(Math.max(0, since + CLOCK_TICK_MS - Date.now()));
    const again = await runAgain(ctx, outcome);
    if (again.behaviour !== outcome.behaviour) return again;
  }
  return undefined;
}

function traitsOf({ run, behaviour }: Observation): Map<string, number> {
  if (!run || run.stoppedBy || run.passed !== undefined) return new Map([[behaviour, 1]]);
  const counts = new Map([[describeEnding(run), 1]]);
  for (const word of run.stdout.match(/[\w.+-]+|[^\w\s]/g) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

/** Whether one build always has an ending or a word more often than the other ever does. Order is left to the threads. */
export function differBeyondNoise(good: Observation[], bad: Observation[]): boolean {
  const [goods, bads] = [good.map(traitsOf), bad.map(traitsOf)];
  const countsOf = (runs: typeof goods, trait: string) => runs.map((traits) => traits.get(trait) ?? 0);
  const hasMore = (these: typeof goods, those: typeof goods) =>
    [...(these[0]?.keys() ?? [])].some(
      (trait) => Math.min(...countsOf(these, trait)) > Math.max(...countsOf(those, trait)),
    );
  return hasMore(goods, bads) || hasMore(bads, goods);
}
