import type { ResultOf } from 'ce-kit/plugin';
import { atLevel, levelOf, programPart, REGISTRY } from 'ce-kit/toolchain';
import type { differentialRun } from '../differential-run.ts';
import { otherFamilyFor } from '../lab/compilers.ts';
import { hasRun, observe } from '../lab/outcome.ts';
import type { Stage } from './inquiry.ts';

export type Differential = ResultOf<typeof differentialRun>;

/** Not a vote. It tells whether the program has one agreed behaviour, and whether a second optimiser keeps it. */
export const askOtherFamily: Stage = async ({ ctx, input, facts, pair, trail }) => {
  facts.unoptimised = await observe(ctx, atLevel(pair.suspect, '-O0'));
  facts.foldsAtO0 = (await (await ctx.use(REGISTRY)).familyOf(pair.suspect.compiler)).foldsAtO0 !== undefined;
  const other = await otherFamilyFor(ctx, pair.suspect);
  if (!other) return trail.skip('differential', 'No compiler of another family is installed.');
  const level = levelOf(pair.suspect.units[0].flags);
  const { result } = await trail.call('differential', 'differential_run', {
    ...programPart(input),
    compilers: [other.id],
    optLevels: ['-O0', /^-O(3|fast)$/.test(level) ? '-O3' : '-O2'],
    runs: 1,
    runTimeoutS: pair.suspect.run.timeoutS,
  });
  const [unoptimised, optimised] = (result?.builds ?? []).map(({ behaviour }) =>
    hasRun(behaviour) ? behaviour : undefined,
  );
  if (unoptimised) facts.opinion = { compiler: other.id, unoptimised, optimised };
};
