import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { realPathOf, upwardFrom } from '../../src/util/paths.ts';
import { isFile } from '../../src/util/signature.ts';
import { isObject } from '../../src/util/text.ts';

const MANIFEST = 'Cargo.toml';

/** Every `path` in a manifest, be it of a dependency, a patch or a target. */
function pathsIn(value: unknown): string[] {
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key === 'path' && typeof inner === 'string' ? [inner] : pathsIn(inner),
  );
}

/**
 * The top of a package's workspace, and the folders of all packages that it reaches by path. They are read from the
 * manifests, since cargo itself may run only in the sandbox, which has to be told of them first.
 */
export async function crateFolders(projectDir: string): Promise<{ root: string; folders: string[] }> {
  const { parse } = await import('smol-toml');
  const manifestIn = (folder: string): Record<string, unknown> => {
    try {
      return isFile(join(folder, MANIFEST)) ? parse(readFileSync(join(folder, MANIFEST), 'utf8')) : {};
    } catch {
      // Cargo will say what is wrong with it.
      return {};
    }
  };
  const rootOf = (folder: string): string => {
    const { package: own } = manifestIn(folder);
    const named = isObject(own) && typeof own.workspace === 'string' ? [resolve(folder, own.workspace)] : undefined;
    return (named ?? [...upwardFrom(folder)]).find((above) => manifestIn(above).workspace) ?? folder;
  };
  const folders = new Set([realPathOf(projectDir)]);
  // The set grows as it is walked.
  for (const folder of folders)
    for (const other of [rootOf(folder), ...pathsIn(manifestIn(folder)).map((path) => resolve(folder, path))])
      if (isFile(join(other, MANIFEST))) folders.add(realPathOf(other));
  return { root: rootOf(realPathOf(projectDir)), folders: [...folders] };
}
