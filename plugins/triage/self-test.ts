import type { Context } from 'ce-kit/plugin';
import { atLevel, PROGRAMS, REGISTRY } from 'ce-kit/toolchain';
import { observe, runAgain } from './lab/outcome.ts';

const PLANTED = 'int main(void) {\n#ifdef __OPTIMIZE__\n  return 1;\n#endif\n  return 0;\n}\n';

/** Everything here rests on telling two builds apart, and on not telling a build from itself. */
export async function selfTest(ctx: Context<unknown>): Promise<string> {
  const registry = await ctx.use(REGISTRY);
  const compiler = (await registry.installed()).find(({ native, takesGnuFlags }) => native && takesGnuFlags);
  if (!compiler) return 'nothing was proved: that needs a gcc or clang for this machine';
  const programs = await ctx.use(PROGRAMS);
  const program = await programs.resolve({ source: PLANTED, language: 'c', compiler: compiler.id });
  const [plain, optimised] = await Promise.all([
    observe(ctx, atLevel(program, '-O0')),
    observe(ctx, atLevel(program, '-O1')),
  ]);
  if (!plain.run || !optimised.run) throw new Error(`${compiler.name} did not build a program that only returns.`);
  if (plain.behaviour === optimised.behaviour) throw new Error('A planted difference between two builds was not seen.');
  if ((await runAgain(ctx, plain)).behaviour !== plain.behaviour) throw new Error('A build differed from itself.');
  return `saw a planted difference between two builds by ${compiler.name}, and none between two runs of one`;
}
