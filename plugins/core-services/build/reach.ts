import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { Program } from 'ce-kit/toolchain';
import { isInside } from '../../../src/util/paths.ts';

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
 * The program runs in an empty folder, so what its arguments name from `cwd` is linked into it. A path that climbs out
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
    if (existsSync(join(folder, named))) return word;
    mkdirSync(dirname(join(folder, named)), { recursive: true });
    symlinkSync(path, resolve(folder, named));
    return word;
  });
  return { args: usable, paths };
}

/** The arguments to run a program with in `folder`, and all that the sandbox must let it read. */
export function reachOf(program: Program, cwd: string, folder: string): { args: string[]; readable: string[] } {
  const { run, units } = program;
  const { args, paths } = run.cwd ? { args: run.args, paths: [] } : linkArguments(run.args, cwd, folder);
  const named = args.map(pathIn).filter((path) => isAbsolute(path));
  return {
    args,
    readable: [...(run.readable ?? []), ...libraryPaths(program), ...units.map(({ file }) => file), ...named, ...paths],
  };
}
