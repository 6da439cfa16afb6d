import { basename } from 'node:path';
import { load, type YAMLException } from 'js-yaml';
import { z } from 'zod';
import { messageOf, toolFailure } from '../plugin/failure.ts';
import { didYouMean } from '../plugin/suggest.ts';
import { isObject, parseJson } from '../util/text.ts';
import { requireBounded } from '../util/yaml.ts';
import { type Config, configSchema } from './schema.ts';

function parseData(text: string, path: string): unknown {
  if (path.endsWith('.json')) return parseJson(text.trim() || '{}', path);
  try {
    if (/^\s*(\{|\/\/|\/\*)/.test(text)) return parseJson(text, path);
  } catch (error) {
    // YAML's flow style also starts with a brace, but not with a quoted key or a comment.
    if (!/^\s*\{\s*\w/.test(text)) throw error;
  }
  try {
    return load(text);
  } catch (error) {
    const { reason, mark } = error as YAMLException;
    throw toolFailure(
      'INVALID_INPUT',
      `${path} is not valid YAML: ${reason} at line ${(mark?.line ?? 0) + 1}.`,
      'Correct that line.',
    );
  }
}

function keysAt(path: PropertyKey[]): string[] {
  const section = path.length === 0 ? configSchema : configSchema.shape[path[0] as keyof Config].unwrap();
  return section instanceof z.ZodObject ? Object.keys(section.shape) : [];
}

/** Reads data only: no loader here can run code from the repository. */
export function parseConfig(text: string, path: string): Config {
  const whole = parseData(text, path) ?? {};
  try {
    requireBounded(whole);
  } catch (error) {
    throw toolFailure('INVALID_INPUT', `${path} is refused: ${messageOf(error)}.`, 'Write it out more plainly.');
  }
  const data = basename(path) === 'package.json' && isObject(whole) ? whole['ce-kit'] : whole;
  // In YAML a key with nothing under it is null, as when its entries are commented out.
  const filled = isObject(data) ? Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null)) : data;
  const { data: config, error } = configSchema.safeParse(filled);
  if (config) return config;

  const issue = error.issues[0] as z.core.$ZodIssue;
  if (issue.code === 'unrecognized_keys') {
    const key = issue.keys[0] as string;
    if (key === '$import')
      throw toolFailure(
        'REFUSED',
        `${path} uses $import, but trust covers one file only.`,
        'Put the settings in this file.',
      );
    const known = keysAt(issue.path);
    const message = `${path} has an unknown key "${[...issue.path, key].join('.')}".`;
    throw toolFailure('INVALID_INPUT', message, `${didYouMean(key, known)}The keys are: ${known.join(', ')}.`);
  }
  const meaning = configSchema.shape[issue.path[0] as keyof Config]?.description;
  const message = `${path}: ${issue.path.join('.') || 'the top level'} is wrong. ${issue.message}.`;
  throw toolFailure('INVALID_INPUT', message, meaning ? `It takes: ${meaning}.` : 'See docs/configuration.md.');
}
