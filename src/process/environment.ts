import { existsSync, readlinkSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { isInside, realPathOf } from '../util/paths.ts';
import { isSharedFolder } from '../util/shared-folders.ts';
import type { Environment } from './runners/runner.ts';

/** Lists of folders from which programs and libraries are started. An empty entry means the working folder. */
const FINDS_CODE = /^(PATH|COMPILER_PATH|LD_LIBRARY_PATH|DYLD_(FALLBACK_)?LIBRARY_PATH|PYTHONPATH|PERL5LIB)$/i;
const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin';
const MAX_LINKS = 40;

function keepingFolders(env: Environment, keeps: (folder: string) => boolean): Environment {
  const cleaned = Object.entries(env).map(([name, value]) => {
    if (value === undefined || !FINDS_CODE.test(name)) return [name, value];
    // An empty PATH means the working folder too.
    return [name, value.split(delimiter).filter(keeps).join(delimiter) || (name === 'PATH' ? SYSTEM_PATH : undefined)];
  });
  return Object.fromEntries(cleaned);
}

const cleanedOnce = new WeakMap<Environment, Environment>();

/** The host's environment without relative places to find code, since many tools run inside the project. */
export function inheritable(env: Environment): Environment {
  const cleaned = cleanedOnce.get(env) ?? keepingFolders(env, isAbsolute);
  cleanedOnce.set(env, cleaned);
  return cleaned;
}

/** The same without the project's own folders. A "project" that holds the home folder is no clone. */
export function wallEnvironment(env: Environment, projectRoot: string): Environment {
  const root = realPathOf(projectRoot);
  const isClone = !isSharedFolder(root);
  return {
    ...keepingFolders(env, (folder) => !isClone || !isInside(realPathOf(folder), root)),
    // Its cache is out of reach, and it would fail for that.
    CCACHE_DISABLE: '1',
  };
}

/** The version managers and Python environments on a PATH. Without them, a test's `python3` would be another one. */
export function environmentsOn(path = ''): string[] {
  const isEnvironment = (folder: string) =>
    basename(folder) === 'shims' ||
    ['pyvenv.cfg', 'conda-meta'].some((mark) => existsSync(join(dirname(folder), mark)));
  const folders = path.split(delimiter).filter((folder) => isAbsolute(folder) && isEnvironment(folder));
  return folders.map((folder) => dirname(folder)).filter((prefix) => !isSharedFolder(prefix));
}

/**
 * Where a program is installed, since a driver looks for its parts beside the path that started it. That is not always the
 * end of the links: the name chooses the mode, as with clang++, ccache's links and rustup's.
 */
export function installedPath(path: string, searchFolders: string[]): string {
  const real = realPathOf(path);
  const homes = [dirname(real), ...searchFolders];
  for (let hop = path, count = 0; count < MAX_LINKS; count++) {
    const folder = realPathOf(dirname(hop));
    if (homes.some((home) => realPathOf(home) === folder)) return join(folder, basename(hop));
    const namesake = homes.map((home) => join(home, basename(hop))).find((other) => realPathOf(other) === real);
    if (namesake) return namesake;
    try {
      hop = resolve(folder, readlinkSync(hop));
    } catch {
      break;
    }
  }
  return real;
}
