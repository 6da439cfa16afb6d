import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findFlip } from '../../src/util/flip.ts';

test('finds the flip in few probes, and widens it only by broken points', async () => {
  const cases = fc.integer({ min: 1, max: 5000 }).chain((size) =>
    fc.record({
      size: fc.constant(size),
      firstBad: fc.integer({ min: 1, max: size }),
      brokenFrom: fc.integer({ min: 1, max: size }),
      brokenCount: fc.nat(8),
    }),
  );
  await fc.assert(
    fc.asyncProperty(cases, async ({ size, firstBad, brokenFrom, brokenCount }) => {
      const isBroken = (point) => point >= brokenFrom && point < brokenFrom + brokenCount && point < size;
      const asked = [];
      const { good, bad } = await findFlip({ good: 0, bad: size }, async (point) => {
        asked.push(point);
        return isBroken(point) ? 'broken' : point < firstBad ? 'good' : 'bad';
      });
      expect(good).toBeLessThan(firstBad);
      expect(bad).toBeGreaterThanOrEqual(firstBad);
      for (let point = good + 1; point < bad; point++) expect(isBroken(point)).toBe(true);
      expect(new Set(asked).size).toBe(asked.length);
      expect(asked.length).toBeLessThanOrEqual(20 + 2 * brokenCount);
    }),
    { seed: 3, numRuns: 300 },
  );
});

test('gives up on a range where nothing builds', async () => {
  expect(await findFlip({ good: 0, bad: 100_000 }, async () => 'broken')).toEqual({ good: 0, bad: 100_000 });
});
