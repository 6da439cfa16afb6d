import type { Ledger } from '../plugin/context.ts';
import { isFailure } from '../plugin/failure.ts';
import type { EvidenceRecord } from '../plugin/record.ts';

/** Nothing for one that a crash or a full disk has left without its text or one of its views. */
function wholeRecord(ledger: Ledger, id: string): EvidenceRecord | undefined {
  if (!ledger.has(id)) return ledger.get(id);
  try {
    const record = ledger.get(id);
    for (const { name } of record.views) ledger.viewPath(id, name);
    return record;
  } catch (error) {
    if (!isFailure(error, 'TOOL_FAILED', 'NOT_FOUND')) throw error;
    return undefined;
  }
}

export function withAncestors(
  ledger: Ledger,
  evidenceIds: string[],
): { records: EvidenceRecord[]; missing: string[]; damaged: string[] } {
  const records: EvidenceRecord[] = [];
  const missing: string[] = [];
  const damaged: string[] = [];
  const seen = new Set<string>();
  const visit = (id: string, isCited: boolean) => {
    if (seen.has(id)) return;
    seen.add(id);
    if (isCited && !ledger.has(id)) {
      missing.push(id);
      return;
    }
    const record = wholeRecord(ledger, id);
    if (!record) return void damaged.push(id);
    for (const cited of record.derivedFrom) visit(cited, true);
    records.push(record);
  };
  for (const id of evidenceIds) visit(id, false);
  return { records, missing, damaged };
}
