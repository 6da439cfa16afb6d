import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import type { DiskLedger } from '../evidence/ledger.ts';
import { looksUnchanged } from '../process/recent-signatures.ts';
import { CACHE_FOLDER } from '../settings/layout.ts';
import type { Settings } from '../settings/settings.ts';
import { settledSignatures } from '../util/links.ts';
import { keyOf, type Signatures } from '../util/signature.ts';
import { inFolder, loadState } from '../util/store.ts';
import { type HookedCall, type HookTable, LAST } from './hooks.ts';

/** Set anew by every shell, and read by no compiler. */
const SHELL_STATE = new Set(['_', 'OLDPWD', 'SHLVL']);

interface Entry {
  key: string;
  evidenceId: string;
  signatures: Signatures;
}

/** Repeats an earlier record's answer while nothing that it depended on has changed. */
export function tapCache(table: HookTable, ledger: DiskLedger, settings: Settings, identities: unknown[]): void {
  const folder = join(settings.projectState, CACHE_FOLDER);
  const keys = new WeakMap<HookedCall, string>();
  let surroundings: string | undefined;
  const describeSurroundings = () => {
    const environment = Object.entries(settings.env).filter(([name]) => !SHELL_STATE.has(name));
    // The processor is what -march=native resolves against.
    return keyOf([identities, settings.host, environment.sort(), cpus()[0]?.model]);
  };
  // Each key has one place, and takes it from any older entry: the size is bounded with no bookkeeping.
  const pathOf = (key: string) =>
    join(folder, `${Number.parseInt(key.slice(0, 8), 16) % settings.limits.cacheEntries}.json`);

  table.lookup.tap({ name: 'cache', stage: LAST }, (call) => {
    if (!call.tool.cacheable) return undefined;
    surroundings ??= describeSurroundings();
    const key = keyOf([surroundings, call.info.tool, call.info.input]);
    keys.set(call, key);
    const entry = loadState<Entry>(pathOf(key));
    if (entry?.key !== key || !looksUnchanged(entry.signatures)) return undefined;
    try {
      const earlier = ledger.get(entry.evidenceId);
      call.draft.repeat(earlier, ledger);
      return earlier;
    } catch {
      return undefined;
    }
  });

  table.record.tap({ name: 'cache', stage: LAST + 1 }, (record, call, { cache }) => {
    const key = keys.get(call);
    if (!key || !cache || !call.draft.isRepeatable || record.status !== 'ok' || record.stored === false) return;
    const read = settledSignatures(cache.paths, call.draft.startedAt);
    if (!read) return;
    const signatures = { ...call.draft.watched, ...read };
    try {
      // A torn entry does not parse, which is a miss.
      inFolder(folder, () =>
        writeFileSync(pathOf(key), JSON.stringify({ key, evidenceId: record.evidenceId, signatures })),
      );
    } catch {}
  });
}
