import { basename } from 'node:path';
import type { Terminal } from 'ce-kit/plugin';
import { formatMissed } from 'ce-kit/toolchain';
import { bar, duration, shortened } from '../../../src/util/figures.ts';
import type { ProfileResult } from './result.ts';

const BAR_WIDTH = 16;

const share = (percent: number): string => `${percent.toFixed(1)}%`.padStart(6);
const brief = ({ file, line }: { file?: string; line?: number } = {}): string =>
  file ? `${basename(file)}:${line}` : '';

export function renderProfile(result: ProfileResult, terminal: Terminal): string {
  const { bold, dim, yellow, cyan, table } = terminal;
  const { hotspots, hotLines, patterns, difference, explanation, time, samples } = result;
  const functions = hotspots.map((spot) => [
    share(spot.selfPercent),
    (spot.library ? cyan : yellow)(bar(spot.selfPercent / 100, BAR_WIDTH)),
    share(spot.totalPercent),
    shortened(spot.function, 48),
    brief(spot),
    brief(spot.callers[0]),
  ]);
  const lines = hotLines.map((hot) => [
    share(hot.percent),
    yellow(bar(hot.percent / 100, BAR_WIDTH)),
    brief(hot) || hot.function,
    dim(shortened(hot.text ?? '', 70)),
  ]);
  const changes = (difference?.functions ?? []).map((change) => [
    shortened(change.function, 48),
    String(change.before),
    String(change.after),
    change.beyondNoise ? '' : dim('within sampling noise'),
  ]);
  const amount =
    samples === undefined
      ? `${result.instructions} instructions`
      : `${samples} samples of ${result.event}, shares ± ${result.marginPercent} points`;
  return [
    functions.length > 0 && table([['  self', '', ' total', 'function', 'at', 'called from'], ...functions]),
    lines.length > 0 && table([[' share', '', 'your line', ''], ...lines]),
    ...patterns.map(({ statement, rewrites }) =>
      [bold(statement), ...rewrites.map((text) => `  - ${text}`)].join('\n'),
    ),
    difference &&
      table([
        ['change', 'before', 'after', ''],
        ['all', String(difference.before), String(difference.after)],
        ...changes,
      ]),
    explanation &&
      [
        bold(explanation.line),
        explanation.asm,
        explanation.throughput,
        ...(explanation.remarks ?? []).map(formatMissed),
      ]
        .filter(Boolean)
        .join('\n'),
    dim(
      amount +
        (time
          ? `; ${duration(time.wallMs)} wall, ${duration(time.userMs)} user, ${duration(time.systemMs)} system`
          : ''),
    ),
  ]
    .filter(Boolean)
    .join('\n\n');
}
