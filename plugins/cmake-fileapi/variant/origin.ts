import { dirname } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import type { Project } from 'ce-kit/toolchain';
import { buildFactsOf, type Cache, readCache } from '../model/cache.ts';

/** The project as its owner configures it. Nothing is ever written in either folder. */
export interface Origin {
  sourceDir: string;
  buildDir?: string;
  /** Empty without a build folder. */
  cache: Cache;
  buildType: string;
}

export function originOf(
  ctx: Context<unknown>,
  { sourceDir, buildDir }: Project,
  configuration: string | undefined,
  optimised = false,
): Origin {
  if (buildDir) {
    const { buildType, configurations } = buildFactsOf(buildDir);
    return {
      sourceDir,
      buildDir,
      cache: readCache(buildDir),
      buildType: configuration ?? buildType ?? configurations[0] ?? '',
    };
  }
  const buildType = configuration ?? (optimised ? 'Release' : 'Debug');
  ctx.noteLimitation(
    `No build folder of ${sourceDir} was found, so CMake's defaults and ${buildType} were used. Give buildDir for your own options.`,
  );
  return { sourceDir, cache: new Map(), buildType };
}

/** The folders outside the system's that the project was told of, where its tests may find libraries and data. */
export function foldersNamedBy({ cache, sourceDir, buildDir }: Origin): string[] {
  const paths = [...cache.values()].flatMap(({ name, type, value }) => {
    if (type === 'FILEPATH' && /\.(so[.\d]*|dylib)$/.test(value)) return [dirname(value)];
    if (name === 'CMAKE_PREFIX_PATH') return value.split(';');
    // A package's configuration lies in PREFIX/lib/cmake/NAME, under its libraries.
    return type === 'PATH' ? (/^(.*\/lib\w*)\/cmake\//.exec(value)?.slice(1) ?? []) : [];
  });
  return [sourceDir, ...(buildDir ? [buildDir] : []), ...paths.filter((path) => path.startsWith('/'))];
}
