import { copyFileSync, mkdirSync, utimesSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Context, isFailure, toolFailure } from 'ce-kit/plugin';
import type { ChangedFile, Changes } from 'ce-kit/toolchain';
import { nulSeparated } from '../../../src/util/lines.ts';
import { statOf } from '../../../src/util/signature.ts';
import { commitOf, git, tryGit } from './git.ts';

/** The output of `git diff --name-status -z`. */
export function parseNameStatus(output: string): ChangedFile[] {
  const fields = nulSeparated(output).values();
  const next = () => fields.next().value ?? '';
  const files: ChangedFile[] = [];
  for (const [letter] of fields) {
    if (letter === 'R') files.push({ oldPath: next(), path: next(), status: 'renamed' });
    else files.push({ path: next(), status: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified' });
  }
  return files;
}

const isShallow = async (ctx: Context<unknown>, root: string): Promise<boolean> =>
  (await git(ctx, root, ['rev-parse', '--is-shallow-repository'])).trim() === 'true';

export const fetchCommand = (branch: string, shallow: boolean): string =>
  `git fetch ${shallow ? '--unshallow ' : ''}origin +refs/heads/${branch}:refs/remotes/origin/${branch}`;

/** Where HEAD left `ref`. A shallow clone that lacks it is UNAVAILABLE, with the command that fetches it. */
export async function mergeBaseOf(ctx: Context<unknown>, root: string, ref: string): Promise<string> {
  const { exitCode, stdout } = await tryGit(ctx, root, ['merge-base', '--end-of-options', ref, 'HEAD']);
  if (exitCode === 0) return stdout.trim();
  const isBranch = !/[~^@]|^HEAD$|^[0-9a-f]{7,}$/.test(ref);
  const fetch = (shallow: boolean) =>
    isBranch ? fetchCommand(ref.replace(/^(refs\/remotes\/)?origin\//, ''), shallow) : 'git fetch --unshallow';
  if (await isShallow(ctx, root))
    throw toolFailure('UNAVAILABLE', `This shallow clone has no merge base of ${ref} and HEAD.`, fetch(true));
  if ((await tryGit(ctx, root, ['rev-parse', '--verify', '--quiet', 'HEAD'])).exitCode !== 0)
    throw toolFailure('UNAVAILABLE', `${root} has no commit yet to compare with.`, 'git commit --allow-empty -m Start');
  await commitOf(ctx, root, ref).catch((error: unknown) => {
    if (!isFailure(error, 'NOT_FOUND') || !isBranch) throw error;
    throw toolFailure('NOT_FOUND', error.message, `Name a branch, tag or commit, or run: ${fetch(false)}`);
  });
  throw toolFailure('INVALID_INPUT', `${ref} and HEAD have no commit in common.`, 'Name a ref that HEAD grew from.');
}

/** Variables that send git's writes to scratch space: `diff` refreshes the index, and `add` stores an object. */
async function privateIndex(ctx: Context<unknown>, root: string): Promise<Record<string, string>> {
  const paths = await git(ctx, root, ['rev-parse', '--git-path', 'index', '--git-path', 'objects']);
  const [index = '', objects = ''] = paths.split('\n').map((path) => resolve(root, path));
  const folder = ctx.scratch('index');
  const stats = statOf(index);
  if (stats) {
    copyFileSync(index, join(folder, 'index'));
    // Git trusts a file's time only if it is older than the index, so the copy must not look newer.
    utimesSync(join(folder, 'index'), stats.atime, Math.floor(stats.mtimeMs / 1000));
  }
  mkdirSync(join(folder, 'objects'));
  return {
    GIT_INDEX_FILE: join(folder, 'index'),
    GIT_OBJECT_DIRECTORY: join(folder, 'objects'),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects),
  };
}

/** Git does not look at a file that is marked assume-unchanged or skip-worktree. The marks go from the private index. */
async function forgetPromises(ctx: Context<unknown>, root: string, env: Record<string, string>): Promise<void> {
  const entries = nulSeparated(await git(ctx, root, ['ls-files', '-v', '-z'], { env, quiet: true }));
  const marks = { '--no-assume-unchanged': /^[a-z]/, '--no-skip-worktree': /^s/i };
  for (const [option, tag] of Object.entries(marks)) {
    const marked = entries.filter((entry) => tag.test(entry)).map((entry) => entry.slice(2));
    // What a sparse checkout leaves out was not deleted.
    const paths = marked.filter((path) => option === '--no-assume-unchanged' || statOf(join(root, path)));
    if (paths.length > 0)
      await git(ctx, root, ['update-index', option, '-z', '--stdin'], { env, stdin: paths.join('\0') });
  }
}

/** The files that git does not track and is not told to ignore. A nested repository is left out. */
export async function untrackedFiles(ctx: Context<unknown>, root: string): Promise<string[]> {
  const listed = nulSeparated(await git(ctx, root, ['ls-files', '-z', '--others', '--exclude-standard']));
  return listed.filter((path) => !path.endsWith('/'));
}

/** What differs between the working tree at `root` and its merge base with `ref`: committed, staged, edited or untracked. */
export async function changedFiles(
  ctx: Context<unknown>,
  root: string,
  ref: string,
  { exact = false } = {},
): Promise<Changes> {
  const [base, env, untracked] = await Promise.all([
    exact ? ref : mergeBaseOf(ctx, root, ref),
    privateIndex(ctx, root),
    untrackedFiles(ctx, root),
  ]);
  await forgetPromises(ctx, root, env);
  // Looking into a submodule would run git under that repository's config.
  const options = [
    '--name-status',
    '-z',
    '--find-renames',
    '--no-ext-diff',
    '--no-textconv',
    '--ignore-submodules=dirty',
  ];
  const diff = async () =>
    parseNameStatus(await git(ctx, root, ['diff', ...options, '--end-of-options', base, '--'], { env }));
  const tracked = await diff();
  if (untracked.length === 0 || !tracked.some(({ status }) => status === 'deleted'))
    return {
      base,
      files: [...tracked, ...untracked.map((path) => ({ path, status: 'added' as const, untracked: true }))],
    };

  // A file moved without telling git looks deleted, until its new name is in the index.
  await git(ctx, root, ['add', '--intent-to-add', '--pathspec-from-file=-', '--pathspec-file-nul'], {
    env: { ...env, GIT_LITERAL_PATHSPECS: '1' },
    stdin: untracked.join('\0'),
  });
  const isUntracked = new Set(untracked);
  return {
    base,
    files: (await diff()).map((file) => (isUntracked.has(file.path) ? { ...file, untracked: true } : file)),
  };
}
