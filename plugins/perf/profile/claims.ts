import type { Claims } from 'ce-kit/plugin';
import { describeEnding } from 'ce-kit/toolchain';
import { duration, percentOf } from '../../../src/util/figures.ts';
import { counted } from '../../../src/util/wording.ts';
import type { Profiler, Recording } from './profilers.ts';
import { type ProfileResult, placeOf } from './result.ts';
import { type Stack, totalOf } from './stacks.ts';

const FEW_SAMPLES = 100;
const MANY_SAMPLES = 1000;
/** A share of the run that is worth a sentence of its own. */
const NOTABLE_PERCENT = 25;

export const seesKernel = ({ event }: Pick<Recording, 'event'>): boolean =>
  event !== 'instructions' && !/[:/]u\w*$/.test(event);

export function measureOf(recording: Pick<Recording, 'event'>): string {
  if (recording.event === 'instructions') return 'the instruction count';
  return seesKernel(recording) ? 'CPU time' : 'user CPU time';
}

export function trustOf({
  event,
  count,
}: Recording): Pick<ProfileResult, 'samples' | 'instructions' | 'confidence' | 'marginPercent'> {
  // Counts are exact, and yet no more than a hint of where time goes.
  if (event === 'instructions') return { instructions: count, confidence: 'medium' };
  const confidence = count < FEW_SAMPLES ? 'low' : count < MANY_SAMPLES ? 'medium' : 'high';
  return { samples: count, confidence, marginPercent: Math.min(100, percentOf(0.98, Math.sqrt(count))) };
}

function findingOf(result: ProfileResult): string {
  const [[pattern], [line], [hotspot]] = [result.patterns, result.hotLines, result.hotspots];
  if (pattern && pattern.percent >= (line?.percent ?? 0) / 2) return pattern.statement.slice(0, -1);
  const top = line ?? (hotspot && { function: hotspot.function, percent: hotspot.selfPercent });
  return top ? `${Math.round(top.percent)}% of ${measureOf(result)} is in ${placeOf(top)}` : 'No function stands out';
}

export function summaryOf(result: ProfileResult): string {
  const { samples, confidence, time } = result;
  if (samples === undefined) return `${findingOf(result)} (callgrind's instruction counts, not time).`;
  const unseen =
    time && time.systemMs > time.userMs && !seesKernel(result) ? '; more time went to the kernel, unsampled' : '';
  if (confidence !== 'low') return `${findingOf(result)}, by ${samples} samples${unseen}.`;
  return `Only ${counted(samples, 'sample')}, too few to trust${samples > 0 ? `: ${findingOf(result)}` : ''}${unseen}.`;
}

export const wasCutShort = ({ run }: Recording): boolean => run.signal === 'SIGALRM';

/** Time that the samples cannot show. */
function unseenTime(recording: Recording): string[] {
  const { wallMs, cpuMs, systemMs = 0 } = recording;
  if (cpuMs === undefined) return [];
  const [kernel, idle] = [percentOf(systemMs, cpuMs), percentOf(wallMs - cpuMs, wallMs)];
  const notes: string[] = [];
  if (kernel >= NOTABLE_PERCENT && !seesKernel(recording))
    notes.push(
      `${Math.round(kernel)}% of the CPU time (${duration(systemMs)}) was in the kernel, on system calls or page faults, and has no samples.`,
    );
  if (idle >= NOTABLE_PERCENT)
    notes.push(
      `For ${Math.round(idle)}% of its ${duration(wallMs)} the program was not running: it waited for I/O, a lock, a timer or a free core. That has no samples.`,
    );
  return notes;
}

export function claimsOf(
  profiler: Profiler,
  recording: Recording,
  stacks: Stack[],
  result: ProfileResult,
): Pick<Claims, 'observed' | 'unknowns' | 'limitations'> {
  const { run, limitS } = recording;
  const observed = unseenTime(recording);
  const unknowns: string[] = [];
  const limitations: string[] = [];
  if (wasCutShort(recording))
    limitations.push(
      `The program was stopped after ${limitS} s, and this is its profile until then. Raise runTimeoutS for more.`,
    );
  else if (run.exitCode !== 0)
    observed.push(
      `The program ${describeEnding(run)}${run.stderr.trim() && `: ${run.stderr.trim().split('\n').at(-1)?.slice(0, 200)}`}.`,
    );
  if (result.confidence === 'low')
    unknowns.push(
      `With so few samples a share may be off by ${Math.round(result.marginPercent ?? 0)} points. Give the program a second of work or more.`,
    );
  if (profiler.method === 'callgrind')
    limitations.push(
      `These are instruction counts, not time (${profiler.reason}). Cache misses, mispredicted branches and the kernel cost nothing here, so the ranking can differ from that by time.`,
    );
  const orphans = percentOf(totalOf(stacks.filter(({ levels }) => !levels.some(({ own }) => own))), recording.count);
  if (orphans >= NOTABLE_PERCENT)
    limitations.push(
      `${Math.round(orphans)}% of the profile has no caller in your code: it is start-up, or its stack could not be unwound.`,
    );
  if (result.hotspots.length > 0 && orphans < 100 && !result.hotLines.some(({ line }) => line))
    limitations.push('There is no line information, so inlined code is not seen. Build the program with -g.');
  if (result.difference && profiler.method === 'perf')
    limitations.push('The difference is between two single runs, so it shows where time moved and proves no gain.');
  return { observed, unknowns, limitations };
}
