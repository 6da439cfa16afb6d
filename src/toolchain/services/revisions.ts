import type { Slot } from '../../plugin/context.ts';
import type { ExecOptions, ExecResult } from '../../plugin/process.ts';
import type { Program, Unit } from '../program.ts';

export interface ChangedFile {
  /** Relative to the repository, with forward slashes. */
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** Where a renamed file was. It may have been edited too. */
  oldPath?: string;
  /** Git has not been told of it. */
  untracked?: boolean;
}

export interface Changes {
  /** The commit that the working tree was compared with. */
  base: string;
  files: ChangedFile[];
}

/** Git, with none of the repository's own programs run and nothing of the checkout written. */
export interface Revisions {
  /** Its output, or a failure that quotes git. Give `diff` --no-ext-diff and --no-textconv. */
  git(folder: string, args: string[], options?: ExecOptions): Promise<string>;
  tryGit(folder: string, args: string[], options?: ExecOptions): Promise<ExecResult>;
  /** The top of the checkout that holds a folder. Throws INVALID_INPUT. */
  repositoryOf(folder: string): Promise<string>;
  commitOf(root: string, revision: string): Promise<string>;
  /**
   * What differs between the working tree and its merge base with `ref`: committed, staged, edited or untracked.
   * With `exact`, `ref` is the id of the very commit or tree to compare with.
   */
  changedFiles(root: string, ref: string, options?: { exact?: boolean }): Promise<Changes>;
  /**
   * Writes a commit's files into `folder`, and links what no commit holds (ignored files, submodules) from the checkout.
   * With `changes`, the copy fits today's flags too: a renamed file answers to both its names, and untracked files are lent.
   * A folder that is exported to again keeps the times of the files that are the same, so a build of it is incremental.
   */
  export(root: string, commit: string, folder: string, changes?: ChangedFile[]): Promise<void>;
  /** The program as of a revision, built with today's flags, from a copy in scratch space. */
  programAt(program: Program, revision: string): Promise<Program>;
  /** The program with a patch (a unified diff, or the path of one) applied to a copy of the working tree or a revision. */
  programWithPatch(program: Program, patch: string, revision?: string): Promise<Program>;
  /** The unit with its source and include paths moved from the checkout at `root` to `copy`, where they exist there. */
  unitInCopy(unit: Unit, root: string, copy: string): Unit;
  /** Of the files that a build in `copy` reads, the first that is the checkout's and is not as the copy has it. */
  intruderAmong(files: string[], root: string, copy: string, tracked: string[]): string | undefined;
}

export const REVISIONS: Slot<Revisions> = { name: 'revisions' };
