import type { EvidenceRecord } from 'ce-kit/plugin';
import type { CompileResult } from './schema.ts';

const KEPT_CHARACTERS = 300;

/** Where diagnostics were folded, an MCP reply says a thing once: the compiler's own text stays in the record and a view. */
export function briefReply(reply: Record<string, unknown>, { operation, input }: EvidenceRecord) {
  if (operation !== 'compile' || input.maxStderrLines !== undefined) return undefined;
  const result = reply.result as CompileResult | undefined;
  const { stderr = '', diagnostics = [] } = result ?? {};
  if (!result || stderr.length <= KEPT_CHARACTERS || !diagnostics.some(({ folded }) => folded)) return undefined;
  const cut = {
    stderr: stderr.slice(0, stderr.lastIndexOf('\n', KEPT_CHARACTERS) + 1),
    stderrTruncated: true,
    stderrTotalLines: result.stderrTotalLines ?? stderr.trimEnd().split('\n').length,
  };
  return { ...reply, result: { ...result, ...cut } };
}
