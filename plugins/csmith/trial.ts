import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  type Build,
  behaviourOf,
  type Compiler,
  describeFailure,
  type Language,
  PROGRAMS,
  type Program,
  type Run,
  splitLinkFlags,
} from 'ce-kit/toolchain';
import type { Configuration, TrialResult } from './compare.ts';

/** Optimised code that takes this many times as long as the first build's has hung. */
const HANG_FACTOR = 20;

export interface Contestant {
  configuration: Configuration;
  compiler: Compiler;
}

export interface TrialSettings {
  language: Language;
  runTimeoutS: number;
  signal: AbortSignal;
}

/** Objects go in the program's own folder, so that a long campaign leaves nothing behind. */
async function build(ctx: Context<unknown>, program: Program, folder: string, signal: AbortSignal): Promise<Build> {
  const [main, ...others] = program.units;
  const options = { folder, signal, quiet: true };
  mkdirSync(folder);
  const objects: string[] = [];
  const programs = await ctx.use(PROGRAMS);
  for (const unit of others) {
    const object = await programs.compile(program.compiler, unit, 'object', options);
    if (!object.success) return object;
    objects.push(object.path);
  }
  return programs.build({ ...program, units: [main], linkFlags: [...objects, ...program.linkFlags] }, options);
}

function outcomeOfRun(run: Run): TrialResult['run'] {
  const ending = run.stoppedBy ? 'hang' : run.signal ? 'signal' : 'exit';
  return { behaviour: behaviourOf(run), ending };
}

/** Builds one program every way, and runs the builds unless the first of them takes too long. */
export async function tryProgram(
  ctx: Context<unknown>,
  files: string[],
  folder: string,
  contestants: Contestant[],
  { language, runTimeoutS, signal }: TrialSettings,
): Promise<{ outcomes: TrialResult[]; tooSlow: boolean }> {
  const outcomes: TrialResult[] = [];
  let first: Run | undefined;
  for (const [index, { configuration, compiler }] of contestants.entries()) {
    const { flags, linkFlags } = splitLinkFlags(configuration.flags);
    const units = files.map((file) => ({ file, language, flags, directory: ctx.host.cwd })) as Program['units'];
    const timeoutS = Math.max(runTimeoutS, (HANG_FACTOR * (first?.durationMs ?? 0)) / 1000);
    const run = { args: [], env: {}, timeoutS };
    const program: Program = { compiler, units, linkFlags, run, inline: false, dependsOn: [] };

    const built = await build(ctx, program, join(folder, `build-${index}`), signal);
    if (built.crash) outcomes.push({ configuration, crash: built.crash });
    else if (built.process.stoppedBy === 'timeout') outcomes.push({ configuration, compilerTimedOut: true });
    else if (!built.success) outcomes.push({ configuration, error: describeFailure(built) });
    else if (first?.stoppedBy) outcomes.push({ configuration });
    else {
      const programs = await ctx.use(PROGRAMS);
      const result = await (first ? programs.runConfirmingHang : programs.run)(
        { program, path: built.path },
        {
          signal,
          quiet: true,
        },
      );
      first ??= result;
      outcomes.push({ configuration, run: first.stoppedBy ? undefined : outcomeOfRun(result) });
    }
  }
  return { outcomes, tooSlow: Boolean(first?.stoppedBy) };
}
