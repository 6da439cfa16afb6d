import { basename, join, resolve } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import {
  type BuildRequest,
  type BuildSystem,
  DATABASE_NAME,
  PROJECT_FINDER,
  type ProgramChoice,
  type Project,
  type ProjectBuild,
  type ProjectPlace,
  type ProjectRequest,
  type TestRun,
  type TestRunRequest,
} from 'ce-kit/toolchain';
import { realPathOf } from '../../src/util/paths.ts';
import { isFile, keyOf } from '../../src/util/signature.ts';
import { inTurn } from '../../src/util/turns.ts';
import { buildTypeNamed, checkFolder, FETCH_NOTHING, MesonBuild } from './build.ts';
import { buildTypeOf, driverOf, INFO_PATH, isConfigured, readInfo, stalenessOf } from './info.ts';
import { modelOf, targetNames } from './model.ts';
import { failedRun, runTests, selectTests } from './run-tests.ts';
import { readTests, settingsOf, targetsOfTest, testNamed } from './tests.ts';
import { openVariant } from './variant.ts';

export const NAME = 'meson';

/** Where the tests are built and run while the owner has no build folder. */
function keptFolder(ctx: Context<unknown>, sourceDir: string, buildType = 'default'): string {
  const real = realPathOf(sourceDir);
  return join(realPathOf(ctx.stateDir()), 'variants', `${basename(real)}-${buildType}-${keyOf(real).slice(0, 8)}`);
}

function openProject(ctx: Context<unknown>, place: ProjectPlace): Project {
  const { sourceDir, configuration, preset, watch } = place;
  const owners = place.buildDir === keptFolder(ctx, sourceDir) ? undefined : place.buildDir;
  const buildDir = place.buildDir && isFile(join(place.buildDir, INFO_PATH)) ? place.buildDir : undefined;
  const typeOptions = () => (configuration ? [`-Dbuildtype=${buildTypeNamed(configuration)}`] : []);

  function configured(): string {
    if (buildDir) return buildDir;
    throw toolFailure(
      'NOT_FOUND',
      `${sourceDir} is not configured yet.`,
      'build_project configures it, or give buildDir.',
    );
  }

  async function programs(request: ProjectRequest): Promise<ProgramChoice[]> {
    const folder = configured();
    if (configuration && buildTypeOf(folder, watch) !== buildTypeNamed(configuration))
      throw toolFailure(
        'NOT_FOUND',
        `${folder} has no configuration "${configuration}".`,
        `It has: ${buildTypeOf(folder)}.`,
      );
    const model = await modelOf(ctx, folder, { watch });
    if (!request.test) return [model.programOf(request.target ?? '', request)];
    const test = testNamed(readTests(folder, watch), request.test);
    const target = targetNames(folder, watch).get(resolve(test.cmd[0] ?? ''));
    if (!target)
      throw toolFailure(
        'INVALID_INPUT',
        `The test ${test.name} runs ${test.cmd[0]}, which is not one of the project's executables, so it cannot be built again.`,
        `Give "target" and "args" instead. It uses: ${targetsOfTest(folder, test).join(', ') || 'no target'}.`,
      );
    const around = <Value>(run: () => Promise<Value>) => inTurn(folder, run, ctx.signal);
    return [
      model.programOf(target, request, {
        ...settingsOf(folder, test),
        writable: [folder],
        overlaid: [sourceDir],
        around,
      }),
    ];
  }

  async function buildInPlace({
    targets = [],
    variables = {},
    generator,
    buildPreset,
    configureOnly,
  }: BuildRequest): Promise<ProjectBuild> {
    if (preset || buildPreset || (generator && generator.toLowerCase() !== 'ninja'))
      throw toolFailure(
        'INVALID_INPUT',
        'Meson has no presets, and is built here only with Ninja.',
        'Give its options in "variables".',
      );
    const folder = owners ?? join(sourceDir, 'build');
    const build = new MesonBuild(ctx, { sourceDir, buildDir: folder });
    const options = [...typeOptions(), ...Object.entries(variables).map(([name, value]) => `-D${name}=${value}`)];
    const work = async () => {
      if (isFile(join(folder, INFO_PATH)))
        checkFolder(folder, sourceDir, variables.buildtype ? undefined : configuration);
      const isReady = await build.configure(options, { always: Object.keys(variables).length > 0 });
      if (isReady && !configureOnly) await build.compile(build.goalsOf(targets));
      return build.outcome;
    };
    return inTurn(folder, work, ctx.signal);
  }

  async function test(request: TestRunRequest): Promise<TestRun> {
    const aside = () => keptFolder(ctx, sourceDir, configuration && buildTypeNamed(configuration));
    const folder = owners ?? (request.build ? aside() : configured());
    const build = new MesonBuild(ctx, { sourceDir, buildDir: folder });
    const work = async () => {
      if (isConfigured(folder)) checkFolder(folder, sourceDir, configuration);
      const isReady = !request.build || (await build.configure([...typeOptions(), FETCH_NOTHING]));
      return isReady ? runTests(ctx, build, request) : failedRun(build.outcome);
    };
    return inTurn(folder, work, ctx.signal);
  }

  const project: Project = {
    buildSystem: NAME,
    sourceDir,
    buildDir,
    database: buildDir && join(buildDir, DATABASE_NAME),
    get driver() {
      return buildDir && driverOf(buildDir);
    },
    staleness: () => buildDir && stalenessOf(buildDir, watch),
    commands: async (file) => (await modelOf(ctx, configured(), { watch, file })).commands(file),
    targets: async () => (await modelOf(ctx, configured(), { watch })).targets(),
    programs,
    programAround: async (compilation, request) =>
      (await modelOf(ctx, configured(), { watch })).programAround(compilation, request),
    async tests(selection) {
      const { tests, unknownNames } = await selectTests(ctx, configured(), selection);
      return { tests, unknownNames, configuration: buildTypeOf(configured()), warnings: [], isWhole: true };
    },
    build: buildInPlace,
    runTests: test,
    variant: (recipe) => openVariant(ctx, { ...project, buildDir: owners && buildDir }, configuration, recipe),
  };
  return project;
}

export const mesonSystem = (ctx: Context<unknown>): BuildSystem => ({
  name: NAME,
  rank: 20,
  sourceMarks: ['meson.build'],
  buildMarks: [INFO_PATH],
  keptBuild: (sourceDir) => keptFolder(ctx, sourceDir),
  describeBuild: (buildDir, watch) => ({
    sourceDir: readInfo(buildDir, 'meson-info', watch).directories.source,
    configurations: [buildTypeOf(buildDir, watch)],
  }),
  open: (place) => openProject(ctx, place),
  resolve: async (request, dependsOn) => (await ctx.use(PROJECT_FINDER)).resolve(request, dependsOn, NAME),
});
