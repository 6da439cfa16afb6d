import type { HostInfo } from 'ce-kit/plugin';
import { isInside, realPathOf } from '../../../src/util/paths.ts';

/** Trust is given to one project, and says nothing of another that a call reaches through `projectDir` or a path. */
export const isVouchedFor = ({ trusted, projectRoot }: HostInfo, path: string): boolean =>
  trusted && (isInside(path, projectRoot) || isInside(realPathOf(path), realPathOf(projectRoot)));
