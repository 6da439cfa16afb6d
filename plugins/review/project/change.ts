import { basename, join } from 'node:path';
import { type Context, type Gap, toolFailure } from 'ce-kit/plugin';
import { type ChangedFile, type Changes, REVISIONS } from 'ce-kit/toolchain';
import { realPathOf } from '../../../src/util/paths.ts';
import { removeQuietly } from '../../../src/util/store.ts';
import { defaultBaseRef } from './base-ref.ts';
import { type Checkout, isGenerated } from './checkout.ts';
import { changedSubmodules, filesOf, type SubmoduleChanges } from './submodules.ts';

/** What is under review. `files` has those inside submodules too. */
export interface Change extends Changes {
  against: string;
  submodules: SubmoduleChanges[];
  /** Parts of it that cannot be had. */
  gaps: Gap[];
}

export const isInSubmodule = ({ submodules }: Change, path: string): boolean =>
  submodules.some((submodule) => path.startsWith(`${submodule.path}/`));

export async function changeOf(ctx: Context<unknown>, project: Checkout, given?: string): Promise<Change> {
  const ref = given ?? (await defaultBaseRef(ctx, project.root));
  const revisions = await ctx.use(REVISIONS);
  const { base, files: own } = await revisions.changedFiles(project.root, ref ?? 'HEAD');
  const { changed: submodules, gaps } = await changedSubmodules(ctx, project.root, base);
  const files = [...own, ...submodules.flatMap(filesOf)].filter(
    ({ path, untracked }) => !untracked || !isGenerated(project, join(project.root, path)),
  );
  // In a CI checkout of one branch, comparing HEAD with itself would pass every change.
  if (!ref && files.length === 0)
    throw toolFailure(
      'UNAVAILABLE',
      'There is no default branch to compare with, and nothing is uncommitted.',
      'Give "against"; in a clone of one branch, fetch the other first.',
    );
  return { base, files, against: ref ?? 'HEAD', submodules, gaps };
}

/** A copy of the base, with each submodule as it was then. Of today's new files it has only those that `mayLend`. */
export async function exportBase(
  ctx: Context<unknown>,
  root: string,
  change: Change,
  mayLend: (file: ChangedFile) => boolean,
): Promise<string> {
  const revisions = await ctx.use(REVISIONS);
  const copy = join(realPathOf(ctx.scratch('base')), basename(root));
  const own = change.files.filter(({ path }) => !isInSubmodule(change, path));
  await revisions.export(root, change.base, copy, own.filter(mayLend));
  for (const { path, base, files } of change.submodules.filter(({ isNew }) => !isNew)) {
    removeQuietly(join(copy, path));
    await revisions.export(join(root, path), base, join(copy, path), files.filter(mayLend));
  }
  return copy;
}
