import { load } from 'js-yaml';

const MAX_EXPANDED_SIZE = 4 * 1024 ** 2;
const MAX_DEPTH = 64;

/** Throws if data is too large or too deep once every alias in it is written out, as it would be by any walk over it. */
export function requireBounded<Data>(data: Data): Data {
  let size = 0;
  const visit = (value: unknown, depth: number): void => {
    size += 4 + (typeof value === 'string' ? value.length : 0);
    if (size > MAX_EXPANDED_SIZE) throw new Error('its aliases expand to over 4 MB');
    if (depth > MAX_DEPTH) throw new Error(`it nests deeper than ${MAX_DEPTH} levels`);
    if (typeof value !== 'object' || value === null) return;
    for (const [key, item] of Object.entries(value)) {
      size += key.length;
      visit(item, depth + 1);
    }
  };
  visit(data, 0);
  return data;
}

export const loadYaml = (text: string): unknown => requireBounded(load(text));
