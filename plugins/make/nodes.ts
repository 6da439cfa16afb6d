import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { type BuildNode, groupOptions } from 'ce-kit/toolchain';
import { addTo } from '../../src/util/collections.ts';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { isInside } from '../../src/util/paths.ts';
import { canonicalPath } from '../../src/util/same-path.ts';
import { statOf } from '../../src/util/signature.ts';
import type { Step } from './calls.ts';
import { LIBRARY, membersOf, OBJECT, stemOf } from './products.ts';

const LARGEST_ARCHIVE = 1024 ** 3;

/** Libtool keeps the real file in a hidden folder, under a script of its name. */
export const targetName = (top: string, output: string): string =>
  relative(top, output).replace(/(^|\/)\.libs\/(lt-)?/, '$1');

/** What a step made of one of its sources, where that never became a file. */
export const objectOf = ({ kind, output }: Step, source: string): string =>
  kind === 'object' ? output : `${output}#${source}`;

/** The files that a link reads, with each `-l` that leads to a library of this build taken for that file. */
function linked(step: Step, tree: string): { inputs: string[]; linkFlags: string[] } {
  const options = groupOptions(step.options);
  const valuesOf = (flag: string, [word = '', value]: string[]) =>
    word.startsWith(flag) ? [value ?? word.slice(2)] : [];
  const folders = options.flatMap((option) => valuesOf('-L', option)).map((folder) => resolve(step.directory, folder));
  const inputs = step.inputs.map(canonicalPath);
  const linkFlags = options.flatMap((option) => {
    const files = valuesOf('-l', option).flatMap((name) =>
      name.startsWith(':') ? name.slice(1) : ['so', 'dylib', 'a'].map((ending) => `lib${name}.${ending}`),
    );
    const found = folders.flatMap((folder) => files.map((file) => join(folder, file))).find(existsSync);
    if (!found || !isInside(canonicalPath(found), tree)) return option;
    inputs.push(canonicalPath(found));
    return [];
  });
  return { inputs, linkFlags };
}

/** An archive keeps only its members' names, so each is matched by name, then by size, then by nearness. */
function archiveInputs(archive: string, objects: Map<string, string[]>): string[] {
  const taken = new Set<string>();
  const distance = (path: string) => relative(dirname(archive), path).replaceAll('..', '../..').split('/').length;
  return membersOf(readLeftBehind(archive, LARGEST_ARCHIVE) ?? Buffer.alloc(0)).map(({ name, size }) => {
    const differs = (path: string) => Number(statOf(path)?.size !== size);
    const [best = join(archive, name)] = (objects.get(name.replace(/^lt\d+-/, '')) ?? [])
      .filter((path) => !taken.has(path))
      .sort((a, b) => differs(a) - differs(b) || distance(a) - distance(b));
    taken.add(best);
    return best;
  });
}

/** The build as its compiler calls and its archives show it, with the paths of the copy. `top` is its source folder. */
export function nodesOf(steps: Step[], files: string[], { tree, top }: { tree: string; top: string }): BuildNode[] {
  const outputs = new Set(steps.map(({ output }) => output));
  const objects = new Map<string, string[]>();
  for (const { kind, output } of steps)
    if (kind === 'object' || kind === 'joined') addTo(objects, basename(output), output);
  const archives = files.filter((path) => path.endsWith('.a'));
  for (const path of archives) outputs.add(path);

  /** A file that was moved or copied after it was made keeps its name, or at least its stem. */
  function madeAs(path: string): string {
    if (outputs.has(path) || !isInside(path, tree)) return path;
    const isSame = (other: string) =>
      existsSync(other)
        ? basename(other) === basename(path) && statOf(other)?.size === statOf(path)?.size
        : stemOf(other) === stemOf(path);
    return [...outputs].find((other) => LIBRARY.test(other) === LIBRARY.test(path) && isSame(other)) ?? path;
  }

  const compiled = steps.flatMap((step): BuildNode[] =>
    step.sources.map((file) => {
      const { directory, driver, options } = step;
      const flags = groupOptions(options).filter(([word = '']) => !/^-(l|L|Wl,|Xlinker$|shared$)/.test(word));
      const argv = [driver, ...flags.flat(), '-c', file];
      return { type: 'object', output: objectOf(step, file), command: { file, directory, argv } };
    }),
  );
  const links = steps.flatMap((step): BuildNode[] => {
    const { kind, output, directory, sources } = step;
    if (kind === 'object') return [];
    const { inputs, linkFlags } = linked(step, tree);
    const all = [...sources.map((source) => objectOf(step, source)), ...inputs.map(madeAs)];
    const needsCxx =
      basename(step.driver).includes('++') && !steps.some((one) => one.sources.some((path) => !path.endsWith('.c')));
    const type = kind === 'joined' ? 'static-library' : kind;
    return [
      {
        type,
        output,
        name: targetName(top, output),
        inputs: all,
        linkFlags: [...linkFlags, ...(needsCxx ? ['-lstdc++'] : [])],
        directory,
      },
    ];
  });
  const bundles = archives.flatMap((output): BuildNode[] => {
    const inputs = archiveInputs(output, objects);
    const name = targetName(top, output);
    const isOurs = inputs.some((path) => outputs.has(path));
    return isOurs ? [{ type: 'static-library', output, name, inputs, linkFlags: [], directory: dirname(output) }] : [];
  });
  return [...compiled, ...links, ...bundles];
}

/** The objects that are linked or archived, and that no recorded call made. */
export function unknownObjects(nodes: BuildNode[]): string[] {
  const outputs = new Set(nodes.map(({ output }) => output));
  const inputs = nodes.flatMap((node) => (node.type === 'object' ? [] : node.inputs));
  return [...new Set(inputs)].filter((path) => OBJECT.test(path) && !outputs.has(path));
}

/** Tells the objects that an assembler made of one of these files, with no compiler. */
export function isAssembledFrom(files: string[]): (path: string) => boolean {
  const stems = new Set(files.filter((name) => /\.(s|S|asm|nasm)$/.test(name)).map(stemOf));
  return (path) => OBJECT.test(path) && stems.has(stemOf(path));
}
