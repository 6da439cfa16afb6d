import type { Answer } from './record.ts';

/**
 * What an all-clear stands on.
 * - subject: what was checked is what was asked about.
 * - reach: the check got there, and was not stopped short.
 * - channel: a finding could have come back.
 */
export type Ground = 'subject' | 'reach' | 'channel';

/** Something that was seen to hold, or something that is lacking, each as a clause: "all 12 tests ran to their end". */
export type Warrant = { holds: string } | { lacks: string; fix?: string };

export interface Gap {
  ground: Ground;
  lacks: string;
  fix?: string;
}

/** A claim such as "clean" or "passed", with the evidence for each ground. False and undefined entries are skipped. */
export type Claim = { summary: string } & Record<Ground, (Warrant | false | undefined)[]>;

/** `answer` is to be spread into the tool's own. Its summary is the claim's only when that was earned. */
export interface AllClear {
  earned: boolean;
  gaps: Gap[];
  answer: Required<Pick<Answer, 'summary' | 'status' | 'observed' | 'unknowns'>>;
}

const NOT_SHOWN: Record<Ground, string> = {
  subject: 'nothing shows that what was checked is what was asked about',
  reach: 'nothing shows that the check got to the end',
  channel: 'nothing shows that a finding could have come back',
};
const GROUNDS = Object.keys(NOT_SHOWN) as Ground[];

const sentence = (clause: string): string => clause.replace(/\.?$/, '.');

/** Silence earns nothing: each ground needs something that holds, and nothing that lacks. */
export function judgeClaim(claim: Claim, noted: Gap[]): AllClear {
  const warrantsOf = (ground: Ground) => (claim[ground] ?? []).filter((warrant) => typeof warrant === 'object');
  const held = (ground: Ground) => warrantsOf(ground).flatMap((warrant) => ('holds' in warrant && warrant.holds) || []);
  const stated = GROUNDS.flatMap((ground): Gap[] => [
    ...noted.filter((gap) => gap.ground === ground),
    ...warrantsOf(ground).flatMap((warrant) => ('lacks' in warrant ? [{ ground, ...warrant }] : [])),
  ]);
  const unshown = GROUNDS.filter((ground) => held(ground).length === 0 && !stated.some((gap) => gap.ground === ground));
  const gaps = [...stated, ...unshown.map((ground): Gap => ({ ground, lacks: NOT_SHOWN[ground] }))];
  const [first] = gaps;
  const describe = ({ lacks, fix }: Gap) => [lacks, fix].flatMap((text) => (text ? sentence(text) : [])).join(' ');
  return {
    earned: !first,
    gaps,
    answer: {
      summary: first ? `Inconclusive (${first.ground}): ${describe(first)}` : claim.summary,
      status: first ? 'inconclusive' : 'ok',
      observed: first ? [] : GROUNDS.map((ground) => sentence(`${ground}: ${held(ground).join('; ')}`)),
      unknowns: [...new Set(gaps.slice(1).map((gap) => `${gap.ground}: ${describe(gap)}`))],
    },
  };
}
