import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Place, Unit } from 'ce-kit/toolchain';
import { outlineOf } from './outline.ts';

/** A directive that gives the lines below it to another file, with its number and that file's name. */
export const RENAMING = /^# (?:line )?(\d+) "(.*)"/;

/** Takes a place that a `#line` of the unit's source gave to another file back to the line that was compiled. */
export function placeMapper({ file, directory }: Unit): (place: Place) => Place {
  const text = readFileSync(file, 'utf8');
  const lines = /^\s{0,40}#\s{0,40}(line|\d)/m.test(text) ? outlineOf(text).lines : [];
  const directives = lines.flatMap(({ text, last }) => {
    const [, number, name] = RENAMING.exec(text) ?? [];
    return name ? { named: resolve(directory, name), number: Number(number), next: last + 1 } : [];
  });
  return (place) => {
    const [nearest] = directives
      .filter(({ named, number }) => named === place.file && number <= place.line)
      .sort((a, b) => b.number - a.number);
    return nearest ? { ...place, file, line: nearest.next + place.line - nearest.number } : place;
  };
}
