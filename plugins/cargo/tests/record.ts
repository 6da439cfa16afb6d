import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { isFile, keyOf, statOf } from '../../../src/util/signature.ts';
import { loadState, saveState } from '../../../src/util/store.ts';
import type { Plan } from './suites.ts';

/** What the last build of a project's tests found, kept outside the checkout so that queries need no cargo. */
export interface TestRecord {
  plan: Plan;
  /** When that build began, in epoch milliseconds. */
  builtAt: number;
  /** The tests that failed in the last run. */
  failed?: string[];
}

export interface RecordStore {
  load(): TestRecord | undefined;
  save(record: TestRecord): void;
}

export function recordStore(ctx: Context<unknown>, sourceDir: string, profile = 'dev'): RecordStore {
  const path = join(ctx.stateDir(), `tests-1-${keyOf([sourceDir, profile])}.json`);
  return {
    load() {
      const record = loadState<TestRecord>(path);
      return Array.isArray(record?.plan?.suites) ? record : undefined;
    },
    save: (record) => saveState(path, record),
  };
}

function entriesIn(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function changedIn(folder: string, since: number): string | undefined {
  // Cargo marks its target folders so.
  if (isFile(join(folder, 'CACHEDIR.TAG'))) return undefined;
  for (const entry of entriesIn(folder).filter(({ name }) => !name.startsWith('.'))) {
    const path = join(folder, entry.name);
    const isNewer = /\.(rs|toml)$/.test(entry.name) && (statOf(path)?.mtimeMs ?? 0) > since;
    const found = entry.isDirectory() ? changedIn(path, since) : isNewer ? path : undefined;
    if (found) return found;
  }
  return undefined;
}

/** A source or a manifest that was written after the tests were built. */
export const changedSince = ({ plan, builtAt }: TestRecord): string | undefined => changedIn(plan.root, builtAt);
