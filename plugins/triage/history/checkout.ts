import { copyFileSync, existsSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import type { Context, ExecResult } from 'ce-kit/plugin';
import { REVISIONS } from 'ce-kit/toolchain';
import { isFile } from '../../../src/util/signature.ts';

const BUILD_LIMIT_S = 4 * 3600;

/** A work tree in scratch space that borrows a repository's objects, so nothing of the user's is written or moved. */
export interface Checkout {
  folder: string;
  objects: string;
}

export async function borrowRepository(ctx: Context<unknown>, root: string): Promise<Checkout> {
  const revisions = await ctx.use(REVISIONS);
  const answers = await revisions.git(root, ['rev-parse', '--show-object-format', '--git-common-dir']);
  const [format, common = ''] = answers.trimEnd().split('\n');
  const folder = ctx.scratch('history');
  await revisions.git(folder, ['init', '--quiet', '--template=', `--object-format=${format}`]);
  const [objects, shallow] = [resolve(root, common, 'objects'), resolve(root, common, 'shallow')];
  writeFileSync(join(folder, '.git', 'objects', 'info', 'alternates'), `${objects}\n`);
  if (existsSync(shallow)) copyFileSync(shallow, join(folder, '.git', 'shallow'));
  return { folder, objects };
}

/** Builds a commit over what the last build left, so that it is incremental. Gives why it failed, if it did. */
export async function buildCommit(
  ctx: Context<unknown>,
  { folder, objects }: Checkout,
  commit: string,
  commands: string[][],
): Promise<string | undefined> {
  const revisions = await ctx.use(REVISIONS);
  await revisions.git(folder, ['checkout', '--quiet', '--force', '--detach', commit], { timeoutS: BUILD_LIMIT_S });
  for (const [name = '', ...args] of commands) {
    const path = /[\\/]/.test(name)
      ? resolve(folder, name)
      : (await ctx.binary({ names: [name], versionArgs: [], install: `install ${name}` })).path;
    if (!isFile(path)) return `${name} does not exist`;
    const result: ExecResult = await ctx.exec(path, args, {
      cwd: folder,
      timeoutS: BUILD_LIMIT_S,
      weight: Math.max(1, ctx.host.limits.jobs - 1),
      confine: {
        readable: [objects, path],
        writable: [folder],
        unwatched: true,
        memoryMb: Math.floor(totalmem() / 1024 ** 2),
      },
    });
    if (result.exitCode === 0) continue;
    const log = ctx.saveView(`build-${commit.slice(0, 12)}.log`, result.stdout + result.stderr);
    return `${name} failed (${result.stoppedBy ?? result.signal ?? `status ${result.exitCode}`}); its output is ${log}`;
  }
  return undefined;
}
