import { existsSync, lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { toolFailure } from 'ce-kit/plugin';
import { isInside, realPathOf } from '../../src/util/paths.ts';
import { isFolder, statOf } from '../../src/util/signature.ts';

const MOST_ENTRIES = 300_000;
const NEVER_COPIED = /^(\.git|\.hg|\.svn|\.deps|\.libs|autom4te\.cache)$/;
/** Files that mark the output of another build system. */
const OTHER_BUILDS = ['CMakeCache.txt', 'meson-private', 'CACHEDIR.TAG'];
const LENT_WHOLE = /^(node_modules|\.?venv)$/;
const FOR_OUTPUT = /^[._]?(build|objs?|out|bin)$/i;

export type Entry = { kind: 'folder' } | { kind: 'link'; to: string } | { kind: 'file'; path: string; stats: Stats };

export interface Sources {
  root: string;
  /** Where they are copied to. */
  tree: string;
  /** The checkout, when `root` is an export of it that links to its unversioned files. */
  lender?: string;
}

/** A link keeps its place in the copy, so that nothing is built through it into the checkout. */
function linkEntry({ root, tree }: Sources, path: string, name: string): Entry {
  const written = readlinkSync(path);
  const target = resolve(dirname(path), written);
  const inRoot = [target, realPathOf(target)].find((spelling) => isInside(spelling, root));
  if (inRoot) return { kind: 'link', to: isAbsolute(written) ? join(tree, relative(root, inRoot)) : written };
  return FOR_OUTPUT.test(basename(name)) && isFolder(target) ? { kind: 'folder' } : { kind: 'link', to: target };
}

/** What a copy should hold, by relative path, each folder before its contents. */
export function listSources(sources: Sources): Map<string, Entry> {
  const { root, tree, lender } = sources;
  const entries = new Map<string, Entry>();
  const isSkipped = (folder: string) =>
    isInside(tree, folder) || OTHER_BUILDS.some((mark) => existsSync(join(folder, mark)));

  function visit(typed: string, name: string): void {
    const isLent = lender && lstatSync(typed).isSymbolicLink() && readlinkSync(typed) === join(lender, name);
    const path = isLent ? join(lender, name) : typed;
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) entries.set(name, linkEntry(isLent ? { root: lender, tree } : sources, path, name));
    else if (stats?.isFile()) entries.set(name, { kind: 'file', path, stats });
    else if (stats?.isDirectory() && LENT_WHOLE.test(basename(name))) entries.set(name, { kind: 'link', to: path });
    else if (stats?.isDirectory() && !isSkipped(path)) walk(path, name);
  }
  function walk(folder: string, name: string): void {
    entries.set(name, { kind: 'folder' });
    if (entries.size > MOST_ENTRIES)
      throw toolFailure(
        'INVALID_INPUT',
        `${root} holds more than ${MOST_ENTRIES} files, which is too many to copy.`,
        'Give projectDir, the top folder of the project.',
      );
    for (const child of statOf(folder) ? readdirSync(folder) : [])
      if (!NEVER_COPIED.test(child)) visit(join(folder, child), join(name, child));
  }
  walk(root, '.');
  return entries;
}

/** The regular files under a folder. No link is followed. */
export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesUnder(path) : entry.isFile() ? [path] : [];
  });
}
