import { definePlugin } from 'ce-kit/plugin';
import { benchmark } from './benchmark.ts';
import { checkProfilers, profilerBinaries } from './profile/profilers.ts';
import { profile } from './profile.ts';
import { compare } from './race/statistics.ts';

function proveStatistics(): string {
  const verdictAt = (factor: number) =>
    compare(
      Array.from({ length: 30 }, (_, round) => [100 + (round % 5), factor * (100 + ((round + 2) % 5))] as const),
      0.05,
    ).verdict;
  if (verdictAt(0.8) !== 'faster' || verdictAt(1) !== 'same') throw new Error('the race misjudged planted samples');
  return 'the race found a planted gain, and none between equal samples';
}

export default definePlugin({
  name: 'perf',
  version: '0.2.0',
  description: 'Profiles, and races between variants of a program',
  selfTest: proveStatistics,
  binaries: profilerBinaries,
  diagnose: checkProfilers,
  tools: [profile, benchmark],
});
