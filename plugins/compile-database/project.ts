import { join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { type Compilation, DATABASE_NAME, PROJECT_FINDER, type Project, type ProjectPlace } from 'ce-kit/toolchain';
import { fileByFileVariant } from './variant.ts';

export const NAME = 'compile-database';

export function openDatabaseProject(ctx: Context<unknown>, { sourceDir, buildDir, watch }: ProjectPlace): Project {
  const database = buildDir && join(buildDir, DATABASE_NAME);
  const cannot = (what: string, fix: string) => async () => {
    const known = buildDir ? `Only a compile database is known of ${buildDir}` : `No provider builds ${sourceDir}`;
    throw toolFailure('UNAVAILABLE', `${known}, so ${what}.`, fix);
  };
  const project: Project = {
    buildSystem: NAME,
    sourceDir,
    buildDir,
    database,
    async commands(file): Promise<Compilation[]> {
      const index = database && (await (await ctx.use(PROJECT_FINDER)).openDatabase(database, watch));
      if (!index || !buildDir) return [];
      return (file ? index.placesOf(file) : index.places).map((place) => ({
        buildDir,
        configuration: place.configuration,
        target: place.target,
        command: index.commandAt(place),
      }));
    },
    targets: async () => [],
    tests: cannot('its tests are not known', 'Give the buildDir of a build that has tests.'),
    runTests: cannot('its tests are not known', 'Run them with its own build system.'),
    build: cannot('ce-kit cannot build it', 'Build it with its own build system, or give another buildDir.'),
    variant: (recipe) => fileByFileVariant(ctx, project, recipe),
  };
  return project;
}
