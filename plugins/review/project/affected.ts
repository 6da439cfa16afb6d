import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type ChangedFile, HEADERS } from 'ce-kit/toolchain';
import { isInside } from '../../../src/util/paths.ts';
import { isFile } from '../../../src/util/signature.ts';
import type { Checkout } from './checkout.ts';
import { projectFoldersOf } from './job.ts';
import {
  guessSource,
  isHeaderName,
  isSourceName,
  lend,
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
}

export interface Impact {
  affected: Affected[];
  untouched: Source[];
  /** Changed headers that no source includes. */
  orphans: string[];
}

/** The sources that are there to compile: the database's, or with none, all that git tracks. */
async function presentSources(
  ctx: Context<unknown>,
  project: Checkout,
  listed: Map<string, Source>,
): Promise<Source[]> {
  if (listed.size > 0) return [...listed.values()].filter(({ file }) => isFile(file));
  return Promise.all((await trackedSources(ctx, project)).map((path) => guessSource(ctx, project, listed, path)));
}

export async function impactOf(ctx: Context<unknown>, project: Checkout, changes: ChangedFile[]): Promise<Impact> {
  const { root, folder } = project;
  const listed = await listedSources(ctx, project);
  const inScope = changes.filter(({ path }) => isInside(join(root, path), folder));
  const sources = new Map((await presentSources(ctx, project, listed)).map((source) => [source.path, source]));
  const changedSources = inScope.filter(({ path }) => isSourceName(path));
  for (const { path, oldPath = '', status } of changedSources) {
    if (sources.has(path) || status === 'deleted') continue;
    // A database made before a rename still has the old name.
    const former = listed.get(oldPath);
    sources.set(path, former ? lend(former, root, path, false) : await guessSource(ctx, project, listed, path));
  }

  const namesOf = ({ path, oldPath }: ChangedFile) =>
    [path, ...(oldPath ? [oldPath] : [])].map((name) => join(root, name));
  const search = { projectFolders: projectFoldersOf(project, ctx), anyBranch: true };
  // A change outside the folder asked about counts for the sources inside it.
  const isWanted = new Set(inScope.flatMap(namesOf));
  const headers = await ctx.use(HEADERS);
  const includers = (await headers.includersOf([...sources.values()], changes.flatMap(namesOf), search)).filter(
    ({ command, files }) => isInside(command.file, folder) || files.some((file) => isWanted.has(file)),
  );
  const included = new Set(includers.flatMap(({ files }) => files));
  const isFragment = ({ guessed, file }: Source) => guessed && listed.size > 0 && included.has(file);

  const byPath = new Map(changes.map((change) => [change.path, change]));
  const touched = new Set([
    ...changedSources.flatMap(({ path }) => sources.get(path) ?? []),
    ...includers.map(({ command }) => command),
  ]);
  const affected: Affected[] = [...touched]
    .filter((source) => !isFragment(source))
    .map((source) => {
      const { status, oldPath = source.path } = byPath.get(source.path) ?? {};
      return { source, basePath: status === 'added' ? undefined : oldPath, deleted: false };
    });
  // A deleted source's findings were fixed, or moved to another file with their code.
  for (const { path } of changedSources.filter(({ status }) => status === 'deleted'))
    affected.push({
      source: listed.get(path) ?? (await guessSource(ctx, project, listed, path)),
      basePath: path,
      deleted: true,
    });
  return {
    affected,
    untouched: [...sources.values()].filter((source) => !touched.has(source)),
    orphans: inScope
      .filter(({ path, status }) => isHeaderName(path) && status !== 'deleted' && !included.has(join(root, path)))
      .map(({ path }) => path),
  };
}
