import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, definePlugin, provide } from 'ce-kit/plugin';
import { type BuildSystem, DATABASE_NAME, PROJECT_FINDER, PROJECTS } from 'ce-kit/toolchain';
import { NAME, openDatabaseProject } from './project.ts';

const databaseSystem = (ctx: Context<unknown>): BuildSystem => ({
  name: NAME,
  rank: 1000,
  readsOnly: true,
  sourceMarks: [],
  buildMarks: [DATABASE_NAME],
  // A database at the top of a checkout was not made from the folder above it.
  describeBuild: (buildDir) => ({
    configurations: [],
    ...(existsSync(join(buildDir, '.git')) && { sourceDir: buildDir }),
  }),
  open: (place) => openDatabaseProject(ctx, place),
  resolve: async (request, dependsOn) => (await ctx.use(PROJECT_FINDER)).resolve(request, dependsOn, NAME),
});

async function selfTest(ctx: Context<unknown>): Promise<string> {
  const directory = ctx.scratch('build');
  const entry = { directory, file: 'a b.c', command: 'cc -I"x y" -c "a b.c"' };
  writeFileSync(join(directory, DATABASE_NAME), JSON.stringify([entry]));
  const project = openDatabaseProject(ctx, { sourceDir: directory, buildDir: directory });
  const [found] = await project.commands(join(directory, 'a b.c'));
  const strangers = await project.commands(join(directory, 'other.c'));
  if (found?.command.argv[1] !== '-Ix y' || strangers.length > 0)
    throw new Error('a planted compile command was misread');
  return 'found the command of a planted file, and none for another';
}

export default definePlugin({
  name: NAME,
  version: '0.2.0',
  description: "A project's flags from a compile_commands.json that any build system wrote",
  selfTest,
  provides: provide(PROJECTS, databaseSystem),
});
