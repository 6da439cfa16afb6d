import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type Context, type Gap, isFailure } from 'ce-kit/plugin';
import { type ChangedFile, type Changes, REVISIONS } from 'ce-kit/toolchain';
import { nulSeparated } from '../../../src/util/lines.ts';
import { mapInParallel } from '../../../src/util/parallel.ts';

/** A submodule that is not as the base had it. Its files are named from its own top. */
export interface SubmoduleChanges extends Changes {
  path: string;
  /** The base had no such submodule. */
  isNew: boolean;
}

export interface Submodules {
  /** Each before those inside it. */
  changed: SubmoduleChanges[];
  gaps: Gap[];
}

/** The commit of each submodule in the output of `ls-files --stage` or `ls-tree`. */
const commitsIn = (listing: string): Map<string, string> =>
  new Map(
    nulSeparated(listing).flatMap((entry) => {
      const [, commit = '', path] = /^160000 (?:commit )?(\w+)[ \d]*\t(.*)$/s.exec(entry) ?? [];
      return path ? [[path, commit] as const] : [];
    }),
  );

export const filesOf = ({ path: top, files }: SubmoduleChanges): ChangedFile[] =>
  files.map((file) => ({
    ...file,
    path: posix.join(top, file.path),
    oldPath: file.oldPath && posix.join(top, file.oldPath),
  }));

async function compare(
  ctx: Context<unknown>,
  root: string,
  path: string,
  recorded: string,
  old: string | undefined,
): Promise<Submodules> {
  const revisions = await ctx.use(REVISIONS);
  const folder = join(root, path);
  const gap = (lacks: string, fix: string): Submodules => ({ changed: [], gaps: [{ ground: 'subject', lacks, fix }] });
  try {
    const head = existsSync(join(folder, '.git')) ? await revisions.commitOf(folder, 'HEAD') : undefined;
    if (recorded !== old && head !== recorded)
      return gap(
        `the submodule ${path} is not checked out at ${recorded.slice(0, 9)}, where the change puts it`,
        'Run "git submodule update --init --recursive", or add the commit that it is at',
      );
    if (!head) return { changed: [], gaps: [] };
    const base = old ?? (await revisions.git(folder, ['hash-object', '-t', 'tree', '--stdin'], { stdin: '' })).trim();
    const { files } = await revisions.changedFiles(folder, base, { exact: true });
    const inner = await changedSubmodules(ctx, root, base, path);
    const isChanged = files.length > 0 || inner.changed.length > 0;
    return { ...inner, changed: isChanged ? [{ path, base, files, isNew: !old }, ...inner.changed] : [] };
  } catch (error) {
    if (!isFailure(error) || ctx.signal.aborted) throw error;
    return gap(
      `the submodule ${path} could not be compared with the commit that the base had: ${error.message}`,
      `Run "git fetch" in it, with --unshallow if it is shallow`,
    );
  }
}

/** What differs inside the submodules of the repository at `within`, committed there or not, from what `base` records. */
export async function changedSubmodules(
  ctx: Context<unknown>,
  root: string,
  base: string,
  within = '',
): Promise<Submodules> {
  const revisions = await ctx.use(REVISIONS);
  const list = async (...args: string[]) =>
    commitsIn(await revisions.git(join(root, within), args, { quiet: true, env: { GIT_LITERAL_PATHSPECS: '1' } }));
  const today = await list('ls-files', '-z', '--stage');
  const old = today.size > 0 ? await list('ls-tree', '-z', base, '--', ...today.keys()) : today;
  const all = await mapInParallel([...today], ctx.host.limits.jobs, ([path, commit]) =>
    compare(ctx, root, posix.join(within, path), commit, old.get(path)),
  );
  return { changed: all.flatMap(({ changed }) => changed), gaps: all.flatMap(({ gaps }) => gaps) };
}
