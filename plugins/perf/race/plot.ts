import { duration, shortened } from '../../../src/util/figures.ts';
import { drawing, element, FAINT_INK, INK, label, tooltip } from '../../../src/util/svg.ts';
import { counted } from '../../../src/util/wording.ts';
import { describeRatio } from './judge.ts';
import type { RaceResult, Standing } from './result.ts';

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [1000, 190, 720, 64, 48];
const COLOURS = { faster: '#1a7f37', slower: '#bc4c00', same: '#0969da', inconclusive: '#9a6700', rejected: '#cf222e' };

function tickStep(largest: number): number {
  const power = 10 ** Math.floor(Math.log10(largest / 5));
  return power * ([1, 2, 5].find((factor) => largest / (power * factor) <= 6) ?? 10);
}

function row(standing: Standing, times: number[], top: number, xOf: (ms: number) => number): string[] {
  const { name, baseline, verdict, medianMs } = standing;
  const colour = baseline ? FAINT_INK : COLOURS[verdict];
  const middle = top + ROW / 2;
  // Later rounds lie lower, so drift shows as a slant.
  const dots = times.map((ms, index) => {
    const cy = top + 10 + ((ROW - 20) * (index + 0.5)) / times.length;
    return element('circle', { cx: xOf(ms), cy, r: 2.5, fill: colour, opacity: 0.6 });
  });
  const mark = (x: number) => element('line', { x1: x, x2: x, y1: top + 5, y2: top + ROW - 5, stroke: INK });
  return [
    element('g', {}, tooltip(`${name}: ${standing.build}`), label(16, middle + 4, shortened(name, 22))),
    ...dots,
    ...(medianMs === undefined ? [] : [mark(xOf(medianMs))]),
    label(
      RIGHT + 24,
      middle - 3,
      [baseline ? 'baseline' : verdict, medianMs && duration(medianMs)].filter(Boolean).join(', '),
      {
        fill: colour,
        'font-weight': 'bold',
      },
    ),
    label(RIGHT + 24, middle + 13, baseline ? '' : describeRatio(standing), { fill: FAINT_INK }),
  ];
}

/** A dot for each timed run, on an axis that starts at zero so that a small gain looks small. */
export function racePlot({ variants, rounds, confidence }: RaceResult, times: number[][]): string {
  const largest = Math.max(0.001, ...times.flat());
  const step = tickStep(largest);
  const steps = Math.ceil(largest / step);
  const xOf = (ms: number) => LEFT + ((RIGHT - LEFT) * ms) / (steps * step);
  const bottom = TOP + variants.length * ROW;
  const ticks = Array.from({ length: steps + 1 }, (_, index) => index * step).flatMap((ms) => [
    element('line', { x1: xOf(ms), x2: xOf(ms), y1: TOP, y2: bottom, stroke: '#d8dee4' }),
    label(xOf(ms), bottom + 16, duration(ms), { 'text-anchor': 'middle', fill: FAINT_INK }),
  ]);
  const key = `A dot is a run, a line the median. Ratios are to the baseline's time, with ${confidence * 100}% intervals.`;
  return drawing(WIDTH, bottom + 32, `Wall time over ${counted(rounds, 'round')}`, [
    label(16, 46, key, { fill: FAINT_INK }),
    ...ticks,
    ...variants.flatMap((standing, index) => row(standing, times[index] ?? [], TOP + index * ROW, xOf)),
  ]);
}
