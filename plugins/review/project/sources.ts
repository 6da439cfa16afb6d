import { basename, dirname, join, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type CompileCommand, HEADERS, languageOfFile, PROJECTS, REGISTRY, REVISIONS } from 'ce-kit/toolchain';
import { nulSeparated } from '../../../src/util/lines.ts';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isFile, isFolder } from '../../../src/util/signature.ts';
import { type Checkout, isGenerated, nameIn } from './checkout.ts';

/** A file of the repository that is compiled, with the one command that it is analysed by. */
export interface Source extends CompileCommand {
  /** From the top of the repository. */
  path: string;
  /** No database has it, so its flags are a neighbour's or the defaults. */
  guessed: boolean;
}

export const isSourceName = (path: string): boolean => /\.(c|cc|cpp|cxx|c\+\+|C)$/.test(path);
export const isHeaderName = (path: string): boolean => /\.(h|hh|hpp|hxx|h\+\+|inl|[it]pp|tcc)$/.test(path);

/** Another file's command, for this one. */
export function lend({ file, directory, argv }: CompileCommand, root: string, path: string, guessed: boolean): Source {
  const others = argv.filter((word) => word.startsWith('-') || resolve(directory, word) !== file);
  return { file: join(root, path), directory, argv: others, path, guessed };
}

/** A provider with only `resolve` cannot list its files, so it is asked about each tracked one that no build has. */
async function resolvedElsewhere(ctx: Context<unknown>, project: Checkout, listed: Map<string, Source>) {
  const resolvers = (await ctx.provisions(PROJECTS)).filter(({ provider }) => !('open' in provider));
  const commands = new Map<string, CompileCommand>();
  const paths = resolvers.length > 0 ? (await trackedSources(ctx, project)).filter((path) => !listed.has(path)) : [];
  for (const { attempt } of resolvers)
    for (const path of paths.filter((one) => !commands.has(one))) {
      const request = { file: join(project.root, path), whole: false };
      const { value, failure } = await attempt('find a program', (provider) => provider.resolve(request, []));
      if (value) commands.set(path, value.commands[0]);
      else if (failure && failure.code !== 'NOT_FOUND') break;
    }
  return commands;
}

/** The database's sources by path. Of several entries the first is taken. A unity file gives way to its members. */
export async function listedSources(ctx: Context<unknown>, project: Checkout): Promise<Map<string, Source>> {
  const { root, commands } = project;
  const isOurs = (file: string) => isSourceName(file) && isInside(file, root) && !isGenerated(project, file);
  const sources = new Map<string, Source>();
  const generated: CompileCommand[] = [];
  for (const command of commands) {
    const file = realPathOf(command.file);
    const path = nameIn(root, file);
    if (!isOurs(file)) generated.push(command);
    else if (!sources.has(path)) sources.set(path, lend(command, root, path, false));
  }
  const graph = (await ctx.use(HEADERS)).newGraph();
  for (const command of generated.filter(({ file }) => /unity/i.test(basename(file)))) {
    const members = [...graph.reachOf({ ...command, flags: [] }).files]
      .filter(isOurs)
      .map((file) => nameIn(root, file));
    for (const path of members.filter((member) => !sources.has(member)))
      sources.set(path, lend(command, root, path, false));
  }
  for (const [path, command] of await resolvedElsewhere(ctx, project, sources))
    sources.set(path, lend(command, root, path, false));
  return sources;
}

/** The sources that git tracks and that are there. */
export async function trackedSources(ctx: Context<unknown>, project: Checkout): Promise<string[]> {
  const revisions = await ctx.use(REVISIONS);
  const paths = new Set(nulSeparated(await revisions.git(project.root, ['ls-files', '-z'])).filter(isSourceName));
  return [...paths].filter(
    (path) => isFile(join(project.root, path)) && !isGenerated(project, join(project.root, path)),
  );
}

function sharedFolders(a: string, b: string): number {
  const [left, right] = [dirname(a).split('/'), dirname(b).split('/')];
  const differs = left.findIndex((name, index) => name !== right[index]);
  return differs === -1 ? left.length + Number(left.length === right.length) : differs;
}

/** The command of the nearest listed source in the same language, or else the default compiler and the usual folders. */
export async function guessSource(
  ctx: Context<unknown>,
  { root }: Checkout,
  listed: Map<string, Source>,
  path: string,
): Promise<Source> {
  let nearest: Source | undefined;
  for (const source of listed.values()) {
    const isNearer = !nearest || sharedFolders(path, source.path) > sharedFolders(path, nearest.path);
    if (isNearer && languageOfFile(source.path) === languageOfFile(path)) nearest = source;
  }
  if (nearest) return lend(nearest, root, path, true);

  const tops = dirname(path)
    .split('/')
    .map((_, index, names) => join(root, ...names.slice(0, index)));
  const folders = [...tops.flatMap((top) => ['include', 'inc', 'src'].map((name) => join(top, name))), root];
  const registry = await ctx.use(REGISTRY);
  const { id } = await registry.select(undefined, 'c');
  const argv = [id, ...folders.filter(isFolder).map((folder) => `-I${folder}`)];
  return { file: join(root, path), directory: root, argv, path, guessed: true };
}
