import type { Context } from 'ce-kit/plugin';
import type { ReadyAnalyzer, Unit } from 'ce-kit/toolchain';
import { runStep } from './analyzers/plan.ts';
import { type KeptFinding, keepFinding, type Naming, withoutPrefixes } from './findings/finding.ts';
import { openSources } from './findings/source-text.ts';
import { placeMapper } from './lines/renumbered.ts';

/** What one analyzer made of one unit. */
export interface Result {
  findings: KeptFinding[];
  incomplete?: string;
  limitations: string[];
}

export async function analyzeUnit(
  ctx: Context<unknown>,
  analyzer: string,
  ready: ReadyAnalyzer,
  unit: Unit,
  naming: Naming,
): Promise<Result & { output?: string }> {
  const { findings: raw, incomplete, limitations = [], output } = await runStep(ctx, ready, unit);
  const sources = openSources();
  const compiledAt = raw.every(({ file }) => naming.owns(file)) ? undefined : placeMapper(unit);
  const findings = raw
    .map((finding) => (naming.owns(finding.file) ? finding : { ...finding, ...compiledAt?.(finding) }))
    .flatMap((finding) => keepFinding(finding, analyzer, naming, sources) ?? []);
  const leftOut =
    findings.length < raw.length ? ['Findings that lie wholly in generated or outside files are left out.'] : [];
  return {
    findings,
    incomplete: incomplete && withoutPrefixes(incomplete, naming),
    limitations: [...limitations, ...leftOut],
    output,
  };
}
