import { basename, join, relative } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Project, REVISIONS, type SideFolder, type VariantRecipe } from 'ce-kit/toolchain';
import { realPathOf } from '../../../src/util/paths.ts';
import { keyOf } from '../../../src/util/signature.ts';

export async function sideFolderOf(
  ctx: Context<unknown>,
  project: Project,
  recipe: VariantRecipe,
  key: unknown = null,
): Promise<SideFolder> {
  const { label, compiler, flags, linkFlags, revision } = recipe;
  // All revisions share a folder, so that going from one to the next builds only what differs.
  const facts = [
    project.buildSystem,
    project.sourceDir,
    project.buildDir,
    compiler?.id,
    compiler?.version,
    flags,
    linkFlags,
  ];
  const name = `${basename(project.sourceDir)}-${label.replace(/\W/g, '-')}-${keyOf([facts, key, Boolean(revision)]).slice(0, 8)}`;
  const buildDir = join(realPathOf(ctx.stateDir()), 'variants', name);
  if (!revision) return { buildDir, sourceDir: project.sourceDir, prepare: async () => {} };

  const revisions = await ctx.use(REVISIONS);
  const root = realPathOf(await revisions.repositoryOf(project.sourceDir));
  const commit = await revisions.commitOf(root, revision);
  const copy = { of: root, at: join(`${buildDir}-sources`, basename(root)) };
  return {
    buildDir,
    sourceDir: join(copy.at, relative(root, realPathOf(project.sourceDir))),
    copy,
    prepare: () => revisions.export(root, commit, copy.at),
  };
}
