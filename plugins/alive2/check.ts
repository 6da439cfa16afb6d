import { definitionOf, hasLoop, outsideKnowledge, returningUndef, withoutAliasTags } from './ir-facts.ts';
import type { Prover } from './prover.ts';
import { type Counterexample, parseReport, type Report } from './report.ts';
import type { Pair } from './rewrite.ts';

export interface PairVerdict {
  verdict: 'correct' | 'incorrect' | 'inconclusive';
  reason?: string;
  /** The unrolling that a `correct` holds for. */
  bounded?: number;
  counterexample?: Counterexample & { needsUndef?: boolean };
}

export interface Checking {
  prove: Prover;
  unroll?: number;
  passes?: string;
}

/** Small bounds are quick and refute most wrong rewrites. Larger ones are tried while the solver keeps up. */
const BOUNDS = [2, 8, 32];
const SOLVER_S = 10;
const SOLVER_S_FOR_MORE = 3;

const inconclusive = (reason: string): PairVerdict => ({ verdict: 'inconclusive', reason });

/** `undef` arguments make the solver slow and counterexamples obscure, so a plain input is looked for as well. */
async function ask(
  { prove }: Checking,
  pair: Pair,
  unroll: number,
  solverS: number,
): Promise<Report & { needsUndef?: true }> {
  const report = parseReport(await prove(pair, { unroll, solverS, undefInputs: true }));
  const restsOnUndef =
    report.outcome === 'refuted' && report.counterexample?.inputs.some(({ value }) => /\bundef\b/.test(value));
  if (!restsOnUndef && report.outcome !== 'timeout') return report;
  const plain = parseReport(await prove(pair, { unroll, solverS, undefInputs: false }));
  if (plain.outcome === 'refuted') return plain;
  if (plain.outcome !== 'correct') return report;
  return restsOnUndef
    ? { ...report, needsUndef: true }
    : {
        outcome: 'timeout',
        reason: 'the solver proved it only for arguments that are not undef, and then ran out of time',
      };
}

async function atGrowingBounds(checking: Checking, pair: Pair, bounds: number[]): Promise<PairVerdict> {
  let proven: number | undefined;
  let reason = '';
  for (const unroll of bounds) {
    const report = await ask(checking, pair, unroll, proven === undefined ? SOLVER_S : SOLVER_S_FOR_MORE);
    if (report.outcome === 'correct') {
      proven = unroll;
      continue;
    }
    if (report.outcome === 'refuted') {
      const counterexample = report.counterexample && { ...report.counterexample, needsUndef: report.needsUndef };
      return { verdict: 'incorrect', reason: report.reason, counterexample };
    }
    if (report.outcome !== 'vacuous') {
      reason = report.reason;
      break;
    }
    reason = `no run is defined${unroll > 0 ? ` that ends within ${unroll} iterations` : ''}, so anything would pass (${report.reason})`;
  }
  return proven === undefined ? inconclusive(reason) : { verdict: 'correct', bounded: proven || undefined };
}

/** Alive2 says nothing when the source returns only poison or undef. Then, and only then, `undef` may replace it. */
async function isAlwaysUndefined({ prove }: Checking, pair: Pair, unroll: number): Promise<boolean> {
  const after = returningUndef(pair.before, pair.symbol);
  if (after === undefined) return false;
  const { outcome } = parseReport(
    await prove({ ...pair, after }, { unroll, solverS: SOLVER_S_FOR_MORE, undefInputs: false }),
  );
  return outcome === 'correct' || outcome === 'vacuous';
}

/** Alive2's answer on one function, demoted wherever it would claim more than it showed. */
export async function checkPair(checking: Checking, given: Pair): Promise<PairVerdict> {
  const { symbol } = given;
  const definitions = [given.before, given.after].map((module) => definitionOf(module, symbol));
  const pair = { symbol, before: withoutAliasTags(given.before), after: withoutAliasTags(given.after) };
  const bounds = !definitions.some(hasLoop) ? [0] : checking.unroll === undefined ? BOUNDS : [checking.unroll];
  const finding = await atGrowingBounds(checking, pair, bounds);
  if (finding.verdict === 'inconclusive') return finding;

  if (definitions.some((text) => withoutAliasTags(text) !== text)) {
    const seen = finding.verdict === 'correct' ? 'it holds without them' : `without them it fails (${finding.reason})`;
    const reason = `Alive2 cannot model aliasing tags such as !tbaa, and ${seen}. Make the IR with -fno-strict-aliasing`;
    return { ...finding, verdict: 'inconclusive', reason };
  }
  if (finding.verdict === 'correct')
    return (await isAlwaysUndefined(checking, pair, finding.bounded ?? 0))
      ? inconclusive('the source always returns poison or undef, so any result would pass')
      : finding;
  const knowledge = outsideKnowledge(pair.before, symbol, checking.passes);
  if (knowledge === undefined) return finding;
  return {
    ...finding,
    verdict: 'inconclusive',
    reason: `Alive2 objects (${finding.reason}), but the rewrite may rest on ${knowledge}`,
  };
}
