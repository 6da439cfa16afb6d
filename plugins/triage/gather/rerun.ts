import { type Observation, observe, runAgain, tell } from '../lab/outcome.ts';
import { differBeyondNoise, findDeviation } from '../lab/stability.ts';
import { differs } from '../verdict/facts.ts';
import { type Inquiry, readSources, type Stage } from './inquiry.ts';
import { secondOpinionOn } from './reproduce.ts';

const REFERENCE_RERUNS = 4;
const SUSPECT_RERUNS = 2;

async function withReruns({ ctx }: Inquiry, first: Observation): Promise<Observation[]> {
  const runs = [first];
  while (!first.run?.stoppedBy && runs.length <= REFERENCE_RERUNS) runs.push(await runAgain(ctx, first));
  return runs;
}

/** Stability is judged on the reference: miscompiled code often varies from run to run. */
export const rerun: Stage = async (inquiry) => {
  const { ctx, facts, trail, startedAt } = inquiry;
  const { suspect, reference } = facts;
  const deviation = await findDeviation(ctx, reference, REFERENCE_RERUNS, startedAt);
  facts.stable = !deviation;
  if (deviation) {
    trail.note('rerun', `On another run ${tell(deviation, reference)}.`);
    const [good, bad] = [await withReruns(inquiry, reference), await withReruns(inquiry, suspect)];
    facts.differsBeyondNoise = differBeyondNoise([deviation, ...good], bad);
    await readSources(inquiry);
    const explained = facts.uses.clock ?? facts.uses.threads ?? facts.uses.address;
    const second = explained ? undefined : await secondOpinionOn(ctx, inquiry.pair.reference);
    const outcome = second && (await observe(ctx, second));
    facts.stableElsewhere = outcome?.run && !(await findDeviation(ctx, outcome, REFERENCE_RERUNS, Date.now()));
    return;
  }
  for (let left = differs(facts) && !suspect.run?.stoppedBy ? SUSPECT_RERUNS : 0; left > 0; left--)
    facts.intermittent ||= (await runAgain(ctx, suspect)).behaviour === reference.behaviour;
  if (!reference.run?.stoppedBy)
    trail.note('rerun', `The reference behaved alike on ${REFERENCE_RERUNS + 1} runs, over a second apart.`);
};
