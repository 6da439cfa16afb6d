import { readFileSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type CompilerFamily, groupOptions, includeOf, mapIncludes, type Unit } from 'ce-kit/toolchain';
import { pathFrom } from '../../../src/util/links.ts';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isFile } from '../../../src/util/signature.ts';
import { entriesOf } from '../../../src/util/store.ts';

const PREFIX_MAP = /^(?:-f(?:file|macro)-prefix-map=|--remap-path-prefix[= ])([^=]+)=(.*)$/s;

type Naming = Pick<CompilerFamily, 'prefixMapOption'>;

/** The flags that make `__FILE__` name `original` for what lies in `standIn`, after any renaming of the unit's own. */
export function namingFlags(
  { prefixMapOption: option }: Naming,
  unit: Unit,
  standIn: string,
  original: string,
): string[] {
  if (!option) return [];
  const maps = new Map([[standIn, original]]);
  for (const group of groupOptions(unit.flags)) {
    const [, from, to = ''] = PREFIX_MAP.exec(group.join(' ')) ?? [];
    if (from && original.startsWith(from)) maps.set(standIn, to + original.slice(from.length));
    else if (from?.startsWith(`${original}/`)) maps.set(standIn + from.slice(original.length), to);
  }
  return [...maps].map(([from, to]) => `${option}=${from}=${to}`);
}

/** A folder with those links of `folder` that lead into the checkout, leading into the copy instead. */
function mirrorOf(ctx: Context<unknown>, folder: string, root: string, copy: string): string | undefined {
  let mirror: string | undefined;
  if (isInside(folder, copy)) return undefined;
  for (const name of entriesOf(folder)) {
    const target = realPathOf(join(folder, name));
    if (target === join(folder, name) || !isInside(target, root)) continue;
    mirror ??= ctx.scratch('links');
    symlinkSync(join(copy, relative(root, target)), join(mirror, name));
  }
  return mirror;
}

/** Build folders often link `include/NAME` to the sources. Each such folder gets a mirror, searched just before it. */
export function linkRedirector(ctx: Context<unknown>, family: Naming, root: string, copy: string) {
  const mirrors = new Map<string, string | undefined>();
  return (unit: Unit): Unit => {
    const flags = groupOptions(unit.flags).flatMap((group) => {
      const { role, path = '' } = includeOf(group) ?? {};
      if (role !== 'search') return group;
      const folder = realPathOf(pathFrom(unit.directory, path));
      if (!mirrors.has(folder)) mirrors.set(folder, mirrorOf(ctx, folder, root, copy));
      const mirror = mirrors.get(folder);
      if (!mirror) return group;
      const spelt = isInside(path, copy) ? join(root, relative(copy, path)) : path;
      return [...mapIncludes(group, () => mirror), ...group, ...namingFlags(family, unit, mirror, spelt)];
    });
    return { ...unit, flags };
  };
}

/**
 * Of the files that a build in `copy` reads, the first that is the checkout's and is not as the copy has it.
 * One that the copy lacks counts only if it is `tracked`, since generated files are in no copy.
 */
export function intruderAmong(files: string[], root: string, copy: string, tracked: string[]): string | undefined {
  const differs = (path: string) =>
    isFile(join(copy, path))
      ? !readFileSync(join(copy, path)).equals(readFileSync(join(root, path)))
      : tracked.includes(path);
  return files
    .filter((file) => isInside(file, root) && !isInside(file, copy))
    .map((file) => relative(root, file))
    .find(differs);
}
