import type { Context } from 'ce-kit/plugin';
import type { Pair, PairInput, Program } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { observe } from '../lab/outcome.ts';
import { FEATURES, HAZARDS } from '../source/hazards.ts';
import { findIn, ownSources } from '../source/sources.ts';
import type { Trail } from '../trail.ts';
import type { Facts } from '../verdict/facts.ts';

/** One triage in progress. */
export interface Inquiry {
  ctx: Context<unknown>;
  input: PairInput;
  trail: Trail;
  facts: Facts;
  /** What experiments start from. Once a culprit file is known it comes first, and the rest are built the good way. */
  pair: Pair;
  /** When the reference first ran. */
  startedAt: number;
}

export type Stage = (inquiry: Inquiry) => Promise<void>;
export type Change = (program: Program) => Program;

/** The behaviour of a program after a change, or nothing if it no longer builds. With a culprit file, only that is changed. */
export async function behaviourWith(
  { ctx, facts }: Inquiry,
  program: Program,
  change: Change,
): Promise<string | undefined> {
  const changed = change(program);
  const [, ...rest] = facts.culpritFile ? program.units : changed.units;
  const { run, behaviour } = await observe(ctx, { ...changed, units: [changed.units[0], ...rest] });
  return run && behaviour;
}

/** Some file of any project uses a clock or a thread, so of a project only the culprit file is read. */
export function unitsInQuestion({ facts, pair: { suspect } }: Inquiry) {
  return facts.culpritFile && suspect.project ? suspect.units.slice(0, 1) : suspect.units;
}

export const readSources: Stage = (inquiry) =>
  once(inquiry, `sources ${inquiry.facts.culpritFile}`, async () => {
    const sources = await ownSources(inquiry.ctx, inquiry.pair.suspect, unitsInQuestion(inquiry));
    const hazards = Object.entries(HAZARDS).map(([name, { pattern }]) => [name, pattern] as const);
    const found = [...hazards, ...Object.entries(FEATURES)].map(([name, pattern]) => [name, findIn(sources, pattern)]);
    inquiry.facts.uses = Object.fromEntries(found);
  });
