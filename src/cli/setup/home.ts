import { toolFailure } from '../../plugin/failure.ts';
import { homeFolder } from '../../util/shared-folders.ts';

export function requireHome(): string {
  const home = homeFolder();
  if (home) return home;
  throw toolFailure('NOT_FOUND', 'This user has no home folder.', 'Set HOME to an absolute path.');
}
