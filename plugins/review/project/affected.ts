import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type ChangedFile, HEADERS, type IncludeGraph, REVISIONS } from 'ce-kit/toolchain';
import { nulSeparated } from '../../../src/util/lines.ts';
import { mapInParallel } from '../../../src/util/parallel.ts';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isFile, isFolder } from '../../../src/util/signature.ts';
import { type Change, isInSubmodule } from './change.ts';
import type { Checkout } from './checkout.ts';
import { type Edit, editOf } from './edits.ts';
import { projectFoldersOf } from './job.ts';
import {
  commandsOf,
  guessSource,
  isCodeName,
  isHeaderName,
  isSourceName,
  lendAll,
  listedSources,
  type Source,
  trackedSources,
} from './sources.ts';

/** A source that the change can have altered. */
export interface Affected {
  source: Source;
  /** Its path at the base, unless the change added it. */
  basePath?: string;
  deleted: boolean;
  /** Only comments or layout differ in all that it reads. */
  isCosmetic: boolean;
}

export interface Impact {
  affected: Affected[];
  untouched: Source[];
  /** The changed files of code in the folder that was asked about. */
  edits: Edit[];
  /** Headers whose code changed and that no source includes. */
  orphans: string[];
  /** The real paths of the changed files that some source includes. */
  included: string[];
  /** The names that affected sources ask about with `__has_include`. */
  probed: Set<string>;
}

const isDocument = (path: string): boolean => /\.(md|rst|adoc|txt|html|ya?ml|json)$|\/[^./]+$/i.test(path);

/** The sources that are there to compile: the database's, or with none, all that git tracks. */
async function presentSources(
  ctx: Context<unknown>,
  project: Checkout,
  listed: Map<string, Source>,
): Promise<Source[]> {
  if (listed.size > 0) return [...listed.values()].filter(({ file }) => isFile(file));
  return Promise.all((await trackedSources(ctx, project)).map((path) => guessSource(ctx, project, listed, path)));
}

/** A link to a folder that leads elsewhere now changes every file that is read from there. */
function behindLinks(graph: IncludeGraph, commands: Source[], changed: string[]): string[] {
  const folders = changed.filter((path) => isFolder(path) && realPathOf(path) !== path).map(realPathOf);
  if (folders.length === 0) return [];
  const read = new Set(commands.flatMap((command) => [...graph.reachOf(command).files]));
  return [...read].filter((file) => folders.some((folder) => isInside(file, folder)));
}

/** Whether a link or a submodule is gone, through which any source may have read a folder. */
async function losesFolder(ctx: Context<unknown>, root: string, { base, files }: Change): Promise<boolean> {
  const paths = files.flatMap(({ path, oldPath = path, status }) => (status === 'added' ? [] : oldPath));
  const gone = new Set(paths.filter((path) => !isCodeName(path) && !existsSync(join(root, path))));
  if (gone.size === 0) return false;
  const entries = await (await ctx.use(REVISIONS)).git(root, ['ls-tree', '-r', '-z', base], { quiet: true });
  return nulSeparated(entries).some((entry) => /^1[26]/.test(entry) && gone.has(entry.slice(entry.indexOf('\t') + 1)));
}

export async function impactOf(ctx: Context<unknown>, project: Checkout, change: Change): Promise<Impact> {
  const { root, folder } = project;
  const listed = await listedSources(ctx, project);
  const isInScope = ({ path }: { path: string }) => isInside(join(root, path), folder);
  const sources = new Map((await presentSources(ctx, project, listed)).map((source) => [source.path, source]));
  const changedSources = change.files
    .filter(isInScope)
    .filter(
      ({ path, oldPath = path }) =>
        listed.has(path) || (isSourceName(path) && (listed.has(oldPath) || !isInSubmodule(change, path))),
    );
  for (const { path, oldPath = '', status } of changedSources) {
    if (sources.has(path) || status === 'deleted' || !isFile(join(root, path))) continue;
    // A database made before a rename still has the old name.
    const former = listed.get(oldPath);
    sources.set(path, former ? lendAll(former, root, path) : await guessSource(ctx, project, listed, path));
  }

  const headers = await ctx.use(HEADERS);
  const graph = headers.newGraph();
  const commands = [...sources.values()].flatMap(commandsOf);
  const namesOf = ({ path, oldPath }: ChangedFile) =>
    [path, ...(oldPath ? [oldPath] : [])].map((name) => join(root, name));
  const changed = change.files.flatMap(namesOf);
  const wanted = [...changed.filter((path) => !isFolder(path)), ...behindLinks(graph, commands, changed)];
  const search = { projectFolders: projectFoldersOf(project, ctx), anyBranch: true };
  // A change outside the folder asked about counts for the sources inside it.
  const includers = (await headers.includersOf(commands, wanted, search))
    // A command that cannot be asked what it reads is not taken to read a document.
    .map((one) => (one.unconfirmed ? { ...one, files: one.files.filter((file) => !isDocument(file)) } : one))
    .filter(({ command, files }) => files.some((file) => isInside(command.file, folder) || isInside(file, folder)));
  const included = new Set(includers.flatMap(({ files }) => files));
  const isFragment = ({ guessed, file }: Source) => guessed && listed.size > 0 && included.has(file);

  const code = change.files.filter(
    ({ path }) => isCodeName(path) || listed.has(path) || included.has(join(root, path)),
  );
  const edits = await mapInParallel(code, ctx.host.limits.jobs, (file) => editOf(ctx, root, change, file));
  const cosmetic = new Set(edits.filter(({ isCosmetic }) => isCosmetic).map(({ path }) => join(root, path)));
  const everything = (await losesFolder(ctx, root, change)) ? [...sources.values()].filter(isInScope) : [];
  const causes = [
    ...everything.map(({ path }) => ({ path, files: [root] })),
    ...changedSources.map(({ path }) => ({ path, files: [join(root, path)] })),
    ...includers.map(({ command: { path }, files }) => ({ path, files })),
  ];
  const touched = new Set(causes.flatMap(({ path }) => sources.get(path) ?? []));
  const altered = new Set(
    causes.filter(({ files }) => files.some((file) => !cosmetic.has(file))).map(({ path }) => path),
  );

  const byPath = new Map(change.files.map((file) => [file.path, file]));
  const affected: Affected[] = [...touched]
    .filter((source) => !isFragment(source))
    .map((source) => {
      const { status, oldPath = source.path } = byPath.get(source.path) ?? {};
      const basePath = status === 'added' ? undefined : oldPath;
      return { source, basePath, deleted: false, isCosmetic: !altered.has(source.path) };
    });
  // A deleted source's findings were fixed, or moved to another file with their code.
  for (const { path } of changedSources.filter(({ status }) => status === 'deleted')) {
    const source = listed.get(path) ?? (await guessSource(ctx, project, listed, path));
    affected.push({ source, basePath: path, deleted: true, isCosmetic: false });
  }
  const isOrphan = ({ path, code }: Edit) =>
    isHeaderName(path) && code?.lines.length && !included.has(join(root, path));
  return {
    affected,
    untouched: [...sources.values()].filter((source) => !touched.has(source)),
    edits: edits.filter(isInScope),
    orphans: edits.filter((edit) => isInScope(edit) && isOrphan(edit)).map(({ path }) => path),
    included: [...included].map(realPathOf),
    probed: new Set([...touched].flatMap(commandsOf).flatMap((command) => [...(graph.reachOf(command).probed ?? [])])),
  };
}
