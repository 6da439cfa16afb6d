import { type Answer, type Claim, type Context, type Ground, pageFields, pageOf, z } from 'ce-kit/plugin';
import { TIERS, type Tier } from 'ce-kit/toolchain';
import { counted } from '../../src/util/wording.ts';
import { type StepReport, stepSchema } from './analyzers/plan.ts';
import { groupBy } from './findings/finding.ts';
import { type Reported, reportedSchema, severityOf } from './findings/merge.ts';

export const FINDINGS_VIEW = 'findings.json';
const DETAILED = 5;
const NOTES_IN_DETAIL = 8;
const REASON_LENGTH = 200;
const GAPS_NAMED = 8;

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

/** What a tool knows to hold, or to be lacking, beyond what the analyzers' own reports show. */
export type Evidence = Partial<Record<Ground, Claim[Ground]>>;

/** What the analyzers' own reports show: as evidence, as a few words for a list of findings, or as an error. */
function standingOf({ plan, unparsed }: CheckedSources, chosen: boolean) {
  const inState = (wanted: StepReport['state']) => plan.filter(({ state }) => state === wanted);
  const [ran, unavailable, failed] = [inState('ran'), inState('unavailable'), inState('failed')];
  const files = [...new Set(unparsed.map(({ file }) => file))];
  const notWhole = `${files.length === 1 ? files[0] : counted(files.length, 'file')} could not be analysed in full`;
  const caveats = [
    files.length > 0 && notWhole,
    failed.length > 0 && `${namesOf(failed)} could not start`,
    unavailable.length > 0 && `${namesOf(unavailable)} unavailable`,
  ].filter((caveat) => caveat !== false);
  const lost = [...failed, ...(chosen ? unavailable : [])];
  const reach = [
    unparsed[0] && { lacks: `${notWhole}: ${unparsed[0].reason.slice(0, REASON_LENGTH)}` },
    ran.length > 0 && { holds: 'each analyzer went through each source to its end' },
  ];
  const channel = [
    ...lost.map(({ analyzer, reason, fix }) => ({ lacks: `${analyzer} did not run: ${reason}`, fix })),
    ran.length > 0 && { holds: `${namesOf(ran)} reported a planted bug and passed its repaired twin` },
  ];
  const { reason: message = '', fix = 'Choose another analyzer.' } =
    unavailable[0] ?? plan.find(({ reason }) => reason !== 'not chosen') ?? {};
  const isIdle = plan.length > 0 && ran.length === 0 && failed.length === 0;
  const error: Answer['error'] = isIdle ? { code: 'UNAVAILABLE', message, fix } : undefined;
  return { reach, channel, caveats, error, isPartial: files.length > 0 || lost.length > 0 };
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

export interface Verdict {
  /** With `scope`, it words the summary: "2 new findings" "in 3 files". */
  noun: string;
  scope: string;
  remarks?: string[];
  /** A finding is bad enough to fail the call. */
  problem: boolean;
  evidence: Evidence;
}

/** The answer that all three tools share. `isWhole` when nothing stood in the way of an all-clear but findings. */
export function answerFor(
  ctx: Context<unknown>,
  outcome: CheckedSources,
  asked: Asked,
  { noun, scope, remarks = [], problem, evidence }: Verdict,
): { answer: Answer<Report> & { result: Report; limitations: string[] }; isWhole: boolean } {
  const { findings, plan, unparsed } = outcome;
  const { reach, channel, caveats, error, isPartial } = standingOf(outcome, Boolean(asked.analyzers?.length));
  const { items, ...page } = pageOf(findings, asked);
  const tiers = tiersOf(findings);
  const details = detailsOf(findings);
  const isEmpty = findings.length === 0;
  if (!isEmpty) ctx.saveView(FINDINGS_VIEW, JSON.stringify(findings, null, 1));

  const split = TIERS.filter((tier) => tiers[tier] > 0).map((tier) => `${tiers[tier]} ${tier}`);
  const headline = isEmpty ? `No ${noun}s` : `${counted(findings.length, noun)} (${split.join(', ')})`;
  const sentence = (start: string, more: string[]) => `${[`${start} ${scope}`, ...remarks, ...more].join('; ')}.`;
  const { earned, gaps, answer } = ctx.allClear({
    summary: sentence(headline, caveats),
    subject: evidence.subject ?? [],
    reach: [...reach, ...(evidence.reach ?? [])],
    channel: [...channel, ...(evidence.channel ?? [])],
  });
  // A finding that fails the call is certain whatever else was missed. Without one, passing is a claim too.
  const standing = (): Pick<Answer, 'summary' | 'status' | 'error' | 'observed'> => {
    if (error)
      return { status: 'unavailable', error, summary: `No analyzer could run: ${error.message.replace(/\.$/, '')}.` };
    if (earned) return isEmpty ? answer : { status: 'ok', summary: answer.summary };
    if (!problem) return { ...answer, summary: `${answer.summary} ${sentence(`${headline} so far`, [])}` };
    const more = isPartial ? caveats : [...caveats, ...gaps.slice(0, 1).map(({ lacks }) => lacks)];
    return { status: isPartial ? 'inconclusive' : 'ok', summary: sentence(headline, more) };
  };
  return {
    isWhole: earned && !error,
    answer: {
      ...standing(),
      problem,
      result: {
        clean: isEmpty ? (earned && !error) || null : false,
        ...{ ...page, tiers, index: items.map(lineOf), details, plan, unparsed },
      },
      unknowns: [...answer.unknowns.slice(0, GAPS_NAMED), ...witnessHints(ctx, details)],
      limitations:
        isEmpty && plan.length > 0
          ? ['Static checks miss faults that depend on input or timing, or that span files.']
          : [],
    },
  };
}
