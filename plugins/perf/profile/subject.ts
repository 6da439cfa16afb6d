import { dirname } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { addFlags, type Program, type ProgramInput, REGISTRY, runsHere, targetOf } from 'ce-kit/toolchain';
import { resolveTyped } from '../../../src/util/paths.ts';
import { resolveOptimised } from '../optimised.ts';
import { runsElsewhere } from '../stopwatch.ts';
import { segmentsOf } from './elf.ts';

export interface Profiled {
  program: Program;
  /** Set when the user gave a program that is already built. */
  executable?: string;
}

/** It may read its own folder, its build folder and its library path, where its shared libraries will be. */
async function builtProgram(ctx: Context<unknown>, input: ProgramInput, file: string): Promise<Program> {
  const { args = [], stdin, env = {}, buildDir, runTimeoutS = ctx.host.limits.runS } = input;
  if ([input.options, input.flags, input.compiler, input.source, input.extraFiles].some((given) => given !== undefined))
    throw toolFailure(
      'INVALID_INPUT',
      `${file} is already built, so it takes no compiler, flags or sources.`,
      'Leave them out, or give its source.',
    );
  const folders = [dirname(file), buildDir, ...(env.LD_LIBRARY_PATH?.split(':') ?? [])];
  const readable = folders.flatMap((folder) => (folder ? resolveTyped(ctx.host.cwd, folder) : []));
  const registry = await ctx.use(REGISTRY);
  return {
    compiler: await registry.select(undefined, 'c'),
    units: [{ file, language: 'c', flags: [], directory: ctx.host.cwd }],
    linkFlags: [],
    run: { args, stdin, env, timeoutS: runTimeoutS, readable },
    inline: false,
    dependsOn: [],
  };
}

function requireLocal(ctx: Context<unknown>, program: Program): void {
  const {
    compiler,
    units: [main],
  } = program;
  const runner = runsElsewhere(program);
  const target = targetOf(compiler.target, main.flags);
  const fix = 'Choose a compiler that builds for this machine.';
  if (runner)
    throw toolFailure(
      'UNAVAILABLE',
      `This program runs in ${runner}, where this machine's profilers are absent and containers deny perf_event_open.`,
      fix,
    );
  if (!(target === compiler.target ? compiler.native : runsHere(target, ctx.host.platform)))
    throw toolFailure(
      'UNAVAILABLE',
      `A program for ${target} needs an emulator, and a profile would show only the emulator.`,
      fix,
    );
}

export async function resolveSubject(ctx: Context<unknown>, input: ProgramInput): Promise<Profiled> {
  const path = input.file === undefined ? '' : resolveTyped(ctx.host.cwd, input.file);
  const isBuilt = segmentsOf(path).length > 0;
  if (isBuilt) ctx.noteInput(path);
  const program = isBuilt ? await builtProgram(ctx, input, path) : await resolveOptimised(ctx, input);
  requireLocal(ctx, program);
  return { program, executable: isBuilt ? path : undefined };
}

/** Debug information changes no code. */
export async function withLines(ctx: Context<unknown>, program: Program): Promise<Program> {
  const { debugFlags: flags = ['-g'] } = await (await ctx.use(REGISTRY)).familyOf(program.compiler);
  return {
    ...addFlags(program, ...flags),
    linkFlags: program.linkFlags.filter((flag) => !/^(-s|-Wl,(-s|--strip-\w+))$/.test(flag)),
  };
}
