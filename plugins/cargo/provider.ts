import { basename, dirname, join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import type { BuildSystem, Project, ProjectPlace, ProjectProgram, ProjectRequest } from 'ce-kit/toolchain';
import { findRepository, isInside, realPathOf, resolveTyped, upwardFrom } from '../../src/util/paths.ts';
import { isFile } from '../../src/util/signature.ts';
import { MANIFEST } from './workspace.ts';

const NAME = 'cargo';
const TRUST = 'Run "ce-kit trust" in the project if you trust it.';

async function openProject(ctx: Context<unknown>, place: ProjectPlace): Promise<Project> {
  const { listTests, runTests, stalenessOf } = await import('./tests/project-tests.ts');
  const project: Project = {
    buildSystem: NAME,
    language: 'rust',
    sourceDir: place.sourceDir,
    buildDir: place.buildDir,
    staleness: () => stalenessOf(ctx, place),
    // Rust has no command for one file, and asking cargo for a crate's may run the project's programs.
    commands: async () => [],
    targets: async () => (await import('./build.ts')).recordedTargets(ctx, place),
    tests: (selection) => listTests(ctx, place, selection),
    runTests: (request) => runTests(ctx, place, request),
    build: async (request) => (await import('./build.ts')).buildInPlace(ctx, place, request),
    variant: async (recipe) => (await import('./variant.ts')).openVariant(ctx, project, place.configuration, recipe),
  };
  return project;
}

/** The folder of the nearest manifest, within one checkout. */
function packageAround(start: string, dependsOn: string[]): string | undefined {
  const top = findRepository(start);
  for (const folder of upwardFrom(start)) {
    dependsOn.push(join(folder, MANIFEST));
    if (isFile(join(folder, MANIFEST))) return folder;
    if (folder === top) break;
  }
  return undefined;
}

/** Even `cargo metadata` can run a clone's wrapper, so nothing here starts cargo before the project is trusted. */
async function resolve(
  ctx: Context<unknown>,
  request: ProjectRequest,
  dependsOn: string[],
): Promise<ProjectProgram | undefined> {
  const { cwd, trusted, readOnly, projectRoot } = ctx.host;
  const start = resolveTyped(cwd, request.projectDir ?? '.');
  const file = request.file && [cwd, start].map((base) => resolveTyped(base, request.file ?? '')).find(isFile);
  const isNamed = Boolean(request.target ?? request.test);
  if (request.buildDir || (request.file ? !file?.endsWith('.rs') : !isNamed)) return undefined;
  const sourceDir = packageAround(file && !request.test ? dirname(file) : start, dependsOn);
  if (!sourceDir) return undefined;
  // The answer rests on trust and on other crates, which no path stands for. This one is gone when the call ends.
  dependsOn.push(ctx.scratch('crate'));

  if (trusted && !readOnly && isInside(realPathOf(sourceDir), realPathOf(projectRoot))) {
    const program = await (await import('./crate/program.ts')).crateProgram(ctx, sourceDir, request, file || undefined);
    if (!program && !isNamed) ctx.noteLimitation(`No crate holds ${request.file}, so it is compiled by itself.`);
    return program;
  }
  const why = "Compiling inside a crate runs cargo, and with it the project's build scripts and wrappers.";
  const fix = readOnly ? 'Switch readOnly off.' : TRUST;
  if (isNamed || request.configuration) throw toolFailure(readOnly ? 'REFUSED' : 'UNTRUSTED', why, fix);
  ctx.noteLimitation(`${basename(file || '')} is compiled by itself, without its crate's settings. ${why} ${fix}`);
  return undefined;
}

export const cargoSystem = (ctx: Context<unknown>): BuildSystem => ({
  name: NAME,
  rank: 30,
  sourceMarks: [MANIFEST],
  // A target folder says nothing of where its sources are, and must not become a second build of a C project.
  buildMarks: [],
  describeBuild: () => ({ configurations: [] }),
  open: (place) => openProject(ctx, place),
  resolve: (request, dependsOn) => resolve(ctx, request, dependsOn),
});
