import { constants, lstatSync, type Stats } from 'node:fs';
import { copyFile, mkdir, readlink, symlink, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { entriesOf } from './store.ts';

export interface CopyRules {
  maxEntries: number;
  maxBytes: number;
  /** `leave` lists an entry without copying it, and `skip` does neither. `names` is what a folder holds. */
  choose(name: string, stats: Stats, names: string[]): 'copy' | 'leave' | 'skip';
}

/** `name` is relative to the folder that is copied. */
export interface Entry {
  name: string;
  stats: Stats;
}

export interface CopyPlan {
  /** Each folder comes before what is in it. */
  copied: Entry[];
  leftOut: Entry[];
}

function linkStatOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** As much of a folder as fits, from the top down. Links are not followed, and pipes and sockets are passed over. */
export function planCopy(root: string, { maxEntries, maxBytes, choose }: CopyRules): CopyPlan {
  const plan: CopyPlan = { copied: [], leftOut: [] };
  const waiting = entriesOf(root);
  let bytes = 0;
  for (const [index, name] of waiting.entries()) {
    const stats = linkStatOf(join(root, name));
    if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) continue;
    const names = stats.isDirectory() ? entriesOf(join(root, name)) : [];
    const choice = choose(name, stats, names);
    if (choice === 'skip') continue;
    const size = stats.isFile() ? stats.size : 0;
    const promised = names.length === 0 ? 0 : waiting.length - index + names.length;
    const fits = plan.copied.length + promised < maxEntries && bytes + size <= maxBytes;
    if (choice === 'leave' || !fits) {
      plan.leftOut.push({ name, stats });
      continue;
    }
    plan.copied.push({ name, stats });
    bytes += size;
    for (const inner of names) waiting.push(join(name, inner));
  }
  return plan;
}

/** Files keep their mode and time. Gives the entries that could not be copied. */
export async function copyEntries(root: string, entries: Entry[], to: string): Promise<Entry[]> {
  const failed: Entry[] = [];
  const copy = async ({ name, stats }: Entry) => {
    const [source, target] = [join(root, name), join(to, name)];
    if (stats.isDirectory()) return mkdir(target);
    if (stats.isSymbolicLink()) return symlink(await readlink(source), target);
    await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    return utimes(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  };
  const attempt = (entry: Entry) => copy(entry).catch(() => failed.push(entry));
  for (const entry of entries) if (entry.stats.isDirectory()) await attempt(entry);
  await Promise.all(entries.filter(({ stats }) => !stats.isDirectory()).map(attempt));
  return failed;
}
