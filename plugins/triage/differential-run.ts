import { type Context, defineTool, RUNS, toolFailure, z } from 'ce-kit/plugin';
import {
  atLevel,
  describeBuild,
  describeFailure,
  lineageOf,
  OPTIMISATION_LEVEL,
  PROGRAMS,
  type Program,
  portProgram,
  programArguments,
  REGISTRY,
} from 'ce-kit/toolchain';
import { COMPILED, compileOnly, judgeCompiles } from './differential/compile-only.ts';
import { judgeRuns } from './differential/runs.ts';
import { readStandard, spellingFor, withStandard } from './differential/standards.ts';
import { type Trial, VERDICTS } from './differential/trial.ts';
import { compilersFor } from './lab/compilers.ts';
import { type Observation, observe, outcomeSchema, publishOutcome, transcriptOf } from './lab/outcome.ts';
import { findDeviation } from './lab/stability.ts';

const USUAL_LEVELS = ['-O0', '-O2', '-O3'];

const inputSchema = z.object({
  ...programArguments,
  compilers: z.array(z.string()).min(1).max(32).optional().describe('Default: compiler, or else all installed'),
  optLevels: z
    .array(z.string())
    .min(1)
    .max(12)
    .default(USUAL_LEVELS)
    .describe('When nothing is run, the default comes to -O0 alone')
    .meta({ 'x-aliases': ['levels'] }),
  standards: z
    .array(z.string())
    .min(1)
    .max(12)
    .optional()
    .describe('Each is tried with each compiler, as in c++17, c++20'),
  execute: z.boolean().default(true).describe('False only compiles, to see which compilers take it'),
  runs: z.int().min(1).max(100).default(2).describe('Of each build, to tell an unstable program'),
});

const resultSchema = z.object({
  verdict: z.enum(VERDICTS),
  groups: z.array(outcomeSchema.extend({ builds: z.array(z.string()), view: z.string() })),
  builds: z.array(
    z.object({
      compiler: z.string(),
      level: z.string(),
      standard: z.string().optional(),
      behaviour: z.string(),
      stable: z.boolean(),
    }),
  ),
});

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

function groupTrials(ctx: Context<unknown>, trials: Trial[]): z.output<typeof resultSchema>['groups'] {
  const groups = new Map<string, [Observation, ...Observation[]]>();
  for (const { outcome } of trials) {
    // Each failed build has its own error.
    const key = outcome.build.success || outcome.build.crash ? outcome.behaviour : describeFailure(outcome.build);
    const known = groups.get(key);
    if (known) known.push(outcome);
    else groups.set(key, [outcome]);
  }
  const sorted = [...groups.values()].sort((a, b) => b.length - a.length);
  return sorted.map((members, index) => {
    const view = `group-${index + 1}.txt`;
    ctx.saveView(view, members[0].behaviour === COMPILED ? members[0].build.process.stderr : transcriptOf(members[0]));
    const builds = members.map(({ program }) => describeBuild(program));
    const { behaviour } = members[0];
    if (behaviour === COMPILED) return { behaviour, description: 'compiles', builds, view };
    return { ...publishOutcome(members[0], sorted[index === 0 ? 1 : 0]?.[0]), builds, view };
  });
}

export const differentialRun = defineTool({
  name: 'differential_run',
  description:
    'Run one program across compilers, levels and standards, grouped by behaviour, or only see which of them compile it. Tells an unstable program from a divergence.',
  annotations: RUNS,
  inputSchema,
  resultSchema,
  async run(input, ctx) {
    const { execute } = input;
    const isBrief = !execute && input.optLevels.join() === USUAL_LEVELS.join();
    const levels = [...new Set((isBrief ? ['-O0'] : input.optLevels).map(levelFlag))];
    const program = await (await ctx.use(PROGRAMS)).resolve(input, { whole: execute });
    const compilers = await chooseCompilers(ctx, input, program);
    const named = input.standards?.map((typed) => readStandard(typed, program.units[0].language));
    const standards = named ? [...new Map(named.map((standard) => [standard.name, standard])).values()] : [undefined];
    const plan = standards.flatMap((standard) =>
      compilers.flatMap((compiler) => levels.map((level) => ({ standard, compiler, level }))),
    );
    let done = 0;
    const trials = await Promise.all(
      plan.map(async ({ standard, compiler, level }): Promise<Trial> => {
        const ported = atLevel(portProgram(program, compiler, 'behaviour'), level);
        // A compiler that knows no spelling of a standard says so itself.
        const built = standard
          ? withStandard(ported, standard, (await spellingFor(ctx, compiler, standard)) ?? standard.name)
          : ported;
        const outcome = await (execute ? observe(ctx, built) : compileOnly(ctx, built));
        const stable = !(await findDeviation(ctx, outcome, input.runs - 1, Date.now()));
        if (input.runs > 1)
          ctx.progress(execute ? 'building and running' : 'compiling', { done: ++done, total: plan.length });
        return { level, standard: standard?.name, outcome, stable };
      }),
    );
    const { verdict, answer } = (execute ? judgeRuns : judgeCompiles)(ctx, trials);
    const builds = trials.map(({ level, standard, stable, outcome: { program, behaviour } }) => ({
      compiler: program.compiler.id,
      level,
      standard,
      behaviour,
      stable,
    }));
    const ported =
      compilers.some((other) => lineageOf(other) !== lineageOf(program.compiler)) && (input.options || program.project);
    return {
      ...answer,
      result: { verdict, groups: groupTrials(ctx, trials), builds },
      limitations: [
        execute
          ? 'Standard output and the way a run ends are compared; standard error and files are not.'
          : `It was compiled at ${levels.join(', ')}, and not linked or run.`,
        ...(execute && input.runs === 1 ? ['Each build ran once, so an unstable program would look divergent.'] : []),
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
