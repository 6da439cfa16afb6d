import { basename, dirname, join } from 'node:path';
import { addTo } from './collections.ts';
import { realPathOf } from './paths.ts';

/** With links followed as far as the path exists, since a build names many files before it makes them. */
export function canonicalPath(path: string): string {
  const real = realPathOf(path);
  return real !== path || dirname(path) === path ? real : join(canonicalPath(dirname(path)), basename(path));
}

/** CMake records paths as they were typed, links and all. */
export const isSamePath = (a: string, b: string): boolean => a === b || canonicalPath(a) === canonicalPath(b);

/** Finds items by path, under any spelling, and follows links only for those with the right file name. */
export class PathIndex<Item> {
  readonly #byName = new Map<string, { path: string; item: Item }[]>();

  add(path: string, item: Item): void {
    addTo(this.#byName, basename(path), { path, item });
  }

  get(wanted: string): Item[] {
    const real = canonicalPath(wanted);
    const named = [...new Set([basename(wanted), basename(real)])].flatMap((name) => this.#byName.get(name) ?? []);
    const exact = named.filter(({ path }) => path === wanted || path === real);
    const found = exact.length > 0 ? exact : named.filter(({ path }) => canonicalPath(path) === real);
    return found.map(({ item }) => item);
  }
}
