import type { Context } from 'ce-kit/plugin';
import { levelOf, mapFlags, PROGRAMS, type Program, type ProgramInput } from 'ce-kit/toolchain';

const namesLevel = (flag: string): boolean => /^-O|opt-level=/.test(flag);

/** A loose file gets -O2 unless its flags name a level: nobody who adds only -DFAST means to time unoptimised code. */
export async function resolveOptimised(ctx: Context<unknown>, input: ProgramInput): Promise<Program> {
  const programs = await ctx.use(PROGRAMS);
  const program = await programs.resolve(input, { whole: true });
  if (!program.project && input.compileCommand === undefined)
    return mapFlags(program, (flags) => (flags.some(namesLevel) ? flags : ['-O2', ...flags]));
  if (levelOf(program.units[0].flags) === '-O0')
    ctx.noteLimitation('The compile command does not optimise, so this says little about a release build.');
  return program;
}
