import { join } from 'node:path';
import { isFailure } from '../plugin/failure.ts';
import type { EvidenceRecord } from '../plugin/record.ts';
import { statOf } from '../util/signature.ts';
import { entriesOf, removeQuietly } from '../util/store.ts';
import { importedFolder } from './bundle-format.ts';
import type { DiskLedger } from './ledger.ts';

/** A draft this old belongs to a writer that died. */
const ABANDONED_MS = 60 * 60 * 1000;
/** These hold what a person wrote down, which no rerun brings back. */
const NOTES = ['record_unknown', 'update_unknown'];

export interface Cleaning {
  /** Records stored before this moment may go. */
  before: number;
  /** Notes may go too. */
  everything: boolean;
  dryRun: boolean;
}

const storedAtOf = ({ imported, createdAt }: EvidenceRecord): number => Date.parse(imported?.at ?? createdAt);

function readable(ledger: DiskLedger, id: string): { record?: EvidenceRecord; isDamaged?: boolean } {
  try {
    return { record: ledger.get(id) };
  } catch (error) {
    return { isDamaged: isFailure(error, 'TOOL_FAILED') };
  }
}

/** Deletes old records, but for those that a remaining record cites. */
export async function cleanLedger(
  ledger: DiskLedger,
  { before, everything, dryRun }: Cleaning,
): Promise<{ removed: number; kept: number; spared: number }> {
  const ids = ledger.allIds();
  const cites = new Map<string, string[]>();
  const bundles = new Map<string, string | undefined>();
  const doomed = new Set<string>();
  for (const id of ids) {
    const { record, isDamaged } = readable(ledger, id);
    bundles.set(id, record?.imported?.bundle);
    cites.set(id, record?.derivedFrom ?? []);
    // A damaged one is as old as its folder. One from a newer release has an age that cannot be read, and stays.
    const storedAt = isDamaged ? statOf(ledger.folderOf(id))?.mtimeMs : record && storedAtOf(record);
    const isNote = NOTES.some((operation) => id.startsWith(`ev_${operation}_`));
    if (everything || ((storedAt ?? before) < before && !isNote)) doomed.add(id);
  }
  const old = doomed.size;
  const staying = ids.filter((id) => !doomed.has(id));
  for (const id of staying) for (const cited of cites.get(id) ?? []) if (doomed.delete(cited)) staying.push(cited);

  if (!dryRun) {
    await ledger.remove(doomed);
    removeUnusedSources(
      ledger,
      staying.map((id) => bundles.get(id)),
    );
    removeOlder(ledger.incoming, Date.now() - ABANDONED_MS);
    removeOlder(join(ledger.folder, 'jobs'), before);
  }
  return { removed: doomed.size, kept: staying.length, spared: old - doomed.size };
}

function removeUnusedSources(ledger: DiskLedger, bundlesInUse: (string | undefined)[]): void {
  const inUse = new Set(bundlesInUse);
  const unused = entriesOf(importedFolder(ledger.folder, '')).filter((bundle) => !inUse.has(bundle));
  for (const bundle of unused) removeQuietly(importedFolder(ledger.folder, bundle));
}

function removeOlder(folder: string, before: number): void {
  for (const path of entriesOf(folder).map((name) => join(folder, name))) {
    if ((statOf(path)?.mtimeMs ?? 0) < before) removeQuietly(path);
  }
}
