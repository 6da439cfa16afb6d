import type { Context } from 'ce-kit/plugin';
import { PROJECT_FINDER, type ProjectChoice } from 'ce-kit/toolchain';
import { type Model, modelOf } from './model/model.ts';
import { noteStaleness, type Reply, requireReply } from './model/reply.ts';

export async function openBuildDir(
  ctx: Context<unknown>,
  { projectDir, buildDir: given, configuration }: ProjectChoice,
): Promise<string> {
  const finder = await ctx.use(PROJECT_FINDER);
  const { sourceDir, buildDir = sourceDir } = await finder.open({ projectDir, buildDir: given, configuration });
  noteStaleness(ctx, buildDir);
  return buildDir;
}

export const openReply = async (ctx: Context<unknown>, choice: ProjectChoice): Promise<Reply> =>
  requireReply(await openBuildDir(ctx, choice));

export const openModel = async (ctx: Context<unknown>, choice: ProjectChoice): Promise<Model> =>
  modelOf(await openReply(ctx, choice), choice.configuration);
