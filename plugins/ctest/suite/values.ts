import type { Argument } from './script.ts';

export type Variables = Map<string, string>;

/** Thrown for what ctest would run and this evaluator does not. The message follows "cannot evaluate". */
export class Unsupported extends Error {}

const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', ';': '\\;', '\n': '' };
const MAX_LENGTH = 16 * 1024 ** 2;

/** A CMake list's items. A `;` inside square brackets or after a backslash divides nothing. */
export function splitList(list: string | undefined): string[] {
  if (!list) return [];
  if (!list.includes(';')) return [list];
  if (!/[[\]\\]/.test(list)) return list.split(';').filter(Boolean);
  const items: string[] = [];
  let start = 0;
  let depth = 0;
  for (let at = 0; at < list.length; at++) {
    const character = list[at];
    if (character === '\\' && list[at + 1] === ';') at++;
    else if (character === '[') depth++;
    else if (character === ']') depth--;
    else if (character === ';' && depth === 0) {
      items.push(list.slice(start, at));
      start = at + 1;
    }
  }
  return [...items, list.slice(start)].filter(Boolean).map((item) => item.replaceAll('\\;', ';'));
}

/** Resolves escapes and `${variables}`, the inner ones first. */
export function expand(text: string, variables: Variables): string {
  if (!/[\\$]/.test(text)) return text;
  const outer: string[] = [];
  let current = '';
  for (const [token] of text.matchAll(/\\.|\$(?:ENV)?\{|\}|[^\\$}]+|./gs)) {
    if (token === '$ENV{') throw new Unsupported('a variable of the environment');
    if (token === '${') {
      outer.push(current);
      current = '';
    } else if (token === '}' && outer.length > 0) current = outer.pop() + (variables.get(current) ?? '');
    else current += token[0] === '\\' ? (ESCAPES[token.slice(1)] ?? token.slice(1)) : token;
    if (current.length > MAX_LENGTH) throw new Unsupported('a value of over 16 MB');
  }
  if (outer.length > 0) throw new Unsupported('a variable reference that is not closed');
  return current;
}

export function wordsOf(args: Argument[], variables: Variables): string[] {
  const words: string[] = [];
  for (const argument of args) {
    if (typeof argument === 'string') words.push(argument);
    else if (argument.quoted) words.push(expand(argument.text, variables));
    else for (const item of splitList(expand(argument.text, variables))) words.push(item);
  }
  return words;
}

const MAX_RANGE = 1_000_000;

/** What a `foreach` goes over, given the words after its variable. */
export function loopItems(words: string[], variables: Variables): string[] {
  const [form, ...rest] = words;
  if (form === 'RANGE') {
    const [start = 0, stop = 0, step = 1] = (rest.length === 1 ? ['0', ...rest] : rest).map(Number);
    const length = Math.floor((stop - start) / step) + 1;
    if (!(length > 0 && length <= MAX_RANGE)) throw new Unsupported('this range');
    return Array.from({ length }, (_, index) => String(start + index * step));
  }
  if (form !== 'IN') return words;
  if (rest[0] !== 'LISTS' && rest[0] !== 'ITEMS') throw new Unsupported('this foreach()');
  const itemsAt = rest.includes('ITEMS') ? rest.indexOf('ITEMS') : rest.length;
  return [...rest.slice(1, itemsAt).flatMap((name) => splitList(variables.get(name))), ...rest.slice(itemsAt + 1)];
}

export const isOn = (value: string | undefined): boolean => /^(1|on|yes|true|y)$/i.test(value ?? '');
