import { z } from 'ce-kit/plugin';
import { shellLine } from '../../src/util/shell-words.ts';
import { FINDING_KINDS, type Symptom } from './compare.ts';

export interface SeedFinding extends Symptom {
  seed: number;
  bytes: number;
  /** The program's files in scratch space, and the same as `evidence:ID/VIEW`. Both are empty once too many are kept. */
  paths: string[];
  views: string[];
  /** Null when a search for it found none. */
  culprit?: string | null;
}

const triageSchema = z.object({
  file: z.string(),
  extraFiles: z.array(z.string()).optional(),
  compiler: z.string(),
  options: z.string(),
  referenceCompiler: z.string().optional(),
  referenceOptions: z.string().optional(),
});

export const groupSchema = z.object({
  kind: z.enum(FINDING_KINDS),
  groupedBy: z.enum(['signature', 'culprit', 'builds']),
  signature: z.string().optional(),
  culprit: z.string().optional(),
  bisected: z.int().optional().describe('How many were bisected. The rest go wrong in the same builds'),
  builds: z.array(z.string()),
  count: z.int(),
  seeds: z.array(z.int()),
  triage: triageSchema.optional().describe('Input for triage_miscompile, with the smallest program'),
});
export type Group = z.output<typeof groupSchema>;

/** The finding as the arguments that triage, bisection and reduction all take. */
export function inputFor({ suspects: [suspect], reference }: SeedFinding, [file = '', ...extraFiles]: string[]) {
  return {
    file,
    ...(extraFiles.length > 0 && { extraFiles }),
    compiler: suspect.compiler,
    options: shellLine(suspect.flags),
    ...(reference && { referenceCompiler: reference.compiler, referenceOptions: shellLine(reference.flags) }),
  };
}

function partition(findings: SeedFinding[], keyOf: (finding: SeedFinding) => unknown): SeedFinding[][] {
  const parts = new Map<string, SeedFinding[]>();
  for (const finding of findings) {
    const key = JSON.stringify(keyOf(finding));
    if (!parts.has(key)) parts.set(key, []);
    parts.get(key)?.push(finding);
  }
  return [...parts.values()];
}

/** Findings that look the same from outside, the smallest program first. */
export const lookalikes = (findings: SeedFinding[]): SeedFinding[][] =>
  partition(
    findings.toSorted((a, b) => a.bytes - b.bytes || a.seed - b.seed),
    ({ kind, signature, suspects }) => [
      kind,
      signature ? [suspects[0].compiler, signature] : suspects.map(({ name }) => name),
    ],
  );

function groupOf(members: SeedFinding[]): Group {
  const [{ kind, signature }] = members as [SeedFinding];
  const bisected = members.filter(({ culprit }) => culprit);
  const example = [...bisected, ...members].find(({ views }) => views.length > 0);
  const culprit = bisected[0]?.culprit ?? undefined;
  return {
    kind: example?.kind ?? kind,
    groupedBy: signature ? 'signature' : culprit ? 'culprit' : 'builds',
    signature,
    culprit,
    bisected: bisected.length || undefined,
    builds: [...new Set(members.flatMap(({ suspects }) => suspects.map(({ name }) => name)))],
    count: members.length,
    seeds: members.map(({ seed }) => seed).sort((a, b) => a - b),
    triage: example && inputFor(example, example.views),
  };
}

/** A finding that was not bisected joins its lookalikes, if all of those that were have one culprit. */
export function groupsOf(findings: SeedFinding[]): Group[] {
  const alike = lookalikes(findings);
  const keys = new Map<SeedFinding, unknown>();
  for (const [index, members] of alike.entries()) {
    const culprits = new Set(members.map(({ culprit }) => culprit).filter((culprit) => culprit !== undefined));
    for (const finding of members) {
      const culprit = finding.culprit ?? (culprits.size === 1 ? [...culprits][0] : undefined);
      keys.set(finding, culprit ? [finding.suspects[0].compiler, culprit] : index);
    }
  }
  return partition(alike.flat(), (finding) => keys.get(finding))
    .map(groupOf)
    .sort((a, b) => b.count - a.count);
}
