import { basename } from 'node:path';
import { type Context, isFailure } from 'ce-kit/plugin';
import type { CompileCommand, IncludeReach, Includer, IncluderSearch, Includes } from 'ce-kit/toolchain';
import { mapInParallel } from '../../../src/util/parallel.ts';
import { realPathOf } from '../../../src/util/paths.ts';
import { isFile } from '../../../src/util/signature.ts';
import { compilerOfCommand, readCommand } from '../programs/command.ts';
import { TextIncludeGraph } from './graph.ts';
import { includesOf } from './includes.ts';

async function askCompiler(ctx: Context<unknown>, command: CompileCommand, folders: string[]): Promise<Includes> {
  try {
    const { driver, unit } = readCommand(ctx, command);
    return await includesOf(ctx, await compilerOfCommand(ctx, driver, folders), unit);
  } catch (error) {
    if (!isFailure(error) || ctx.signal.aborted) throw error;
    return { files: [], missing: [], failure: error.message };
  }
}

/**
 * The commands that read any of `files` (absolute; a deleted one counts where it is still named) through `#include`.
 * A command's own source is no match. The text of the sources rules most commands out, and only the rest are preprocessed.
 */
export async function includersOf<Command extends CompileCommand>(
  ctx: Context<unknown>,
  commands: readonly Command[],
  files: readonly string[],
  { projectFolders, anyBranch = false }: IncluderSearch,
): Promise<Includer<Command>[]> {
  const graph = new TextIncludeGraph();
  const wanted = files.map((path) => ({ path, real: realPathOf(path), name: basename(path), exists: isFile(path) }));

  async function match(command: Command): Promise<Includer<Command>> {
    const source = realPathOf(command.file);
    const others = wanted.filter(({ real }) => real !== source);
    const reach: IncludeReach = graph.reachOf(command);
    const reached = others.filter(({ real, name, exists }) => (exists ? reach.files.has(real) : reach.names.has(name)));
    const possible = others.filter(
      ({ real, name }) => reach.computed || reach.names.has(name) || reach.files.has(real),
    );
    const pathsOf = (matches: typeof wanted) => matches.map(({ path }) => path);
    if (possible.length === 0 || (anyBranch && possible.length === reached.length))
      return { command, files: pathsOf(reached) };

    const { files: read, missing, failure } = await askCompiler(ctx, command, projectFolders);
    if (failure) return { command, files: pathsOf(possible), unconfirmed: failure };
    const isRead = (file: (typeof wanted)[number]) =>
      read.includes(file.real) ||
      missing.some((name) => basename(name) === file.name) ||
      // Another file of its name may have taken the place of a deleted one.
      ((anyBranch || !file.exists) && reached.includes(file)) ||
      // gcc does not list a header that it only asked about.
      (anyBranch && reach.probed?.has(file.name));
    return { command, files: pathsOf(possible.filter(isRead)) };
  }

  const matches = wanted.length > 0 ? await mapInParallel(commands, ctx.host.limits.jobs, match) : [];
  return matches.filter((includer) => includer.files.length > 0);
}
