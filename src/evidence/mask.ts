import { isObject } from '../util/text.ts';

const MASK = '***';
const SECRET_NAME =
  /token(?!s|i[sz])|secret|passw|credential|(^|_)(api_?|private_?|access_?)?key($|_)|(^|_)auth(orization)?($|_)|cookie/i;
const URL_CREDENTIALS = /(:\/\/)[^\s/@"'\\]{1,256}@/g;
/** Shorter values, and numbers, would be found all over unrelated text. */
const SHORTEST_SOUGHT = 6;
/** A program's own text must stay as it is, or the record could not be replayed. */
const PROGRAM_TEXT = new Set(['source', 'stdin', 'asm', 'patch']);

/** The values in any `env` object of the input whose names look secret. */
export function secretsIn(value: unknown, key = ''): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, item]) => {
    const isSecret = key === 'env' && SECRET_NAME.test(name) && typeof item === 'string';
    return isSecret && item.length >= SHORTEST_SOUGHT && /\D/.test(item) ? [item] : secretsIn(item, name);
  });
}

export const maskText = (text: string, secrets: string[]): string =>
  secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);

/** A copy with secret variables, their values wherever else they appear, and URL credentials masked. */
export function mask<Value>(value: Value, secrets: string[], key = ''): Value {
  if (typeof value === 'string') {
    const text = maskText(value, secrets);
    return (
      PROGRAM_TEXT.has(key) || !text.includes('://') ? text : text.replace(URL_CREDENTIALS, `$1${MASK}@`)
    ) as Value;
  }
  if (Array.isArray(value)) return value.map((item) => mask(item, secrets, key)) as Value;
  if (!isObject(value) || 'toJSON' in value) return value;
  const isEnvironment = key === 'env' || key === 'environment';
  const entries = Object.entries(value).map(([name, item]) => [
    name,
    isEnvironment && SECRET_NAME.test(name) ? MASK : mask(item, secrets, name),
  ]);
  return Object.fromEntries(entries) as Value;
}
