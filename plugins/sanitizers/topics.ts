import type { Answer, Context, Ground, Warrant } from 'ce-kit/plugin';
import type { Detection, Finding } from 'ce-kit/toolchain';
import { describeCheck, describePlace, findingsOf } from './result.ts';

/** One question, and the checks that were put to it. It is answered if any of them ran to the end. */
export interface Topic {
  checks: Detection[];
  /** Its checks only raise suspicion, so a program can be clean without them. */
  optional?: boolean;
}

/** What a tool would say if nothing stood in the way, and how it knows what was checked. */
export interface Claimed {
  summary: string;
  subject: string;
}

export interface Standing {
  clean: boolean | null;
  /** Absent when `clean` is false, since each tool words its own findings. */
  answer?: Pick<Answer, 'summary' | 'status' | 'error' | 'observed' | 'unknowns'>;
}

export const checksOf = (topics: Topic[]): Detection[] => topics.flatMap(({ checks }) => checks);

export const hasProof = (topics: Topic[]): boolean =>
  checksOf(topics).some(({ findings }) => findings.some(({ proves }) => proves));

/** The checks that keep a topic open. A run that broke off counts even beside its clean twin: it went somewhere else. */
function gapsOf({ checks, optional }: Topic): Detection[] {
  const clean = checks.filter(({ outcome }) => outcome === 'clean');
  const isReplaced = ({ detector }: Detection) => clean.some((other) => other.detector !== detector);
  const isGap = (check: Detection) =>
    check.outcome === 'unavailable' ? clean.length === 0 : check.outcome === 'incomplete' && !isReplaced(check);
  return optional ? [] : checks.filter(isGap);
}

/** Reports from a run that a better detector's silence has not explained. */
function unsettled({ checks, optional }: Topic): Finding[] {
  const valgrindPassed = checks.some(({ detector, outcome }) => detector === 'valgrind' && outcome === 'clean');
  return optional || valgrindPassed ? [] : findingsOf(checks.filter(({ outcome }) => outcome === 'found'));
}

/** Checks that fail for one reason say it once. */
function lacking(gaps: Detection[], ground: Ground): Warrant[] {
  return gaps
    .filter(
      (gap, index) =>
        (gap.ground ?? 'channel') === ground && gaps.findIndex(({ reason }) => reason === gap.reason) === index,
    )
    .map((gap) => ({ lacks: `${describeCheck(gap)}: ${gap.reason}`, fix: gap.fix }));
}

/** False on proof; true only when every question was answered by a proven detector and no report is left over. */
export function standingOf(ctx: Context<unknown>, topics: Topic[], { summary, subject }: Claimed): Standing {
  if (hasProof(topics)) return { clean: false };
  const [report] = topics.flatMap(unsettled);
  if (report) {
    const undecided = `Undecided: ${report.kind} at ${describePlace(report)}. ${report.doubt}`;
    return { clean: null, answer: { summary: undecided, status: 'inconclusive' } };
  }
  const gaps = topics.flatMap(gapsOf);
  const needed = checksOf(topics.filter(({ optional }) => !optional));
  const ran = needed.filter(({ outcome }) => outcome === 'clean').map(describeCheck);
  const { earned, answer } = ctx.allClear({
    summary,
    subject: [{ holds: subject }, ...lacking(gaps, 'subject')],
    reach: [
      needed.length === 0 && { lacks: 'nothing was checked' },
      (ran.length > 0 || gaps.length > 0) && { holds: 'each run came to its own end, and its children too' },
      ...lacking(gaps, 'reach'),
    ],
    channel: [
      (ran.length > 0 || gaps.length > 0) && {
        holds: 'each detector had caught a planted bug, and no report was lost',
      },
      ...lacking(gaps, 'channel'),
    ],
  });
  // With no run at all, and a fix to offer, the answer is `unavailable`.
  const fix = needed.every(({ outcome }) => outcome === 'unavailable') && gaps.find((check) => check.fix)?.fix;
  if (!fix) return { clean: earned || null, answer };
  const error = { code: 'UNAVAILABLE' as const, message: answer.summary, fix };
  return { clean: null, answer: { ...answer, status: 'unavailable', error } };
}
