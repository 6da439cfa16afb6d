import { type Dirent, lstatSync, readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { toolFailure } from '../plugin/failure.ts';
import { isInside, realPathOf, upwardFrom } from '../util/paths.ts';
import { statOf } from '../util/signature.ts';
import { removeQuietly } from '../util/store.ts';
import { isSystemPath } from './runners/layout.ts';
import type { Command } from './runners/runner.ts';

/** File times come from a coarser clock. */
const CLOCK_SLACK_MS = 20;

const writableOf = ({ confine, walled }: Command): string[] => (confine ?? walled)?.writable ?? [];

function listingOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Where a link leads, or where a write through it would land. */
function destinationOf(link: string): string {
  if (statOf(link)) return realPathOf(link);
  const target = resolve(link, '..', readlinkSync(link));
  const existing = [...upwardFrom(target)].find(statOf) ?? '/';
  return join(realPathOf(existing), target.slice(existing.length));
}

/** The empty file shows a reader that something stood here, and may have swallowed what was written. */
function empty(path: string): void {
  removeQuietly(path);
  try {
    writeFileSync(path, '', { flag: 'wx' });
  } catch {}
}

/** An earlier program could have put a link in place of a scratch folder, to be given what it leads to. */
export function checkScratch(command: Command, scratchRoot: string): void {
  const moved = writableOf(command).find(
    (path) => isInside(path, scratchRoot) && !isInside(realPathOf(path), scratchRoot),
  );
  if (moved)
    throw toolFailure(
      'REFUSED',
      `A program replaced the scratch folder ${moved} with a link.`,
      'Do not trust that program.',
    );
}

/**
 * Tools read what a sandboxed process wrote in scratch space. So its pipes go, on which they would hang, and its links to
 * what it could not see itself. A walled tool sees everything, and keeps only links within its own folders.
 */
export function sweepScratch(command: Command, scratchRoot: string, startedAt: number): void {
  const writable = writableOf(command);
  const seen = [...writable, ...(command.confine?.readable ?? [])];
  const isHarmless = (link: string) => {
    try {
      if (lstatSync(link).ctimeMs < startedAt - CLOCK_SLACK_MS) return true;
      const target = destinationOf(link);
      return (command.confine && isSystemPath(target)) || seen.some((path) => isInside(target, realPathOf(path)));
    } catch {
      return false;
    }
  };
  const folders = writable.filter(
    (path) => isInside(path, scratchRoot) && lstatSync(path, { throwIfNoEntry: false })?.isDirectory(),
  );
  for (const folder of folders) {
    for (const entry of listingOf(folder)) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else if (!entry.isFile() && !(entry.isSymbolicLink() && isHarmless(path))) empty(path);
    }
  }
}
