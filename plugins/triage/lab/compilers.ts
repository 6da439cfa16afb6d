import type { Context } from 'ce-kit/plugin';
import { type Compiler, lineageOf, type Program, REGISTRY } from 'ce-kit/toolchain';
import { compareVersions } from '../../../src/util/versions.ts';

/** The program's compiler, then the others installed that build all its files for the same machine, newest first. */
export async function compilersFor(ctx: Context<unknown>, { compiler, units }: Program): Promise<Compiler[]> {
  const registry = await ctx.use(REGISTRY);
  const others = (await registry.installed()).filter(
    ({ id, native, instructionSet, drivers }) =>
      id !== compiler.id &&
      native === compiler.native &&
      instructionSet === compiler.instructionSet &&
      units.every(({ language }) => drivers[language]),
  );
  return [
    compiler,
    ...others.sort((a, b) => lineageOf(a).localeCompare(lineageOf(b)) || compareVersions(b.version, a.version)),
  ];
}

/** Compilers of one lineage share their bugs, so only another lineage is a second opinion. */
export async function otherFamilyFor(ctx: Context<unknown>, program: Program): Promise<Compiler | undefined> {
  return (await compilersFor(ctx, program)).find((other) => lineageOf(other) !== lineageOf(program.compiler));
}
