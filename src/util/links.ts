import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { realPathOf } from './paths.ts';
import { type Signatures, signatureFrom, statOf } from './signature.ts';

/** As `resolve`, but each `..` is left for the system, which takes it after following links. */
export const pathFrom = (folder: string, path: string): string => (isAbsolute(path) ? path : folder + sep + path);

/** The links that these absolute paths lead through, each by its place in a real folder. */
export function linksOn(paths: Iterable<string>): string[] {
  const links = new Set<string>();
  const pending = new Set(paths);
  for (const path of pending) {
    pending.add(dirname(path));
    try {
      if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) continue;
      const place = join(realPathOf(dirname(path)), basename(path));
      links.add(place);
      pending.add(pathFrom(dirname(place), readlinkSync(place).replace(/(?<=.)\/+$/, '')));
    } catch {}
  }
  return [...links];
}

/** Nothing, if a path or a link on the way changed so near `since` that what was read may have been its older content. */
export function settledSignatures(paths: string[], since: number): Signatures | undefined {
  // File times lag the clock by up to a kernel tick, or by two seconds where they are whole seconds.
  const isFresh = (stats?: Stats) => stats && stats.ctimeMs >= since - (stats.ctimeMs % 1000 === 0 ? 2000 : 10);
  const all = paths.map((path) => [path, statOf(path)] as const);
  if (all.some(([, stats]) => isFresh(stats))) return undefined;
  if (linksOn(paths).some((link) => isFresh(lstatSync(link, { throwIfNoEntry: false })))) return undefined;
  return Object.fromEntries(all.map(([path, stats]) => [path, signatureFrom(stats)]));
}
