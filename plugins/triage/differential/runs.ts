import type { Answer, Context } from 'ce-kit/plugin';
import { describeBuild, describeEnding } from 'ce-kit/toolchain';
import { counted } from '../../../src/util/wording.ts';
import type { Trial, Verdict } from './trial.ts';

function verdictOf(trials: Trial[]): Verdict {
  if (trials.some(({ outcome }) => outcome.build.crash)) return 'compiler_crash';
  const ran = trials.filter(({ outcome }) => outcome.run);
  // Miscompiled code often varies from run to run, so the unoptimised builds speak for the program where there are any.
  const unoptimised = ran.filter(({ level }) => level === '-O0');
  const unstable =
    unoptimised.length > 0 ? unoptimised.some(({ stable }) => !stable) : ran.every(({ stable }) => !stable);
  if (ran.length > 0 && unstable) return 'unstable';
  if (ran.length < 2) return 'not_compared';
  const behaviours = new Set(ran.map(({ outcome }) => outcome.behaviour));
  return behaviours.size === 1 && ran.every(({ stable }) => stable) ? 'same' : 'divergent';
}

function summarise(verdict: Verdict, trials: Trial[]): string {
  const ran = trials.filter(({ outcome }) => outcome.run);
  const unbuilt = ran.length < trials.length ? `; ${trials.length - ran.length} did not build` : '';
  const names = (chosen: Trial[]) => chosen.map(({ outcome }) => describeBuild(outcome.program)).join(', ');
  const ways = new Set(ran.map(({ outcome }) => outcome.behaviour)).size;
  const varying = names(ran.filter(({ stable }) => !stable));
  return {
    same: `${ran.length === 2 ? names(ran).replace(', ', ' and ') : `All ${ran.length} builds that ran`} behave alike${unbuilt}.`,
    divergent: `${counted(ran.length, 'build')} behave in ${counted(ways, 'way')}${varying && `, and runs of ${varying} vary`}${unbuilt}.`,
    unstable: 'The program is unstable: runs of one build differ, so builds cannot be compared.',
    compiler_crash: `The compiler crashes: ${names(trials.filter(({ outcome }) => outcome.build.crash))}.`,
    not_compared: `Nothing to compare: ${ran.length} of ${counted(trials.length, 'build')} ran.`,
  }[verdict];
}

/** Builds that were all stopped, or all refused something by the sandbox, agree on nothing of the program's. */
function claimAgreement(ctx: Context<unknown>, trials: Trial[]) {
  const runs = trials.flatMap(({ outcome }) => outcome.run ?? []);
  const stopped = runs.find(({ stoppedBy }) => stoppedBy);
  const refused = runs.find((run) => run.refused)?.refused;
  const failing = runs.find(({ exitCode, passed }) => !(passed ?? exitCode === 0));
  const ending = failing && ` Each ${failing.passed === false ? 'failed the test' : describeEnding(failing)}.`;
  return ctx.allClear({
    summary: summarise('same', trials) + (ending ?? ''),
    subject: [{ holds: `${counted(runs.length, 'build')} of these sources ran on the same input` }],
    reach: [
      stopped
        ? { lacks: `each build ${describeEnding(stopped)}`, fix: 'Give a higher runTimeoutS, or a smaller input' }
        : { holds: 'every run came to its own end' },
      refused !== undefined && { lacks: refused },
    ],
    channel: [{ holds: 'standard output was compared byte for byte, with the way each run ended' }],
  });
}

export function judgeRuns(
  ctx: Context<unknown>,
  trials: Trial[],
): { verdict: Verdict; answer: Omit<Answer, 'result'> } {
  const verdict = verdictOf(trials);
  const isRefused = trials.some(({ outcome }) => outcome.run?.refused);
  if (verdict === 'same' || (isRefused && verdict !== 'compiler_crash')) {
    const { earned, answer } = claimAgreement(ctx, trials);
    return { verdict: earned ? verdict : 'not_compared', answer };
  }
  const next = ctx.isListed('triage_miscompile') ? ' triage_miscompile finds out.' : '';
  const unknowns =
    verdict === 'divergent' ? [`Whether the program or a compiler is at fault: a majority proves nothing.${next}`] : [];
  const isOpen = verdict === 'not_compared';
  return {
    verdict,
    answer: { summary: summarise(verdict, trials), status: isOpen ? 'inconclusive' : 'ok', problem: !isOpen, unknowns },
  };
}
