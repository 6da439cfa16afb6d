import { relative } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import type { BuildNode } from 'ce-kit/toolchain';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { statOf } from '../../src/util/signature.ts';
import { isPrebuilt } from './mirror.ts';
import { isAssembledFrom, unknownObjects } from './nodes.ts';
import { isBinary, LIBRARY, OBJECT, stemOf } from './products.ts';
import type { Workshop } from './workshop.ts';

const NAMES_SHOWN = 4;
const LARGEST_BINARY = 1024 ** 3;
const SANITIZER_MARK = /__(a|ub|t|m|l|ty)san_|ce_kit_witness/;

export const someOf = (top: string, paths: string[]): string =>
  paths
    .slice(0, NAMES_SHOWN)
    .map((path) => relative(top, path))
    .join(', ') + (paths.length > NAMES_SHOWN ? ', …' : '');

/** Binaries that appeared with no recorded call. A copy of one that was recorded shows the sanitizer, or has its size. */
function strays(workshop: Workshop, nodes: BuildNode[]): string[] {
  const { tree, state, witness } = workshop;
  const outputs = nodes.map(({ output }) => output);
  const known = new Set([...outputs, ...(state.configured ?? [])]);
  const sizes = new Set(outputs.map((path) => statOf(path)?.size));
  const hasMark = (path: string) => SANITIZER_MARK.test(readLeftBehind(path, LARGEST_BINARY)?.toString('latin1') ?? '');
  // What the tests themselves left may be anything, such as a system program that they copied as their input.
  const mayCount = (path: string) =>
    OBJECT.test(path) || LIBRARY.test(path) || !state.beforeTests || path in state.beforeTests || isProgramOfOurs(path);
  const stems = new Set(Object.keys(state.manifest).map(stemOf));
  const isProgramOfOurs = (path: string) => stems.has(stemOf(path));
  return workshop
    .files()
    .filter((path) => !known.has(path) && !isPrebuilt(path) && state.manifest[relative(tree, path)]?.kind !== 'source')
    .filter((path) => (OBJECT.test(path) || LIBRARY.test(path) || (statOf(path)?.mode ?? 0) & 0o111) && mayCount(path))
    .filter((path) => isBinary(path) && !sizes.has(statOf(path)?.size) && !(witness && hasMark(path)));
}

/** Having put shims on PATH proves nothing. This forbids an all-clear if any code was compiled past them. */
export function noteEscapes(ctx: Context<unknown>, workshop: Workshop): void {
  const { top, state } = workshop;
  const nodes = workshop.nodes();
  const isAssembled = isAssembledFrom(Object.keys(state.manifest));
  const inputs = [...new Set(nodes.flatMap((node) => (node.type === 'object' ? [] : node.inputs)))];
  const prebuilt = inputs.filter(isPrebuilt);
  const escaped = [...new Set([...unknownObjects(nodes), ...strays(workshop, nodes)])].filter(
    (path) => !isPrebuilt(path) && !isAssembled(path),
  );
  if (prebuilt.length > 0)
    ctx.noteLimitation(`These came prebuilt, so they were linked without the added flags: ${someOf(top, prebuilt)}.`);
  if (escaped.length > 0)
    ctx.noteGap({
      ground: 'channel',
      lacks: `${someOf(top, escaped)} came from a compiler call that ce-kit could not intercept, so lacks the added flags`,
      fix: 'Let the build find its compiler on PATH, as with buildCommand "make CC=cc"',
    });
}
