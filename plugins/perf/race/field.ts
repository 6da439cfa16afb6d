import { readFileSync } from 'node:fs';
import type { Context } from 'ce-kit/plugin';
import { describeFailure, PROGRAMS, type Program, type ProgramInput, type Run } from 'ce-kit/toolchain';
import { sha256 } from '../../../src/util/signature.ts';
import { timeRun } from '../stopwatch.ts';
import { answerOf, hasFailed, masked } from './answers.ts';
import type { Sample } from './race.ts';
import { resolveVariant, type Variant } from './variants.ts';

/** A variant, built. */
export interface Entrant {
  name: string;
  program: Program;
  executable: string;
  /** Why it did not build. */
  failure?: string;
  digest?: string;
  started: number;
  /** Its first run, and the first that went another way, with their output as it was compared. */
  first?: Run;
  odd?: Run;
}

export async function buildField(ctx: Context<unknown>, input: ProgramInput, variants: Variant[]): Promise<Entrant[]> {
  const resolved: Program[] = [];
  for (const variant of variants) resolved.push(await resolveVariant(ctx, input, variant));
  ctx.progress('building');
  const programs = await ctx.use(PROGRAMS);
  return Promise.all(
    resolved.map(async (program, index) => {
      const build = await programs.build(program);
      if (!build.success) ctx.saveView(`build-${index + 1}.txt`, build.process.stderr);
      const outcome = build.success
        ? { digest: sha256(readFileSync(build.path)) }
        : { failure: describeFailure(build) };
      return { name: variants[index]?.name ?? '', program, executable: build.path, started: 0, ...outcome };
    }),
  );
}

export interface Timing {
  stopwatch: string | undefined;
  ignored: RegExp[];
}

export async function sampleOf(
  ctx: Context<unknown>,
  entrant: Entrant,
  timing: Timing,
  timed: boolean,
): Promise<Sample> {
  const options = { weight: timed ? ('alone' as const) : 1, quiet: entrant.started++ > 0 };
  const { run: raw, ...times } = await timeRun(ctx, entrant.program, entrant.executable, timing.stopwatch, options);
  if (raw.stoppedBy === 'timeout' && !timed) return sampleOf(ctx, entrant, timing, true);
  const run = masked(raw, timing.ignored);
  const sample = { ...times, answer: answerOf(run), failed: hasFailed(run) };
  entrant.first ??= run;
  const isOdd = sample.failed
    ? !(entrant.odd && hasFailed(entrant.odd))
    : !entrant.odd && sample.answer !== answerOf(entrant.first);
  if (isOdd) entrant.odd = run;
  return sample;
}
