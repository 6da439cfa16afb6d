import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { isFile, keyOf } from '../../../src/util/signature.ts';
import { writeAtomically } from '../../../src/util/store.ts';

/** A small file with fixed text, kept outside the project. Its path is the same in every call, so answers can be cached. */
export function keptFile(ctx: Context<unknown>, name: string, text: string): string {
  const path = join(ctx.stateDir(), 'generated', keyOf(text), name);
  if (!isFile(path)) writeAtomically(path, text);
  return path;
}

/**
 * The forced include of CMake's precompiled header, as includes of what it names. Left as it is, gcc would use the
 * .gch beside it however stale, clang would warn about that file, and a build of another revision would read today's
 * headers. Other options come back unchanged.
 */
function withoutCMakeHeader(ctx: Context<unknown>, option: string[], directory: string, read: string[]): string[] {
  const [name, value = ''] = option;
  const path = resolve(directory, value);
  if (name !== '-include' || !basename(value).startsWith('cmake_pch.') || !isFile(path)) return option;
  read.push(path);
  return [...readFileSync(path, 'utf8').matchAll(/^#include ([<"](.+)[>"])\r?$/gm)].flatMap(
    ([, written, header = '']) => [
      '-include',
      // A bare -include memory would find a program of that name in the build folder first.
      isAbsolute(header) ? header : keptFile(ctx, 'precompiled.h', `#pragma GCC system_header\n#include ${written}\n`),
    ],
  );
}

function isMadeByClang(path: string): boolean {
  if (!isFile(path)) return false;
  const [descriptor, start] = [openSync(path, 'r'), Buffer.alloc(4)];
  try {
    readSync(descriptor, start);
  } finally {
    closeSync(descriptor);
  }
  return start.toString() === 'CPCH';
}

/** The options with every forced include read as text. A compiler takes a precompiled file beside the first in its place. */
export function withoutPrecompiling(
  ctx: Context<unknown>,
  options: string[][],
  directory: string,
  read: string[],
): string[] {
  const flags = options.flatMap((option) => withoutCMakeHeader(ctx, option, directory, read));
  const first = flags.indexOf('-include');
  const header = resolve(directory, flags[first + 1] ?? '');
  if (first === -1 || !isFile(header)) return flags;
  const beside = [`${header}.gch`, `${header}.pch`];
  read.push(...beside);
  // Clang warns of such a file beside any forced include, so it must not see the header's name.
  if (beside.some(isMadeByClang)) return flags.with(first + 1, keptFile(ctx, 'as-text.h', `#include "${header}"\n`));
  if (!beside.some((path) => existsSync(path))) return flags;
  return flags.toSpliced(first, 0, '-include', keptFile(ctx, 'empty.h', '/* No precompiled header follows this. */\n'));
}
