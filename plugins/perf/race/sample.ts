import type { Context } from 'ce-kit/plugin';
import type { Run } from 'ce-kit/toolchain';
import type { Ready } from '../built.ts';
import { timeRun } from '../stopwatch.ts';
import { answerOf, hasFailed } from './answers.ts';
import { ComparedOutput, type Masks } from './output.ts';
import type { Sample } from './race.ts';

/** For what has to be held whole: standard error, and the output that a test's pass rule reads. */
const MAX_OUTPUT_BYTES = 256 * 1024 ** 2;
const KEPT_ERRORS = 64 * 1024;

/** What is remembered of a variant's runs. */
export interface Runs {
  started: number;
  printedBytes: number;
  /** Its first run, and the first that went another way, with their output as it was compared. */
  first?: Run;
  odd?: Run;
}

export interface Timing {
  stopwatch: string | undefined;
  masks: Masks;
}

export async function sampleOf(
  ctx: Context<unknown>,
  entrant: Ready & Runs,
  timing: Timing,
  timed: boolean,
): Promise<Sample> {
  const isTest = entrant.program.run.passes !== undefined;
  const output = new ComparedOutput(timing.masks, isTest);
  const { run: raw, ...times } = await timeRun(ctx, entrant.program, entrant.executable, timing.stopwatch, {
    weight: timed ? 'alone' : 1,
    quiet: entrant.started++ > 0,
    maxOutputBytes: MAX_OUTPUT_BYTES,
    onStdout: isTest ? undefined : output.add,
  });
  if (raw.stoppedBy === 'timeout' && !timed) return sampleOf(ctx, entrant, timing, true);
  if (isTest) output.add(raw.stdoutBytes);
  const stdoutBytes = output.finish();
  const run = { ...raw, stdoutBytes, stdout: stdoutBytes.toString(), stderr: raw.stderr.slice(0, KEPT_ERRORS) };
  const sample = { ...times, answer: answerOf(run), failed: hasFailed(run) };
  entrant.printedBytes = output.bytes;
  entrant.first ??= run;
  const isOdd = sample.failed
    ? !(entrant.odd && hasFailed(entrant.odd))
    : !entrant.odd && sample.answer !== answerOf(entrant.first);
  if (isOdd) entrant.odd = run;
  return sample;
}
