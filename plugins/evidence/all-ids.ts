import type { Ledger } from 'ce-kit/plugin';

/** Oldest first. */
export function allIds(ledger: Ledger, query: { operation?: string; status?: 'ok' } = {}): string[] {
  return ledger.list({ ...query, limit: Number.POSITIVE_INFINITY }).evidenceIds.reverse();
}
