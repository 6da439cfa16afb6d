import { readFileSync } from 'node:fs';
import { basename, parse } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { type CosmiconfigResult, cosmiconfig, type Loader, type PublicExplorer } from 'cosmiconfig';
import { toolFailure } from '../plugin/failure.ts';
import { sha256 } from '../util/signature.ts';
import { decodeText, isObject, parseJson } from '../util/text.ts';
import type { ConfigFile } from './find.ts';
import { packagePath } from './package.ts';

const KEY = 'ce-kit';

const refuseCode: Loader = (path) => {
  throw toolFailure(
    'REFUSED',
    `${path} is code, and config is only ever read as data.`,
    'Write it as YAML or JSON, in .ce-kitrc.',
  );
};

function holdsOurKey(text: string, path: string): boolean {
  try {
    const manifest = parseJson(text, path);
    return isObject(manifest) && KEY in manifest;
  } catch {
    // A broken package.json is the business of whichever project it belongs to.
    return false;
  }
}

/** Reads the bytes itself, since cosmiconfig takes every file for UTF-8, and trust is tied to the hash of what was parsed. */
async function loadData(path: string): Promise<ConfigFile | Record<string, ConfigFile>> {
  const bytes = readFileSync(path);
  const text = decodeText(bytes);
  if (basename(path) === 'package.json' && !holdsOurKey(text, path)) return {};
  // cosmiconfig never sees the file's own keys, so it follows no $import.
  const file = { path, sha256: sha256(bytes), config: (await import('./parse.ts')).parseConfig(text, path) };
  return parse(path).name === 'package' ? { [KEY]: file } : file;
}

/**
 * Making an explorer reads settings for cosmiconfig itself from the working folder, and would run a clone's
 * .config/config.cjs. So it is made from a folder of ce-kit's own. Only a plugin's own tests run it in a worker.
 */
function explorerFor(searchPlaces: string[]): PublicExplorer {
  const data = Object.fromEntries(['noExt', 'default', '.json', '.yaml', '.yml'].map((ending) => [ending, loadData]));
  const code = Object.fromEntries(['.js', '.cjs', '.mjs', '.ts'].map((ending) => [ending, refuseCode]));
  const cwd = process.cwd();
  if (isMainThread) process.chdir(packagePath('config'));
  try {
    const options = { searchPlaces, searchStrategy: 'none', ignoreEmptySearchPlaces: false, cache: false } as const;
    return cosmiconfig(KEY, { ...options, loaders: { ...data, ...code } });
  } finally {
    if (isMainThread) process.chdir(cwd);
  }
}

/** No loader is called for an empty file, which still marks a project's top. */
function fileOf(result: CosmiconfigResult): ConfigFile | undefined {
  if (!result?.isEmpty) return result?.config as ConfigFile | undefined;
  const path = result.filepath;
  return basename(path) === 'package.json' ? undefined : { path, sha256: sha256(readFileSync(path)), config: {} };
}

export const search = async (folder: string, places: string[]): Promise<ConfigFile | undefined> =>
  fileOf(await explorerFor(places).search(folder));

/** cosmiconfig would read it twice, and a pipe can be read only once. */
export const loadStream = async (path: string): Promise<ConfigFile> => (await loadData(path)) as ConfigFile;

export async function load(path: string): Promise<ConfigFile> {
  const file = fileOf(await explorerFor([]).load(path));
  if (file) return file;
  throw toolFailure(
    'INVALID_INPUT',
    `${path} has no "${KEY}" key, or is not valid JSON.`,
    'Add the key, or name another file.',
  );
}
