import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

/** The path with links followed, or as given when it does not exist. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** True for the folder itself too. Compares the text of the paths, so pass real ones where links matter. */
export function isInside(path: string, folder: string): boolean {
  const rest = relative(folder, path);
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** Resolves a path as a person types it, `~` included. */
export function resolveTyped(base: string, path: string): string {
  return /^~($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);
}

/** Relative when the path lies under `cwd`, which is how a person would name it. */
export function displayPath(path: string, cwd: string): string {
  return isAbsolute(path) && isInside(path, cwd) ? relative(cwd, path) || '.' : path;
}

export function* upwardFrom(start: string): Generator<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder;
    if (dirname(folder) === folder) return;
  }
}

export const findRepository = (folder: string): string | undefined =>
  [...upwardFrom(folder)].find((above) => existsSync(join(above, '.git')));
