import { type Answer, type Context, pageFields, pageOf, z } from 'ce-kit/plugin';
import { TIERS, type Tier } from 'ce-kit/toolchain';
import { counted } from '../../src/util/wording.ts';
import { type StepReport, stepSchema } from './analyzers/plan.ts';
import { groupBy } from './findings/finding.ts';
import { type Reported, reportedSchema, severityOf } from './findings/merge.ts';

export const FINDINGS_VIEW = 'findings.json';
const DETAILED = 5;
const NOTES_IN_DETAIL = 8;

export const lineSchema = reportedSchema.pick({
  fingerprint: true,
  tier: true,
  check: true,
  kind: true,
  file: true,
  line: true,
  column: true,
  message: true,
});
export const gapSchema = z.object({ file: z.string(), analyzer: z.string().optional(), reason: z.string() });
export type Gap = z.output<typeof gapSchema>;

export const reportSchema = z.object({
  clean: z.boolean().nullable().describe('Null when nothing was found but not everything was checked'),
  ...pageFields,
  tiers: z.record(z.enum(TIERS), z.int()),
  index: z.array(lineSchema),
  details: z.array(reportedSchema),
  plan: z.array(stepSchema),
  unparsed: z.array(gapSchema).describe('Files that an analyzer did not see whole'),
});
export type Report = z.output<typeof reportSchema>;

export const lineOf = (finding: Reported): z.output<typeof lineSchema> => lineSchema.parse(finding);

/** The most dangerous few. Within a tier, each file has its turn before any has a second. */
function detailsOf(findings: Reported[]): Reported[] {
  const worthIt = findings.filter(({ tier }) => tier !== 'style');
  return [...groupBy(worthIt, ({ tier, file }) => `${tier} ${file}`).values()]
    .flatMap((same) => same.map((finding, turn) => ({ finding, turn })))
    .sort((a, b) => severityOf(a.finding) - severityOf(b.finding) || a.turn - b.turn)
    .slice(0, DETAILED)
    .map(({ finding }) => ({ ...finding, notes: finding.notes?.slice(-NOTES_IN_DETAIL) }));
}

export interface CheckedSources {
  findings: Reported[];
  plan: StepReport[];
  unparsed: Gap[];
}

interface Asked {
  analyzers?: string[];
  limit: number;
  offset: number;
}

const namesOf = (steps: StepReport[]): string => [...new Set(steps.map(({ analyzer }) => analyzer))].join(', ');

/** Status, and the words that say what the answer lacks. */
function standingOf(
  { plan, unparsed }: CheckedSources,
  chosen: boolean,
): Pick<Answer, 'status' | 'error'> & { caveats: string[] } {
  const inState = (wanted: StepReport['state']) => plan.filter(({ state }) => state === wanted);
  const [ran, unavailable, failed] = [inState('ran'), inState('unavailable'), inState('failed')];
  const files = [...new Set(unparsed.map(({ file }) => file))];
  const caveats = [
    files.length > 0 &&
      `${files.length === 1 ? files[0] : counted(files.length, 'file')} could not be analysed in full`,
    failed.length > 0 && `${namesOf(failed)} could not start`,
    unavailable.length > 0 && `${namesOf(unavailable)} unavailable`,
  ].filter((caveat) => caveat !== false);
  if (plan.length > 0 && ran.length === 0 && failed.length === 0) {
    const { reason = '', fix = 'Choose another analyzer.' } =
      unavailable[0] ?? plan.find(({ reason }) => reason !== 'not chosen') ?? {};
    return { status: 'unavailable', error: { code: 'UNAVAILABLE', message: reason, fix }, caveats };
  }
  const isPartial = files.length > 0 || failed.length > 0 || (chosen && unavailable.length > 0);
  return { status: isPartial ? 'inconclusive' : 'ok', caveats };
}

function tiersOf(findings: Reported[]): Record<Tier, number> {
  const count = (wanted: Tier) => findings.filter(({ tier }) => tier === wanted).length;
  return Object.fromEntries(TIERS.map((tier) => [tier, count(tier)])) as Record<Tier, number>;
}

function witnessHints(ctx: Context<unknown>, details: Reported[]): string[] {
  const witnesses = [...new Set(details.flatMap(({ witness }) => witness ?? []))];
  if (witnesses.length === 0) return [];
  const how = ctx.isListed('sanitize')
    ? `sanitize, with ${witnesses.join(', ')},`
    : `-fsanitize=${witnesses.join(' or ')}`;
  return [`No finding was seen to happen; ${how} could witness some on an input that reaches them.`];
}

/** The answer that all three tools share. `noun` and `scope` word the summary: "2 new findings" "in 3 files". */
export function answerFor(
  ctx: Context<unknown>,
  outcome: CheckedSources,
  asked: Asked,
  { noun, scope, remarks = [] }: { noun: string; scope: string; remarks?: string[] },
): Answer<Report> & { result: Report; limitations: string[]; unknowns: string[] } {
  const { findings, plan, unparsed } = outcome;
  const { caveats, ...standing } = standingOf(outcome, Boolean(asked.analyzers?.length));
  const { items, ...page } = pageOf(findings, asked);
  const tiers = tiersOf(findings);
  const details = detailsOf(findings);
  if (findings.length > 0) ctx.saveView(FINDINGS_VIEW, JSON.stringify(findings, null, 1));

  const split = TIERS.filter((tier) => tiers[tier] > 0).map((tier) => `${tiers[tier]} ${tier}`);
  const nothing = standing.status === 'ok' ? `No ${noun}s` : `No ${noun}s so far`;
  const headline = findings.length > 0 ? `${counted(findings.length, noun)} (${split.join(', ')})` : nothing;
  return {
    ...standing,
    summary: standing.error
      ? `No analyzer could run: ${standing.error.message.replace(/\.$/, '')}.`
      : `${[`${headline} ${scope}`, ...remarks, ...caveats].join('; ')}.`,
    result: {
      clean: findings.length > 0 ? false : standing.status === 'ok' || null,
      ...{ ...page, tiers, index: items.map(lineOf), details, plan, unparsed },
    },
    unknowns: witnessHints(ctx, details),
    limitations:
      findings.length === 0 && plan.length > 0
        ? ['Static checks miss faults that depend on input or timing, or that span files.']
        : [],
  };
}
