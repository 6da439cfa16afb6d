import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { toolFailure } from 'ce-kit/plugin';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isFolder } from '../../../src/util/signature.ts';
import { isPerProcess } from './trust.ts';

/** Where a driver looks for an assembler, a linker or spec files under a sysroot. */
const TOOL_PLACE = /^(bin|libexec|gcc|gcc-cross|specs)$|\.specs?$/;
const DEPTH = 5;

function toolPlaceIn(folder: string, depth: number): string | undefined {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name === 'include') continue;
    // A link to a folder could lead to any of those places. Libraries' links have a dot in their names.
    if (TOOL_PLACE.test(entry.name) || (entry.isSymbolicLink() && !/\.(so|a|dylib|tbd)(\.|$)/.test(entry.name)))
      return path;
    const below = entry.isDirectory() && depth > 1 ? toolPlaceIn(path, depth - 1) : undefined;
    if (below) return below;
  }
  return undefined;
}

/**
 * An untrusted project's `--sysroot` as a path that means the same in any folder, or nothing if there is none to use.
 * Throws UNSAFE_FLAG for one of the project's own that holds more than headers and libraries.
 */
export function pinnedSysroot(written: string, directory: string, owned: string[], origin: string): string | undefined {
  const named = resolve(directory, written);
  const path = realPathOf(named);
  if (isPerProcess(named) || isPerProcess(path)) return undefined;
  if (!owned.some((folder) => isInside(path, folder) || isInside(path, realPathOf(folder)))) return path;
  if (!isFolder(path)) return undefined;
  const place = toolPlaceIn(path, DEPTH);
  if (!place) return path;
  throw toolFailure(
    'UNSAFE_FLAG',
    `--sysroot=${written} (from ${origin}) lets the compiler run the project's own tools, since it holds ${place}.`,
    'Run "ce-kit trust" in the project if you trust it.',
  );
}
