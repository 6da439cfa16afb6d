import { type Context, toolFailure } from 'ce-kit/plugin';
import { PROJECT_FINDER, type Project, type ProjectChoice } from 'ce-kit/toolchain';
import { type Model, modelOf } from './model/model.ts';
import { noteStaleness, type Reply, requireReply } from './model/reply.ts';

export const CMAKE_NAME = 'cmake';

export async function openProject(
  ctx: Context<unknown>,
  { projectDir, buildDir, configuration }: ProjectChoice,
): Promise<Project> {
  return (await ctx.use(PROJECT_FINDER)).open({ projectDir, buildDir, configuration });
}

/** A project that another build system builds. A bare compile database may still be CMake's. */
export const isForeign = ({ buildSystem, programs, language, buildDir }: Project): boolean =>
  buildSystem !== CMAKE_NAME && Boolean(programs ?? language ?? !buildDir);

function notCMake({ sourceDir, buildSystem }: Project) {
  const fix = 'list_targets, list_tests, build_project and run_tests work for every build system.';
  return toolFailure('UNAVAILABLE', `This tool reads CMake's files, and ${sourceDir} is built by ${buildSystem}.`, fix);
}

export async function openBuildDir(ctx: Context<unknown>, choice: ProjectChoice): Promise<string> {
  const project = await openProject(ctx, choice);
  if (!project.buildDir && isForeign(project)) throw notCMake(project);
  const { sourceDir, buildDir = sourceDir } = project;
  noteStaleness(ctx, buildDir);
  return buildDir;
}

export function replyOf(ctx: Context<unknown>, project: Project): Reply {
  if (isForeign(project)) throw notCMake(project);
  const { sourceDir, buildDir = sourceDir } = project;
  noteStaleness(ctx, buildDir);
  return requireReply(buildDir);
}

export const openReply = async (ctx: Context<unknown>, choice: ProjectChoice): Promise<Reply> =>
  replyOf(ctx, await openProject(ctx, choice));

export const openModel = async (ctx: Context<unknown>, choice: ProjectChoice): Promise<Model> =>
  modelOf(await openReply(ctx, choice), choice.configuration);
