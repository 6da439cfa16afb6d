import { dirname } from 'node:path';
import { type Context, didYouMean, toolFailure } from 'ce-kit/plugin';
import {
  type BuildModel,
  type Compiler,
  formatDiagnostic,
  languageOfFile,
  PROGRAMS,
  PROJECT_FINDER,
  type ProgramInput,
  type Project,
  type ProjectChoice,
  REGISTRY,
  type Unit,
} from 'ce-kit/toolchain';
import { reachable } from '../../src/util/collections.ts';
import { mapInParallel } from '../../src/util/parallel.ts';
import { realPathOf } from '../../src/util/paths.ts';

/** One compilation of the build. */
export interface Job {
  compiler: Compiler;
  unit: Unit;
}

export interface Plan {
  jobs: Job[];
  /** Real paths of the folders that hold the user's own files. */
  folders: string[];
  /** Where the real build ran. */
  buildDir?: string;
}

type Input = ProgramInput & ProjectChoice;

async function commandsOf(model: BuildModel, name: string | undefined) {
  const all = await model.commands();
  if (!name) return all;
  const targets = await model.targets();
  const names = targets.map((target) => target.name);
  if (!names.includes(name))
    throw toolFailure(
      'NOT_FOUND',
      `The project has no target ${name}.`,
      `${didYouMean(name, names)}Leave "target" out to time all of it.`,
    );
  const used = reachable([name], (each) => targets.find((target) => target.name === each)?.dependencies ?? []).add(
    name,
  );
  return all.filter(({ target }) => target === undefined || used.has(target));
}

/** A project that was never built has neither commands nor generated headers, so it is built once in a side folder. */
async function builtAside(ctx: Context<unknown>, project: Project) {
  const variant = await project.variant({ label: 'time' });
  const { failedStep, diagnostics, logs } = await variant.build();
  if (!failedStep) return variant;
  const error = diagnostics.find(({ severity }) => severity === 'error');
  const view = ctx.saveView('build-log', logs[failedStep] ?? '');
  throw toolFailure(
    'TOOL_FAILED',
    `The project did not ${failedStep}${error ? `: ${formatDiagnostic(error)}` : '.'}`,
    `Mend that. The log is ${view}.`,
  );
}

async function planProject(ctx: Context<unknown>, input: Input): Promise<Plan> {
  const [programs, registry, finder] = await Promise.all([
    ctx.use(PROGRAMS),
    ctx.use(REGISTRY),
    ctx.use(PROJECT_FINDER),
  ]);
  const project = await finder.open(input, { unconfigured: true });
  const isKnown = project.buildDir && !input.buildCommand && (await project.commands().catch(() => [])).length > 0;
  const model = isKnown ? project : await builtAside(ctx, project);
  const stale = isKnown && project.staleness?.();
  if (stale) ctx.noteLimitation(stale);
  const all = await commandsOf(model, input.target);
  const commands = all.map(({ command }) => command).filter(({ file }) => /^c/.test(languageOfFile(file) ?? ''));
  if (commands.length === 0)
    throw toolFailure(
      'NOT_FOUND',
      'The project compiles no C or C++ file.',
      project.commandsFix?.() ?? 'Give a C or C++ "file".',
    );
  if (commands.some(({ unity }) => unity)) ctx.noteLimitation('The files of a unity build were timed one by one.');
  const folders = [project.sourceDir, model.sourceDir, model.buildDir ?? model.sourceDir];
  const added = programs.userFlags(input);
  const jobs = await mapInParallel(commands, 1, async (command) => {
    const { driver, unit } = programs.readCommand(command);
    const compiler = await (input.compiler
      ? registry.select(input.compiler, unit.language)
      : programs.compilerOfCommand(driver, [ctx.host.projectRoot, ...folders]));
    return { compiler, unit: { ...unit, flags: [...unit.flags, ...added] } };
  });
  return { jobs, folders: folders.map(realPathOf), buildDir: model.buildDir };
}

/** The compilations that a call means: the whole project's, a target's, or some files'. */
export async function planOf(ctx: Context<unknown>, input: Input): Promise<Plan> {
  if (input.file === undefined && input.source === undefined && input.compileCommand === undefined)
    return planProject(ctx, input);
  const { compiler, units, project } = await (await ctx.use(PROGRAMS)).resolve(input);
  const folders = [project?.sourceDir ?? ctx.host.projectRoot, ...units.map(({ file }) => dirname(file))];
  return {
    jobs: units.map((unit) => ({ compiler: unit.compiler ?? compiler, unit })),
    folders: folders.filter((folder) => folder !== dirname(folder)).map(realPathOf),
  };
}
