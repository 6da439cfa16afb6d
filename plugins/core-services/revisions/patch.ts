import { cpSync, lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { entriesOf } from '../../../src/util/store.ts';
import { pathOfArgument, readSource } from '../programs/source.ts';
import { git, tryGit } from './git.ts';

/** A loose file may lie in a home folder, which nobody wants copied. */
const MAX_LOOSE_FILES = 10_000;
const MAX_FILE_BYTES = 64 * 1024 ** 2;

function looseFiles(root: string): string[] {
  const paths = entriesOf(root);
  for (const path of paths) {
    if (paths.length > MAX_LOOSE_FILES)
      throw toolFailure(
        'INVALID_INPUT',
        `${root} is in no git repository, and holds too many files to copy for a patch.`,
        'Move the program to a folder of its own, or give the changed text as "source".',
      );
    if (!path.startsWith('.') && lstatSync(join(root, path), { throwIfNoEntry: false })?.isDirectory())
      for (const name of entriesOf(join(root, path))) paths.push(join(path, name));
  }
  return paths;
}

/** Copies the files under `root` as they are now: in a repository, those that git does not ignore. */
export async function copyWorkingTree(
  ctx: Context<unknown>,
  root: string,
  copy: string,
  isRepository: boolean,
): Promise<void> {
  const paths = isRepository
    ? (await git(ctx, root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])).split('\0')
    : looseFiles(root);
  for (const path of new Set(paths)) {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (stats?.isSymbolicLink() || (stats?.isFile() && stats.size <= MAX_FILE_BYTES))
      cpSync(join(root, path), join(copy, path), { verbatimSymlinks: true });
  }
}

/**
 * Applies a unified diff, or the file that holds one, inside `copy`. Its paths may start from any of `starts`, with or
 * without git's a/ and b/. git refuses a path that leaves the folder or passes through a link.
 */
export async function applyPatch(ctx: Context<unknown>, patch: string, copy: string, starts: string[]): Promise<void> {
  const stdin = patch.includes('\n') ? patch.replace(/\n?$/, '\n') : readSource(ctx, pathOfArgument(ctx, patch));
  // Inside another repository, git would take the paths to be that one's and skip them in silence.
  const env = { GIT_CEILING_DIRECTORIES: dirname(copy) };
  const complaints: string[] = [];
  for (const start of starts) {
    for (const strip of ['-p1', '-p0']) {
      const args = [
        'apply',
        strip,
        '--recount',
        '--whitespace=nowarn',
        ...(start ? [`--directory=${start}`] : []),
        '-',
      ];
      const { exitCode, stderr } = await tryGit(ctx, copy, args, { stdin, env });
      if (exitCode === 0) return;
      complaints.push(stderr.trim().replaceAll('\n', '; '));
    }
  }
  const complaint = complaints.find((text) => !text.includes('No such file')) ?? complaints[0];
  throw toolFailure(
    'INVALID_INPUT',
    `The patch does not apply: ${complaint}`,
    'Give a unified diff, as "git diff" writes it.',
  );
}
