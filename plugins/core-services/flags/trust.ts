import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { HostInfo } from 'ce-kit/plugin';
import { findRepository, isInside, realPathOf, upwardFrom } from '../../../src/util/paths.ts';

/** A path such as /proc/self/cwd/x leads to one place for ce-kit and to another for the compiler. */
export const isPerProcess = (path: string): boolean => /^\/(proc|dev\/fd)\//.test(path);

/** Whether a path, as it is written, goes through a checkout that neither holds this project nor lies in it. */
export function isInOtherCheckout({ projectRoot }: HostInfo, path: string): boolean {
  const root = realPathOf(projectRoot);
  const isApart = (folder: string) => !isInside(folder, root) && !isInside(root, folder);
  return [...upwardFrom(path)].some((folder) => existsSync(join(folder, '.git')) && isApart(realPathOf(folder)));
}

/** Trust is given to one project, and says nothing of another that a call reaches through `projectDir` or a path. */
export const isVouchedFor = (host: HostInfo, path: string): boolean =>
  host.trusted &&
  !isPerProcess(path) &&
  (isInside(path, host.projectRoot) ||
    (isInside(realPathOf(path), realPathOf(host.projectRoot)) && !isInOtherCheckout(host, path)));

/** A config file deeper in a clone must not make the rest of it count as outside. */
export const withRepositories = (folders: string[]): string[] =>
  folders.flatMap((folder) => [folder, findRepository(folder) ?? folder]);
