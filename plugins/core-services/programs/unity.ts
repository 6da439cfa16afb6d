import { basename } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import type { Compiler, Unit } from 'ce-kit/toolchain';
import { compileUnit } from '../build/build.ts';
import { keptFile } from './precompiled.ts';

const including = (unit: Unit, files: string[]): Unit => ({
  ...unit,
  flags: [...unit.flags, ...files.flatMap((file) => ['-include', file])],
});

/**
 * A unit of a unity build, with the other members as forced includes. The generated file names them by absolute paths,
 * so a build of it at another revision would quietly read today's sources.
 */
export async function withUnityMembers(
  ctx: Context<unknown>,
  compiler: Compiler,
  unit: Unit,
  members: string[],
  whole: boolean,
): Promise<Unit> {
  const batch = (name: string) => including({ ...unit, file: keptFile(ctx, name, '/* A unity build. */\n') }, members);
  const index = members.indexOf(unit.file);
  if (index === -1) return batch(basename(unit.file));
  const [before, after] = [members.slice(0, index), members.slice(index + 1)];
  const names = (files: string[]) => files.map((file) => basename(file)).join(', ');
  const together = including(unit, [...before, ...after]);
  if (members.length > 1)
    ctx.noteLimitation(
      `A unity build: ${basename(unit.file)} is compiled as one with ${names([...before, ...after])}.`,
    );
  // This file now comes last, which fails if a later member needs something from it.
  if (after.length === 0 || (await compileUnit(ctx, compiler, together, 'syntax', { quiet: true })).success)
    return together;
  if (whole) return batch(`unity-${basename(unit.file)}`);
  ctx.noteLimitation(`Left out, so that nothing from them is inlined here: ${names(after)}.`);
  return including(unit, before);
}
