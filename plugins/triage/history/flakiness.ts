import type { Attempt, Outcome } from './judge.ts';

const SURVEY = { least: 5, most: 20, seconds: 30 };
const MOST_RUNS = 40;
/** The accepted chance that a bad commit passes every one of its runs. */
const RISK = 0.005;

/** How often the bad end fails decides how many passes it takes to believe in a commit. */
export async function surveyFailure(
  attempt: Attempt,
): Promise<{ outcome: Outcome; runs: number; failed: number; needed: number }> {
  const started = Date.now();
  const seen: Outcome[] = [];
  const failures = () => seen.filter(({ outcome }) => outcome === 'bad');
  for (;;) {
    const last = await attempt();
    seen.push(last);
    const isSteady = seen.length >= SURVEY.least && failures().length === seen.length;
    const isLate = seen.length >= 2 && Date.now() - started > SURVEY.seconds * 1000;
    if (last.outcome === 'skipped' || last.isStopped || isSteady || isLate || seen.length === SURVEY.most) break;
  }
  const [runs, failed] = [seen.length, failures().length];
  const needed =
    failed === runs ? 2 : Math.min(MOST_RUNS, Math.ceil(Math.log(RISK) / Math.log(1 - failed / (runs + 2))));
  return { outcome: failures()[0] ?? (seen.at(-1) as Outcome), runs, failed, needed };
}

/** One failure makes a commit bad, and it takes `runs` passes to make it good. */
export async function settle(attempt: Attempt, runs: number): Promise<Outcome> {
  let outcome = await attempt();
  for (let run = 1; run < runs && outcome.outcome === 'good'; run++) outcome = await attempt();
  return outcome;
}
