import { z } from 'ce-kit/plugin';
import { TIERS } from 'ce-kit/toolchain';
import { keyOf } from '../../../src/util/signature.ts';
import { gistOf, groupBy, type KeptFinding } from './finding.ts';
import { rate } from './rating.ts';

/** Part of every fingerprint, so that one made another way is never taken for it. */
export const FINGERPRINT_SCHEME = 'ceKit/v1';

const place = { file: z.string(), line: z.int(), column: z.int().optional() };

export const reportedSchema = z.object({
  fingerprint: z.string(),
  tier: z.enum(TIERS),
  check: z.string(),
  kind: z.string().describe('The fault, in one name for all analyzers'),
  analyzer: z.string(),
  ...place,
  function: z.string().optional(),
  message: z.string(),
  code: z.string(),
  alsoBy: z.array(z.string()).optional().describe('Other checks that report the same fault'),
  notes: z.array(z.object({ ...place, message: z.string() })).optional(),
  edits: z.array(z.object({ ...place, endLine: z.int(), endColumn: z.int(), text: z.string() })).optional(),
  witness: z.string().optional().describe('The sanitizer that could see it happen'),
});
export type Reported = z.output<typeof reportedSchema>;

export const severityOf = ({ tier }: Pick<Reported, 'tier'>): number => TIERS.indexOf(tier);

/** The same fault, however many checks see it. Two findings of one check are two faults. */
function faultsAmong(findings: KeptFinding[]): KeptFinding[][] {
  const spots = groupBy(findings, (finding) => {
    const { kind } = rate(finding);
    // Analyzers disagree on the line where memory is lost.
    return JSON.stringify([finding.file, kind, (kind === 'leak' && finding.anchor.scope) || finding.line]);
  });
  return [...spots.values()].flatMap((spot) => {
    const byCheck = [...groupBy(spot, ({ analyzer, check }) => `${analyzer} ${check}`).values()];
    const most = Math.max(...byCheck.map(({ length }) => length));
    return Array.from({ length: most }, (_, index) => byCheck.flatMap((same) => same[index] ?? []));
  });
}

/** The most dangerous reading speaks for a fault; among equals, the one that comes with an edit or a path. */
const byWorth = (a: KeptFinding, b: KeptFinding): number =>
  severityOf(rate(a)) - severityOf(rate(b)) ||
  Number(Boolean(b.edits?.length)) - Number(Boolean(a.edits?.length)) ||
  a.analyzer.localeCompare(b.analyzer, 'en') ||
  a.check.localeCompare(b.check, 'en');

/** Fingerprints for all of a file's findings, given in order of place. Rank tells identical ones apart. */
export function fingerprintsOf(findings: KeptFinding[]): Map<KeptFinding, string> {
  const twins = groupBy(findings, (finding) => {
    const { analyzer, check, file, anchor } = finding;
    return keyOf([FINGERPRINT_SCHEME, analyzer, check, file, gistOf(finding), anchor.scope, anchor.statement]);
  });
  return new Map(
    [...twins].flatMap(([key, same]) => same.map((finding, rank) => [finding, keyOf([key, rank]).slice(0, 16)])),
  );
}

/** One entry for each fault in `findings`, the most dangerous first. `among` holds them and their neighbours. */
export function mergeFindings(findings: KeptFinding[], among: KeptFinding[] = findings): Reported[] {
  const fingerprints = fingerprintsOf(among);
  const reported = faultsAmong(findings).map((fault): Reported => {
    const [first, ...others] = fault.toSorted(byWorth) as [KeptFinding, ...KeptFinding[]];
    const { anchor, tier, ...shown } = first;
    return {
      fingerprint: fingerprints.get(first) ?? '',
      ...rate(first),
      ...shown,
      function: anchor.scope || undefined,
      alsoBy: others.length > 0 ? others.map(({ check }) => check) : undefined,
    };
  });
  return reported.sort((a, b) => severityOf(a) - severityOf(b));
}
