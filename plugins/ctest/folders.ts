import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { findRepository, isInside, realPathOf } from '../../src/util/paths.ts';
import { isSharedFolder } from '../../src/util/shared-folders.ts';
import { pathsNamedBy } from './programs.ts';
import { environmentOf } from './suite/run-rule.ts';
import { type Test, workingDirectoryOf } from './suite/test.ts';

/** An interpreter or a tool that is installed in a prefix of its own needs that prefix's libraries. */
function installationOf(program: string): string[] {
  return [program, realPathOf(program)]
    .filter((path) => basename(dirname(path)) === 'bin')
    .flatMap((path) =>
      ['bin', 'lib', 'lib64', 'libexec', 'pyvenv.cfg'].map((name) => join(dirname(dirname(path)), name)),
    );
}

/**
 * What tests expect to find beside their build folders. They may write in the checkout and where they run, to no lasting
 * effect, and read what their commands and variables name.
 */
export function foldersOfTests(
  tests: Test[],
  sourceDir: string | undefined,
  buildDirs: string[],
): { readable: string[]; overlaid: string[] } {
  const repository = sourceDir && findRepository(sourceDir);
  const checkout = repository && !isSharedFolder(repository) ? repository : sourceDir;
  const known = [checkout ?? [], buildDirs].flat();
  const elsewhere = (paths: string[]) =>
    [...new Set(paths)].filter(
      (path) =>
        isAbsolute(path) &&
        !known.some((folder) => isInside(path, folder)) &&
        existsSync(path) &&
        !isSharedFolder(path),
    );
  const programs = elsewhere(tests.map(({ command: [program = ''] }) => program));
  const listed = tests.flatMap((test) => Object.values(environmentOf(test)).flatMap((value) => value.split(delimiter)));
  return {
    readable: elsewhere([...programs.flatMap(installationOf), ...tests.flatMap(pathsNamedBy), ...listed]),
    overlaid: [checkout ?? [], elsewhere(tests.map(workingDirectoryOf))].flat(),
  };
}
