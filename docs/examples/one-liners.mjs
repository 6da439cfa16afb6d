// A build system in a few lines. Each line of programs.txt names a test program and its sources: "check check.c lib.c".
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_FINDER, parseDiagnostics } from 'ce-kit/toolchain';

/** The project in `sourceDir`, built into `buildDir` with a variant's compiler and flags. */
function builder(ctx, { sourceDir, buildDir }, { compiler, flags = [], linkFlags = [] } = {}) {
  const programs = () =>
    readFileSync(join(sourceDir, 'programs.txt'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(' '))
      .map(([name, ...sources]) => ({
        name,
        path: join(buildDir, name),
        files: sources.map((s) => join(sourceDir, s)),
      }));
  return {
    programs,
    commands: async (only) =>
      programs().flatMap(({ name, files }) =>
        files
          .filter((file) => !only || file === only)
          .map((file) => ({
            buildDir,
            target: name,
            command: { file, directory: sourceDir, argv: ['cc', ...flags, '-c', file] },
          })),
      ),
    targets: async () =>
      programs().map(({ name, path }) => ({ name, type: 'executable', artifacts: [path], dependencies: [] })),
    async build() {
      mkdirSync(buildDir, { recursive: true });
      const cc = compiler?.drivers.c.binary ?? 'cc';
      const runs = await Promise.all(
        programs().map(({ path, files }) => ctx.exec(cc, [...flags, ...files, ...linkFlags, '-o', path])),
      );
      const log = runs.map(({ stderr }) => stderr).join('');
      const failedStep = runs.some(({ exitCode }) => exitCode !== 0) ? 'build' : undefined;
      return { buildDir, configured: false, failedStep, diagnostics: parseDiagnostics(log), logs: { build: log } };
    },
  };
}

function open(ctx, { sourceDir, buildDir = join(sourceDir, 'build') }) {
  const { programs, ...own } = builder(ctx, { sourceDir, buildDir });
  const project = {
    ...{ buildSystem: 'one-liners', sourceDir, buildDir, ...own },
    tests: async () => ({
      tests: programs().map(({ name }) => ({ name, directory: '.' })),
      warnings: [],
      isWhole: true,
    }),
    async runTests() {
      if ((await own.build()).failedStep)
        return { built: [], results: [], flaky: [], buildFailure: 'The build failed.' };
      const results = [];
      for (const { name, path } of programs()) {
        const { exitCode } = await ctx.exec(path, [], { confine: { writable: [ctx.scratch()] } });
        const outcome = exitCode === 0 ? 'passed' : 'failed';
        results.push({ name, status: outcome, outcome });
      }
      return { built: ['all'], results, flaky: [] };
    },
    async variant(recipe) {
      const side = await (await ctx.use(PROJECT_FINDER)).sideFolder(project, recipe);
      const { programs: made, ...variant } = builder(ctx, side, recipe);
      const build = () => side.prepare().then(variant.build);
      const run = { passes: ({ exitCode }) => exitCode === 0 };
      async function workload() {
        const built = await build();
        if (built.failedStep) return { runnables: [], failedBuild: built, compiledFiles: 0 };
        const runnables = made().map(({ name, path }) => ({ name, path, isTest: true, run, targets: [name] }));
        return { runnables, compiledFiles: (await variant.commands()).length };
      }
      return { ...variant, buildDir: side.buildDir, sourceDir: side.sourceDir, build, workload };
    },
  };
  return project;
}

export default {
  name: 'one-liners',
  version: '1.0.0',
  host: '>=0.2.0',
  binaries: { cc: { names: ['cc'], install: 'apt install gcc' } },
  provides: {
    projects: (ctx) => ({
      name: 'one-liners',
      rank: 50,
      sourceMarks: ['programs.txt'],
      // It needs no configuring, so the sources' own folder is where its commands are found.
      buildMarks: ['programs.txt'],
      describeBuild: (folder) => ({ sourceDir: folder, configurations: [] }),
      open: ({ sourceDir }) => open(ctx, { sourceDir }),
      resolve: async (request, dependsOn) => (await ctx.use(PROJECT_FINDER)).resolve(request, dependsOn, 'one-liners'),
    }),
  },
};
