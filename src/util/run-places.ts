import { toolFailure } from '../plugin/failure.ts';
import { resolveTyped } from './paths.ts';
import { statOf } from './signature.ts';

/** `cwd` and `writable` as absolute paths. They must exist, since a sandbox cannot open up what is not there. */
export function runPlaces(
  from: string,
  input: { cwd?: string; writable?: string[] },
): { cwd?: string; writable: string[] } {
  const existing = (argument: 'cwd' | 'writable', typed: string) => {
    const path = resolveTyped(from, typed);
    const stats = statOf(path);
    if (!stats)
      throw toolFailure(
        'NOT_FOUND',
        `"${argument}" names ${path}, which does not exist.`,
        `Name a folder that exists. Relative paths start from ${from}.`,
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
