import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, toolFailure } from 'ce-kit/plugin';
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { isFile } from '../../../src/util/signature.ts';
import { decodeText, isObject } from '../../../src/util/text.ts';
import { requireBounded } from '../../../src/util/yaml.ts';

export const CONFIG_NAME = '.clang-tidy';

/** The part of a .clang-tidy that is honoured. clang-tidy never reads the file itself, so nothing else has effect. */
export interface TidyConfig {
  checks: string[];
  options: Record<string, string>;
  extraArgsBefore: string[];
  extraArgs: string[];
}

/** The static analyzer's own settings can name files to write, and commands to read other sources with. */
const NAMES_A_FILE = /^clang-analyzer-.*(ctu|dir|path|file|dump|csv|config)/i;
const GLOB = /^-?\s*[\w.*+-]*$/;

const stringsOf = (value: unknown): string[] =>
  (Array.isArray(value) ? value : [value]).filter((item) => typeof item === 'string');

export const globsOf = (value: unknown): string[] =>
  stringsOf(value)
    .flatMap((text) => text.split(/[,\n]/).map((glob) => glob.trim()))
    .filter((glob) => glob && GLOB.test(glob));

function optionsOf(value: unknown): Record<string, string> {
  const pairs = Array.isArray(value)
    ? value.filter(isObject).map((option) => [option.key, option.value])
    : Object.entries(isObject(value) ? value : {});
  return Object.fromEntries(
    pairs
      .map(([key, text]) => [key, text ?? ''])
      .filter(([key, text]) => typeof key === 'string' && typeof text === 'string' && !NAMES_A_FILE.test(key)),
  );
}

/** clang-tidy itself answers a malformed file by quietly using its default checks. */
export function parseTidyConfig(text: string, origin: string): TidyConfig & { inherits: boolean } {
  const malformed = (why: string) => toolFailure('INVALID_INPUT', `${origin} is malformed: ${why}`, 'Correct it.');
  let fields: unknown;
  try {
    fields = requireBounded(load(text, { schema: FAILSAFE_SCHEMA, json: true })) ?? {};
  } catch (error) {
    throw malformed(`${messageOf(error).split('\n')[0]}.`);
  }
  if (!isObject(fields)) throw malformed('it is not a mapping of keys to values.');
  return {
    checks: globsOf(fields.Checks),
    options: optionsOf(fields.CheckOptions),
    extraArgsBefore: stringsOf(fields.ExtraArgsBefore),
    extraArgs: stringsOf(fields.ExtraArgs),
    inherits: /^(true|yes|on|y)$/i.test(stringsOf(fields.InheritParentConfig)[0] ?? ''),
  };
}

/** The settings that hold for a source, and the files that gave them, the outermost first. */
export function tidyConfigFor(source: string): { config: TidyConfig; files: string[] } {
  const layers: TidyConfig[] = [];
  const files: string[] = [];
  for (let folder = source; folder !== dirname(folder); ) {
    folder = dirname(folder);
    const path = join(folder, CONFIG_NAME);
    const text = isFile(path) ? decodeText(readFileSync(path)) : '';
    if (!text) continue;
    const layer = parseTidyConfig(text, path);
    layers.unshift(layer);
    files.unshift(path);
    if (!layer.inherits) break;
  }
  const config = {
    checks: layers.flatMap(({ checks }) => checks),
    options: Object.assign({}, ...layers.map(({ options }) => options)),
    extraArgsBefore: layers.flatMap(({ extraArgsBefore }) => extraArgsBefore),
    extraArgs: layers.flatMap(({ extraArgs }) => extraArgs),
  };
  return { config, files };
}
