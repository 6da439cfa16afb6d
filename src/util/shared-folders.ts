import { tmpdir, userInfo } from 'node:os';
import { isAbsolute, sep } from 'node:path';
import { isInside, realPathOf } from './paths.ts';

/** An empty or relative HOME would make the working folder the user's own, so it counts as unset. */
export function homeFolder(): string | undefined {
  const named = process.env[sep === '/' ? 'HOME' : 'USERPROFILE'];
  if (named && isAbsolute(named)) return named;
  try {
    const { homedir } = userInfo();
    return isAbsolute(homedir) ? homedir : undefined;
  } catch {
    return undefined;
  }
}

/** The home folder, a temporary folder, or one above them. Much lies there that has nothing to do with a file in it. */
export const isSharedFolder = (folder: string): boolean =>
  [homeFolder() ?? '/', tmpdir(), '/tmp', '/var/tmp'].some((shared) =>
    isInside(realPathOf(shared), realPathOf(folder)),
  );
