import type { Answer, Context } from 'ce-kit/plugin';
import { type Build, describeBuild, PROGRAMS, type Program } from 'ce-kit/toolchain';
import { addTo } from '../../../src/util/collections.ts';
import { counted } from '../../../src/util/wording.ts';
import { type Observation, runAgain } from '../lab/outcome.ts';
import type { Trial, Verdict } from './trial.ts';

export const COMPILED = 'compiled';

/** Compiles each file, and links nothing. */
export async function compileOnly(ctx: Context<unknown>, program: Program): Promise<Observation> {
  const programs = await ctx.use(PROGRAMS);
  const builds = await Promise.all(program.units.map((unit) => programs.compile(program.compiler, unit, 'object')));
  const build = builds.find(({ success }) => !success) ?? (builds[0] as Build);
  return build.success ? { program, build, behaviour: COMPILED } : runAgain(ctx, { program, build });
}

/** "c++17: none; c++20: gcc-12, clang-19; c++23: all 5" */
function whoTakesIt(trials: Trial[]): string {
  const byStandard = new Map<string | undefined, Trial[]>();
  for (const trial of trials) addTo(byStandard, trial.standard, trial);
  const parts = [...byStandard].map(([standard, own]) => {
    const idOf = ({ outcome }: Trial) => outcome.program.compiler.id;
    const all = [...new Set(own.map(idOf))];
    const takers = all.flatMap((id) => {
      const tried = own.filter((trial) => idOf(trial) === id);
      const levels = tried.filter(({ outcome }) => outcome.build.success).map(({ level }) => level);
      return levels.length === tried.length ? id : levels.length > 0 ? `${id} (only ${levels.join(' ')})` : [];
    });
    return `${standard ? `${standard}: ` : ''}${takers.join(', ') || 'none'}`;
  });
  return parts.join('; ');
}

export function judgeCompiles(
  ctx: Context<unknown>,
  trials: Trial[],
): { verdict: Verdict; answer: Omit<Answer, 'result'> } {
  const named = (chosen: Trial[]) => chosen.map(({ outcome }) => describeBuild(outcome.program)).join(', ');
  const [crashed, stopped] = [
    trials.filter(({ outcome }) => outcome.build.crash),
    trials.filter(({ outcome }) => outcome.build.process.stoppedBy),
  ];
  const taken = trials.filter(({ outcome }) => outcome.build.success).length;
  const summary = `${taken} of ${counted(trials.length, 'build')} compile it. Taken by: ${whoTakesIt(trials)}.`;
  if (crashed.length > 0)
    return {
      verdict: 'compiler_crash',
      answer: { summary: `The compiler crashes: ${named(crashed)}. ${summary}`, problem: true },
    };
  if (taken + stopped.length < trials.length) {
    const unknowns = stopped.length > 0 ? [`Whether these take it, as they were stopped: ${named(stopped)}.`] : [];
    return { verdict: taken > 0 ? 'divergent' : 'not_compared', answer: { summary, problem: true, unknowns } };
  }
  const { earned, answer } = ctx.allClear({
    summary,
    subject: [{ holds: 'each compiler was given these files' }],
    reach: [
      stopped.length > 0
        ? { lacks: `${named(stopped)} did not finish` }
        : { holds: 'every compilation ran to its end' },
    ],
    channel: [{ holds: "each compiler's exit status was read" }],
  });
  return { verdict: earned ? 'same' : 'not_compared', answer };
}
