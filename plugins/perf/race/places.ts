import { basename, dirname } from 'node:path';
import { realPathOf } from '../../../src/util/paths.ts';
import type { Ready } from '../built.ts';
import type { Masks } from './output.ts';

const literal = (text: string): string =>
  Buffer.from(text)
    .toString('latin1')
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Any of these paths, under either spelling, where it is not the start of a longer name. */
function anyPath(paths: string[], after = ''): RegExp {
  const spellings = [...new Set(paths.flatMap((path) => [path, realPathOf(path)]))];
  const longestFirst = spellings.toSorted((a, b) => b.length - a.length);
  return new RegExp(`(?:${longestFirst.map(literal).join('|')})${after}(?![\\w-])`, 'g');
}

/** A program may print its own path, its name or the folder that it runs in. That is no difference in behaviour. */
export function placesOf(scratch: string, field: Pick<Ready, 'executable' | 'folders'>[]): Masks['places'] {
  const varying = (paths: (string | undefined)[]) => {
    const distinct = [...new Set(paths)].filter((path) => path !== undefined).filter(({ length }) => length > 1);
    return distinct.length > 1 ? distinct : [];
  };
  const executables = field.map(({ executable }) => executable);
  const groups: [string[], string][] = [
    [varying(executables), '<program>'],
    [varying(executables.map(dirname)), '<folder>'],
    [varying(field.map(({ folders }) => folders?.build)), '<build>'],
    [varying(field.map(({ folders }) => folders?.source)), '<source>'],
  ];
  // A bare name could be any word, so it counts only where programs put theirs.
  const names = varying(executables.map((path) => basename(path))).filter((name) => /^[a-z]/i.test(name));
  const name = `(?:${names.map(literal).join('|')})`;
  const named = new RegExp(`^${name}(?=: )|(?<=^[Uu]sage: )${name}(?![\\w-])`, 'gm');
  return [
    ...groups.flatMap(([paths, standIn]): Masks['places'] => (paths.length > 0 ? [[anyPath(paths), standIn]] : [])),
    [anyPath([scratch], '/[\\w-]+'), '<scratch>'],
    ...(names.length > 0 ? ([[named, '<program>']] satisfies Masks['places']) : []),
  ];
}
