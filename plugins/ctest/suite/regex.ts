import { toolFailure } from 'ce-kit/plugin';
import { guardedRegex } from '../../../src/util/patterns.ts';

const MISREAD: [pattern: RegExp, reading: string][] = [
  [/\\[A-Za-z0-9]/y, 'as a plain letter or digit; write a set such as [0-9]'],
  [/\{\d+(,\d*)?\}/y, 'as plain text; repeat the item, or write \\{ for a brace'],
  [/\[\^?\[:\w+:\]/y, 'as a set of those characters; write a set such as [a-z]'],
  [/\[\^?[^\]\\]{0,200}\\[dswDSW]/y, 'as a set with a backslash and a letter; write a set such as [0-9]'],
];

const literal = (character: string): string => (/\w/.test(character) ? character : `\\${character}`);

/** In a set a backslash is itself, and a `]` that comes first is a member. */
function readSet(pattern: string, start: number): { source: string; end: number } | undefined {
  const first = pattern[start + 1] === '^' ? start + 2 : start + 1;
  const end = pattern.indexOf(']', first + 1);
  if (end === -1) return undefined;
  return { source: `${pattern.slice(start, first)}${pattern.slice(first, end).replace(/[\\\]^[]/g, '\\$&')}]`, end };
}

/**
 * A regular expression as ctest reads it. With `argument`, which names where a user gave it, syntax that ctest would
 * silently misread is an error too.
 */
export function ctestRegex(pattern: string, argument?: string): RegExp {
  const bad = (why: string) =>
    toolFailure(
      'INVALID_INPUT',
      `${argument ?? 'The expression'} "${pattern.slice(0, 200)}" ${why}.`,
      'ctest knows only ^ $ . [set] [^set] * + ? | ( ) and a backslash before a special character.',
    );
  let source = '';
  // For each open group: whether an earlier branch can match nothing, and whether this branch must match something.
  const groups = [{ canBeEmpty: false, hasWidth: false }];
  for (let at = 0; at < pattern.length; at++) {
    for (const [syntax, reading] of argument ? MISREAD : []) {
      syntax.lastIndex = at;
      const found = syntax.exec(pattern);
      if (found) throw bad(`has ${found[0]}, which ctest reads ${reading}`);
    }
    const character = pattern[at] as string;
    let group = groups.at(-1) as (typeof groups)[number];
    let hasWidth = character !== '^' && character !== '$';
    if (character === '(') {
      if (pattern[at + 1] === '?') throw bad('has (?, and ctest has no lookahead, flags or unnumbered groups');
      groups.push({ canBeEmpty: false, hasWidth: false });
      source += '(?:';
      continue;
    }
    if (character === '|') {
      Object.assign(group, { canBeEmpty: group.canBeEmpty || !group.hasWidth, hasWidth: false });
      source += '|';
      continue;
    }
    if ('*+?'.includes(character)) throw bad(`has a ${character} with nothing to repeat`);
    if (character === ')') {
      if (groups.length === 1) throw bad('has a ) that nothing opens');
      hasWidth = group.hasWidth && !group.canBeEmpty;
      groups.pop();
      group = groups.at(-1) as typeof group;
      source += ')';
    } else if (character === '[') {
      const set = readSet(pattern, at);
      if (!set) throw bad('has a [ that is not closed');
      source += set.source;
      at = set.end;
    } else if (character === '\\') {
      if (++at === pattern.length) throw bad('ends in a backslash');
      source += literal(pattern[at] as string);
    } else source += character === '.' ? '[^]' : hasWidth ? literal(character) : `(?:${character})`;

    const repeat = /[*+?]/.test(pattern[at + 1] ?? '') ? pattern[++at] : '';
    if (repeat && repeat !== '?' && !hasWidth) throw bad(`has a ${repeat} after something that can be empty`);
    source += repeat;
    group.hasWidth ||= hasWidth && (!repeat || repeat === '+');
  }
  if (groups.length > 1) throw bad('has a ( that is not closed');
  try {
    return guardedRegex(source, '');
  } catch {
    throw bad('has a range that runs backwards, or is too large');
  }
}
