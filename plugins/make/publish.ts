import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { type BuildNode, type CompileCommand, groupOptions, includeOf } from 'ce-kit/toolchain';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { isInside } from '../../src/util/paths.ts';
import { isFolder, statOf } from '../../src/util/signature.ts';
import { writeAtomically } from '../../src/util/store.ts';
import type { Workshop } from './workshop.ts';

const LARGEST_GENERATED = 256 * 1024 ** 2;

/**
 * The build's nodes with commands that compile the sources themselves, so that an edit is seen without another build.
 * What the build generated is set apart in a folder of its own, where no stale copy of a source can be found with it.
 */
export function nodesAtSources(workshop: Workshop): BuildNode[] {
  const { tree, site, state } = workshop;
  const generated = join(site.folder, 'generated');
  const under = (folder: string, path: string) => join(folder, relative(tree, path));
  const read = new Set(state.steps.flatMap(({ reads }) => reads));
  const made = new Set([...read].filter((path) => isInside(path, tree) && !existsSync(under(site.root, path))));
  for (const path of made) {
    const apart = under(generated, path);
    const isCurrent = (statOf(apart)?.mtimeMs ?? 0) > (statOf(path)?.mtimeMs ?? 0);
    const bytes = isCurrent ? undefined : readLeftBehind(path, LARGEST_GENERATED);
    if (bytes) writeAtomically(apart, bytes);
  }
  const fileAt = (path: string) => (isInside(path, tree) ? under(made.has(path) ? generated : site.root, path) : path);
  const folderAt = (path: string) => (isInside(path, tree) ? under(site.root, path) : path);
  const holdsGenerated = (folder: string) => isInside(folder, tree) && isFolder(under(generated, folder));

  function commandAt({ file, directory, argv: [driver = '', ...words] }: CompileCommand): CompileCommand {
    const hasPlace = isFolder(folderAt(directory));
    const flags = groupOptions(words.slice(0, -1)).flatMap((option) => {
      const include = includeOf(option);
      if (!include) return option.map((word) => word.replaceAll(tree, site.root));
      const path = resolve(directory, include.path);
      const spelled = (to: string) => (include.name === '-I' ? [`-I${to}`] : [include.name, to]);
      if (include.role === 'forced') return existsSync(path) ? spelled(fileAt(path)) : option;
      const staysRight = hasPlace && !isAbsolute(include.path) && isInside(path, tree);
      return [
        ...(staysRight ? option : spelled(folderAt(path))),
        ...(holdsGenerated(path) ? spelled(under(generated, path)) : []),
      ];
    });
    const home = dirname(file);
    const beside = made.has(file) ? folderAt(home) : holdsGenerated(home) && under(generated, home);
    return {
      file: fileAt(file),
      directory: hasPlace ? folderAt(directory) : site.sourceDir,
      argv: [driver, ...(beside ? ['-iquote', beside] : []), ...flags, fileAt(file)],
    };
  }

  return workshop
    .nodes()
    .map((node) => (node.type === 'object' ? { ...node, command: commandAt(node.command) } : node));
}
