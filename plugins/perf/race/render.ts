import type { Terminal } from 'ce-kit/plugin';
import { bar, duration, shortened } from '../../../src/util/figures.ts';
import { counted } from '../../../src/util/wording.ts';
import { describeRatio } from './judge.ts';
import type { RaceResult } from './result.ts';

export function renderRace({ variants, machine, confidence }: RaceResult, terminal: Terminal): string {
  const { green, red, yellow, blue, dim } = terminal;
  const paints = { faster: green, slower: red, same: blue, inconclusive: yellow, rejected: red };
  const longest = Math.max(...variants.map(({ medianMs = 0 }) => medianMs));
  const rows = variants.map((standing) => {
    const { name, baseline, verdict, medianMs, spreadMs = 0, cpuMs, peakMemoryMb, runs, checkedRuns } = standing;
    const paint = baseline ? dim : paints[verdict];
    return [
      shortened(name, 24),
      medianMs === undefined ? '' : `${duration(medianMs)} ± ${duration(spreadMs)}`,
      medianMs === undefined ? '' : paint(bar(medianMs / longest, 16)),
      baseline ? '' : describeRatio(standing),
      paint(baseline ? 'baseline' : verdict),
      cpuMs === undefined ? '' : duration(cpuMs),
      peakMemoryMb === undefined ? '' : `${peakMemoryMb} MB`,
      `${runs}/${checkedRuns}`,
    ];
  });
  const header = ['variant', 'median', '', `ratio (${confidence * 100}%)`, 'verdict', 'CPU', 'memory', 'timed/checked'];
  return [
    terminal.table([header, ...rows]),
    '',
    ...variants.map(({ name, build }) => dim(`${name}: ${build}`)),
    dim(`${machine.cpu}, ${counted(machine.cores, 'core')}, load ${machine.load}`),
  ].join('\n');
}
