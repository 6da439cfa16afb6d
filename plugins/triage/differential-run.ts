import { type Context, defineTool, RUNS, toolFailure, z } from 'ce-kit/plugin';
import {
  atLevel,
  describeBuild,
  lineageOf,
  OPTIMISATION_LEVEL,
  PROGRAMS,
  type Program,
  portProgram,
  programArguments,
  REGISTRY,
} from 'ce-kit/toolchain';
import { counted } from '../../src/util/wording.ts';
import { compilersFor } from './lab/compilers.ts';
import { type Observation, observe, outcomeSchema, publishOutcome, transcriptOf } from './lab/outcome.ts';
import { findDeviation } from './lab/stability.ts';

const inputSchema = z.object({
  ...programArguments,
  compilers: z.array(z.string()).min(1).max(32).optional().describe('Default: compiler, or else all installed'),
  optLevels: z
    .array(z.string())
    .min(1)
    .max(12)
    .default(['-O0', '-O2', '-O3'])
    .meta({ 'x-aliases': ['levels'] }),
  runs: z.int().min(1).max(100).default(2),
});

const resultSchema = z.object({
  verdict: z.enum(['same', 'divergent', 'unstable', 'compiler_crash', 'not_compared']),
  groups: z.array(outcomeSchema.extend({ builds: z.array(z.string()), view: z.string() })),
  builds: z.array(z.object({ compiler: z.string(), level: z.string(), behaviour: z.string(), stable: z.boolean() })),
});
type Verdict = z.output<typeof resultSchema>['verdict'];

interface Trial {
  level: string;
  outcome: Observation;
  stable: boolean;
}

function levelFlag(typed: string): string {
  const level = `-O${typed.trim().replace(/^-?O?/i, '')}`;
  if (OPTIMISATION_LEVEL.test(level)) return level;
  throw toolFailure(
    'INVALID_INPUT',
    `"${typed}" in optLevels is no level.`,
    'Use -O0 to -O3, -Os, -Oz, -Og or -Ofast.',
  );
}

async function chooseCompilers(ctx: Context<unknown>, input: z.output<typeof inputSchema>, program: Program) {
  if (!input.compilers) return input.compiler ? [program.compiler] : compilersFor(ctx, program);
  const registry = await ctx.use(REGISTRY);
  const named = await Promise.all(input.compilers.map((name) => registry.select(name, program.units[0].language)));
  return [...new Map(named.map((compiler) => [compiler.id, compiler])).values()];
}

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

function groupTrials(ctx: Context<unknown>, trials: Trial[]): z.output<typeof resultSchema>['groups'] {
  const groups = new Map<string, [Observation, ...Observation[]]>();
  for (const { outcome } of trials) {
    const known = groups.get(outcome.behaviour);
    if (known) known.push(outcome);
    else groups.set(outcome.behaviour, [outcome]);
  }
  const sorted = [...groups.values()].sort((a, b) => b.length - a.length);
  return sorted.map((members, index) => {
    const view = `group-${index + 1}.txt`;
    ctx.saveView(view, transcriptOf(members[0]));
    const builds = members.map(({ program }) => describeBuild(program));
    return { ...publishOutcome(members[0], sorted[index === 0 ? 1 : 0]?.[0]), builds, view };
  });
}

export const differentialRun = defineTool({
  name: 'differential_run',
  description:
    'Run one program across compilers and levels, grouped by behaviour. Tells an unstable program from a divergence.',
  annotations: RUNS,
  inputSchema,
  resultSchema,
  async run(input, ctx) {
    const levels = [...new Set(input.optLevels.map(levelFlag))];
    const programs = await ctx.use(PROGRAMS);
    const program = await programs.resolve(input, { whole: true });
    const compilers = await chooseCompilers(ctx, input, program);
    const plan = compilers.flatMap((compiler) => levels.map((level) => ({ compiler, level })));
    let done = 0;
    const trials = await Promise.all(
      plan.map(async ({ compiler, level }) => {
        const outcome = await observe(ctx, atLevel(portProgram(program, compiler, 'behaviour'), level));
        const stable = !(await findDeviation(ctx, outcome, input.runs - 1, Date.now()));
        if (input.runs > 1) ctx.progress('building and running', { done: ++done, total: plan.length });
        return { level, outcome, stable };
      }),
    );
    const verdict = verdictOf(trials);
    const builds = trials.map(({ level, stable, outcome: { program, behaviour } }) => ({
      compiler: program.compiler.id,
      level,
      behaviour,
      stable,
    }));
    const ported =
      compilers.some((other) => lineageOf(other) !== lineageOf(program.compiler)) && (input.options || program.project);
    return {
      summary: summarise(verdict, trials),
      status: verdict === 'not_compared' ? 'inconclusive' : 'ok',
      problem: verdict !== 'same' && verdict !== 'not_compared',
      result: { verdict, groups: groupTrials(ctx, trials), builds },
      unknowns:
        verdict === 'divergent'
          ? [
              `Whether the program or a compiler is at fault: a majority proves nothing.${ctx.isListed('triage_miscompile') ? ' triage_miscompile finds out.' : ''}`,
            ]
          : [],
      limitations: [
        'Standard output and the way a run ends are compared; standard error and files are not.',
        ...(input.runs === 1 ? ['Each build ran once, so an unstable program would look divergent.'] : []),
        ...(ported ? ['The other family got only the flags that gcc and clang share.'] : []),
      ],
    };
  },
  render: ({ groups }, terminal) =>
    groups.map(({ description, builds }) => `${terminal.bold(description)}\n  ${builds.join(', ')}`).join('\n'),
});

declare module 'ce-kit/plugin' {
  interface Tools {
    differential_run: typeof differentialRun;
  }
}
