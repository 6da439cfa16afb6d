import { resolve } from 'node:path';
import { type Context, isFailure, toolFailure } from 'ce-kit/plugin';
import {
  formatDiagnostic,
  PROGRAMS,
  PROJECT_FINDER,
  type Program,
  type ProgramInput,
  type Project,
  REGISTRY,
  splitLinkFlags,
} from 'ce-kit/toolchain';
import { isInside } from '../../src/util/paths.ts';
import { shellLine } from '../../src/util/shell-words.ts';
import { programOfExecutable, type Ready } from './built.ts';
import { resolveOptimised } from './optimised.ts';

export interface NotBuilt {
  failure: string;
  log: string;
  description: string;
}

async function projectOf(ctx: Context<unknown>, input: ProgramInput): Promise<Project | undefined> {
  const { projectDir, buildDir, configuration } = input;
  try {
    return await (await ctx.use(PROJECT_FINDER)).open({ projectDir, buildDir, configuration }, { unconfigured: true });
  } catch (error) {
    if (isFailure(error, 'NOT_FOUND', 'INVALID_INPUT')) return undefined;
    throw error;
  }
}

/** The program as ce-kit would compile it, or nothing for a target or a test that only its build system can build. */
export async function resolveIfAble(ctx: Context<unknown>, input: ProgramInput): Promise<Program | undefined> {
  const isNamed = (input.target ?? input.test) !== undefined && (input.source ?? input.compileCommand) === undefined;
  const project = isNamed ? await projectOf(ctx, input) : undefined;
  // Outside C and C++ a program is more than a list of files, and flags must reach all that it uses.
  if (project?.language) return undefined;
  try {
    return await resolveOptimised(ctx, input);
  } catch (error) {
    const mayBuildItself = project && !(project.programs && project.buildDir);
    if (mayBuildItself && isFailure(error, 'NOT_FOUND', 'UNAVAILABLE')) return undefined;
    throw error;
  }
}

/** Whether a program takes in code that its project has already built, which would stay today's at any revision. */
export async function usesBuiltParts(ctx: Context<unknown>, program: Program): Promise<boolean> {
  const { project, compiler, linkFlags, units } = program;
  if (!project) return false;
  if ((await (await ctx.use(REGISTRY)).familyOf(compiler)).wholeProgram) return true;
  const isOwn = (path: string) => [project.sourceDir, project.buildDir].some((top) => top && isInside(path, top));
  return linkFlags.some(
    (flag) =>
      /^(-L.|[^-].*\.(o|a|so[.\d]*|dylib)$)/.test(flag) && isOwn(resolve(units[0].directory, flag.replace(/^-L/, ''))),
  );
}

/** Has the project's own build system build a target or a test, in a side folder that is kept. */
export async function buildByProject(
  ctx: Context<unknown>,
  input: ProgramInput,
  { label, revision, added = [] }: { label: string; revision?: string; added?: string[] },
): Promise<Ready | NotBuilt> {
  const { projectDir, buildDir, configuration, target, test } = input;
  if (input.extraFiles)
    throw toolFailure('INVALID_INPUT', "The project's own build takes no extraFiles.", 'Leave them out.');
  const project = await (await ctx.use(PROJECT_FINDER)).open(
    { projectDir, buildDir, configuration },
    { unconfigured: true },
  );
  const given = (await ctx.use(PROGRAMS)).userFlags(input);
  const { flags, linkFlags } = splitLinkFlags([...given, ...added]);
  const compiler = input.compiler
    ? await (await ctx.use(REGISTRY)).select(input.compiler, project.language ?? 'c')
    : undefined;
  const variant = await project.variant({
    ...{ label, revision, compiler, flags, optimised: true },
    linkFlags: [...flags.filter((flag) => /^-(f|m|pthread|stdlib)/.test(flag)), ...linkFlags],
  });
  ctx.noteLimitation("The project's own build ran in a side folder, as it would from a shell, outside the sandbox.");
  const { runnables, failedBuild } = await variant.workload(test === undefined ? { target } : { test });
  const description = [project.buildSystem, configuration, compiler?.id, shellLine(given)].filter(Boolean).join(' ');
  if (failedBuild) {
    const log = Object.values(failedBuild.logs).join('');
    const error = failedBuild.diagnostics.find(({ severity }) => severity === 'error');
    return { description, log, failure: error ? formatDiagnostic(error).slice(0, 400) : log.trim().slice(-300) };
  }

  const runnable = runnables.find(({ name }) => name === test) ?? (runnables.length === 1 ? runnables[0] : undefined);
  if (!runnable?.path)
    throw toolFailure('NOT_FOUND', `The build made no one program for ${test ?? target}.`, 'Name one target or test.');
  if (runnables.length > 1) ctx.noteLimitation(`${runnable.name} ran without its fixtures.`);
  const run = { ...runnable.run, readable: [variant.buildDir, ...(runnable.run.readable ?? [])] };
  return {
    program: await programOfExecutable(ctx, input, runnable.path, run),
    executable: runnable.path,
    description,
    folders: { source: variant.sourceDir, build: variant.buildDir },
  };
}
