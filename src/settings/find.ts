import { accessSync, constants } from 'node:fs';
import { devNull } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf, toolFailure } from '../plugin/failure.ts';
import { upwardFrom } from '../util/paths.ts';
import { isFile, statOf } from '../util/signature.ts';
import type { Config } from './schema.ts';

const PROJECT_NAMES = ['.ce-kitrc', '.ce-kitrc.json', '.ce-kitrc.yaml', '.ce-kitrc.yml', 'package.json'];
const USER_NAMES = ['config.yaml', 'config.yml', 'config.json', 'config'];
const MAX_CONFIG_BYTES = 1024 ** 2;

export interface ConfigFile {
  path: string;
  /** Of the very bytes that were parsed. */
  sha256: string;
  config: Config;
}

/** cosmiconfig would read a file of any size, wait on a pipe, and pass over one that it may not read. */
function requireReadable(path: string): void {
  try {
    accessSync(path, constants.R_OK);
    if (!isFile(path)) throw new Error(`${path} is not a regular file`);
  } catch (error) {
    throw toolFailure(
      'NOT_FOUND',
      `Cannot read the config file: ${messageOf(error)}`,
      'Check the path and its permissions.',
    );
  }
  if ((statOf(path)?.size ?? 0) > MAX_CONFIG_BYTES)
    throw toolFailure('INVALID_INPUT', `The config file ${path} is over 1 MB.`, 'Check that it is the file you meant.');
}

/** cosmiconfig and the parsers are loaded only for a folder that has a file for them. */
async function searchIn(folder: string, names: string[]): Promise<ConfigFile | undefined> {
  const [path] = names.map((name) => join(folder, name)).filter(isFile);
  if (!path) return undefined;
  // A huge package.json is the business of whichever project it belongs to.
  if (basename(path) !== 'package.json') requireReadable(path);
  else if ((statOf(path)?.size ?? 0) > MAX_CONFIG_BYTES) return undefined;
  return (await import('./explorer.ts')).search(folder, [basename(path)]);
}

export async function findProjectConfig(cwd: string): Promise<ConfigFile | undefined> {
  for (const folder of upwardFrom(cwd)) {
    const found = await searchIn(folder, PROJECT_NAMES);
    if (found) return found;
  }
  return undefined;
}

export const findUserConfig = (folder: string): Promise<ConfigFile | undefined> => searchIn(folder, USER_NAMES);

/** For a file that the user names, which may also be a pipe or /dev/null. */
export async function readConfig(path: string): Promise<ConfigFile> {
  const stats = statOf(path);
  if (stats?.isFIFO() || stats?.isSocket() || path === devNull) return (await import('./explorer.ts')).loadStream(path);
  requireReadable(path);
  return (await import('./explorer.ts')).load(path);
}
