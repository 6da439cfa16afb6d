import type { Context } from 'ce-kit/plugin';
import type { Revisions } from 'ce-kit/toolchain';
import { bindFirst } from '../../../src/util/bind.ts';
import { changedFiles } from './changes.ts';
import { exportRevision } from './export.ts';
import { commitOf, git, repositoryOf, tryGit } from './git.ts';
import { intruderAmong, linkRedirector } from './redirect.ts';
import { programAtRevision, programWithPatch, unitInCopy } from './revision.ts';

export const revisions = (ctx: Context<unknown>): Revisions => ({
  ...bindFirst(ctx, {
    git,
    tryGit,
    repositoryOf,
    commitOf,
    changedFiles,
    export: exportRevision,
    programAt: programAtRevision,
    programWithPatch,
  }),
  unitInCopy: (unit, root, copy) => linkRedirector(ctx, {}, root, copy)(unitInCopy(unit, root, copy)),
  intruderAmong,
});
