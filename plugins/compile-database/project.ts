import { join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import {
  type Compilation,
  type CompileCommand,
  type CompileDatabase,
  DATABASE_NAME,
  PROJECT_FINDER,
  type Project,
  type ProjectPlace,
} from 'ce-kit/toolchain';
import { fileByFileVariant } from './variant.ts';

export const NAME = 'compile-database';

const BY_ITS_OWN =
  'Give "projectDir" without "buildDir", and "buildCommand" and "testCommand" if ce-kit does not know its build system.';

/** Bear splits a command that compiles and links several sources into entries that all name the program as their output. */
function linkedWith(index: CompileDatabase, { file, directory, argv }: CompileCommand): CompileCommand[] {
  const outputOf = (words: string[]) => (words.includes('-o') ? words[words.lastIndexOf('-o') + 1] : undefined);
  const output = outputOf(argv);
  if (!output || /\.(o|obj|lo|s|i|bc|[gp]ch)$|^\/dev\/null$/.test(output)) return [];
  const others = index.places
    .map((place) => index.commandAt(place))
    .filter((other) => other.file !== file && other.directory === directory && outputOf(other.argv) === output);
  return [...new Map(others.map((other) => [other.file, other])).values()];
}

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
    async programAround({ command, ...where }) {
      const index = database && (await (await ctx.use(PROJECT_FINDER)).openDatabase(database, watch));
      const others = index ? linkedWith(index, command) : [];
      if (others.length === 0) return undefined;
      const { configuration, target } = where;
      return {
        commands: [command, ...others],
        linkFlags: [],
        project: { buildDir: where.buildDir, configuration, target, sourceDir },
      };
    },
    targets: async () => [],
    tests: cannot('its tests are not known', BY_ITS_OWN),
    runTests: cannot('its tests are not known', BY_ITS_OWN),
    build: cannot('ce-kit cannot build it', BY_ITS_OWN),
    variant: (recipe) => fileByFileVariant(ctx, project, recipe),
  };
  return project;
}
