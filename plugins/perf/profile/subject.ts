import { type Context, toolFailure } from 'ce-kit/plugin';
import { addFlags, type Program, type ProgramInput, REGISTRY, runsHere, targetOf } from 'ce-kit/toolchain';
import { builtFile, type Ready } from '../built.ts';
import { buildByProject, type NotBuilt, resolveIfAble } from '../own-build.ts';
import { runsElsewhere } from '../stopwatch.ts';

/** With `executable`, it needs no building. */
export type Profiled = Pick<Ready, 'program'> & Partial<Ready>;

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

export async function resolveSubject(ctx: Context<unknown>, input: ProgramInput): Promise<Profiled | NotBuilt> {
  const ready = await builtFile(ctx, input);
  if (ready) return ready;
  const program = await resolveIfAble(ctx, input);
  if (!program) return buildByProject(ctx, input, { label: 'profile', added: ['-g'] });
  requireLocal(ctx, program);
  return { program };
}

/** Debug information changes no code. */
export async function withLines(ctx: Context<unknown>, program: Program): Promise<Program> {
  const { debugFlags: flags = ['-g'] } = await (await ctx.use(REGISTRY)).familyOf(program.compiler);
  return {
    ...addFlags(program, ...flags),
    linkFlags: program.linkFlags.filter((flag) => !/^(-s|-Wl,(-s|--strip-\w+))$/.test(flag)),
  };
}
