import type { HostInfo } from 'ce-kit/plugin';
import { findRepository, isInside, realPathOf } from '../../../src/util/paths.ts';

/** A path such as /proc/self/cwd/x leads to one place for ce-kit and to another for the compiler. */
export const isPerProcess = (path: string): boolean => /^\/(proc|dev\/fd)\//.test(path);

/** Trust is given to one project, and says nothing of another that a call reaches through `projectDir` or a path. */
export const isVouchedFor = ({ trusted, projectRoot }: HostInfo, path: string): boolean =>
  trusted &&
  !isPerProcess(path) &&
  (isInside(path, projectRoot) || isInside(realPathOf(path), realPathOf(projectRoot)));

/** A config file deeper in a clone must not make the rest of it count as outside. */
export const withRepositories = (folders: string[]): string[] =>
  folders.flatMap((folder) => [folder, findRepository(folder) ?? folder]);
