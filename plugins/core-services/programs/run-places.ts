import { type Context, toolFailure } from 'ce-kit/plugin';
import type { ProgramInput } from 'ce-kit/toolchain';
import { resolveTyped } from '../../../src/util/paths.ts';
import { statOf } from '../../../src/util/signature.ts';

/** `cwd` and `writable` as absolute paths. They must exist, since a sandbox cannot open up what is not there. */
export function runPlaces(ctx: Context<unknown>, input: ProgramInput): { cwd?: string; writable: string[] } {
  const existing = (argument: 'cwd' | 'writable', typed: string) => {
    const path = resolveTyped(ctx.host.cwd, typed);
    const stats = statOf(path);
    if (!stats)
      throw toolFailure(
        'NOT_FOUND',
        `"${argument}" names ${path}, which does not exist.`,
        `Name a folder that exists. Relative paths start from ${ctx.host.cwd}.`,
      );
    if (argument === 'cwd' && !stats.isDirectory())
      throw toolFailure('INVALID_INPUT', `"cwd" names ${path}, which is not a folder.`, 'Name the folder it is in.');
    return path;
  };
  return {
    cwd: input.cwd === undefined ? undefined : existing('cwd', input.cwd),
    writable: (input.writable ?? []).map((typed) => existing('writable', typed)),
  };
}
