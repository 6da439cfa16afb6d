import { existsSync, lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize, relative, resolve, sep } from 'node:path';
import type { Confinement, Context } from 'ce-kit/plugin';
import type { Program } from 'ce-kit/toolchain';
import { isInside } from '../../../src/util/paths.ts';
import { bringNeighbours, neighboursOf } from './neighbours.ts';

type Reach = Required<Omit<Confinement, 'memoryMb' | 'unwatched'>> & { args: string[] };

/** The path in a word such as `data.txt` or `--input=data.txt`. */
const pathIn = (word: string): string => word.replace(/^--?[\w-]+=/, '');

/** The folders and files that its shared libraries may come from. */
function libraryPaths({ compiler, linkFlags, units: [main], run }: Program): string[] {
  const toolchains = Object.values(compiler.drivers).map(({ binary }) => dirname(dirname(binary.realPath)));
  const linked = linkFlags.flatMap((flag) => flag.replace(/^-L|^-Wl,/, '').split(/[,:=]/));
  const named = [...linked, ...(run.env.LD_LIBRARY_PATH?.split(':') ?? [])].filter((word) => /^[^-]/.test(word));
  return [
    ...toolchains.flatMap((root) => [`${root}/lib`, `${root}/lib64`, `${root}/bin`]),
    ...named.map((word) => resolve(main.directory, word)).filter((path) => existsSync(path)),
  ];
}

/**
 * The program runs in a folder of its own, so what its arguments name from `cwd` is linked into it. A path that climbs out
 * of `cwd` has no place there, and is made absolute.
 */
function linkArguments(args: string[], cwd: string, folder: string): { args: string[]; paths: string[] } {
  const paths: string[] = [];
  const usable = args.map((word) => {
    const named = pathIn(word);
    const path = resolve(cwd, named);
    if (named === '' || isAbsolute(named) || !existsSync(path)) return word;
    paths.push(path);
    if (path === cwd || named.includes('..') || !isInside(path, cwd)) return word.slice(0, -named.length) + path;
    if (lstatSync(join(folder, named), { throwIfNoEntry: false })) return word;
    mkdirSync(dirname(join(folder, named)), { recursive: true });
    symlinkSync(path, resolve(folder, named));
    return word;
  });
  return { args: usable, paths };
}

/** Fills the run's `folder`, unless it has one of its own. Gives the arguments to run it with, and what the sandbox must allow. */
export async function reachOf(ctx: Context<unknown>, program: Program, folder: string): Promise<Reach> {
  const { run, units } = program;
  const { cwd } = ctx.host;
  const { writable = [], overlaid = [] } = run;
  const neighbours = await neighboursOf(ctx, program);
  const linkable = [...run.args, ...writable.filter((path) => isInside(path, cwd)).map((path) => relative(cwd, path))];
  if (neighbours && !run.cwd) {
    // An argument means the file in `cwd`, even if one of that name lies beside the source.
    const fromCwd =
      cwd === neighbours.folder ? [] : linkable.map(pathIn).filter((path) => existsSync(resolve(cwd, path)));
    await bringNeighbours(
      neighbours,
      folder,
      fromCwd.map((path) => normalize(path).split(sep)[0] ?? ''),
    );
  }
  const linked = run.cwd ? { args: run.args, paths: [] } : linkArguments(linkable, cwd, folder);
  const args = linked.args.slice(0, run.args.length);
  const named = args.map(pathIn).filter((path) => isAbsolute(path));
  const given = [...(run.readable ?? []), ...(neighbours?.readable ?? []), ...units.map(({ file }) => file)];
  return {
    args,
    readable: [...given, ...libraryPaths(program), ...named, ...linked.paths],
    writable,
    overlaid: run.cwd ? [...overlaid, run.cwd] : overlaid,
    // Tests build on each other's files. Any other run must not be changed by the one before it.
    fresh: !run.passes && !run.around,
    standsFor: run.cwd ? [] : [...new Set([neighbours?.folder ?? cwd, cwd])],
  };
}
