import type { Ledger } from '../plugin/context.ts';
import type { EvidenceRecord } from '../plugin/record.ts';

export function withAncestors(ledger: Ledger, evidenceIds: string[]): { records: EvidenceRecord[]; missing: string[] } {
  const records: EvidenceRecord[] = [];
  const missing: string[] = [];
  const seen = new Set<string>();
  const visit = (id: string, isCited: boolean) => {
    if (seen.has(id)) return;
    seen.add(id);
    if (isCited && !ledger.has(id)) {
      missing.push(id);
      return;
    }
    const record = ledger.get(id);
    for (const cited of record.derivedFrom) visit(cited, true);
    records.push(record);
  };
  for (const id of evidenceIds) visit(id, false);
  return { records, missing };
}
