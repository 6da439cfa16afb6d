import { join } from 'node:path';
import { type Context, isFailure, toolFailure } from 'ce-kit/plugin';
import type { BuildRequest, ProjectBuild, ProjectPlace, ProjectTarget } from 'ce-kit/toolchain';
import { keyOf } from '../../src/util/signature.ts';
import { loadState, saveState } from '../../src/util/store.ts';
import { type Built, type Cargo, NotBuilt, openCargo } from './cargo.ts';
import { profileArguments, profileOf } from './folders.ts';
import type { Artifact } from './messages.ts';
import { recordTests } from './tests/project-tests.ts';
import { cratesNamed, cratesOf, idOf, kindOf, selectorOf, type Workspace } from './workspace.ts';

const SWITCHES = ['all-features', 'no-default-features'];

/** `features` and its kind are cargo's own options. Any other variable is a key of its configuration. */
function variableArguments(variables: Record<string, string> = {}): string[] {
  return Object.entries(variables).flatMap(([name, value]) => {
    if (SWITCHES.includes(name)) return /^(1|on|true|yes)$/i.test(value) ? [`--${name}`] : [];
    if (name === 'features' || name === 'target') return [`--${name}=${value}`];
    if (name.includes('.')) return [`--config=${name}=${value}`];
    const fix = `Give features, target, ${SWITCHES.join(', ')}, or a key of cargo's configuration such as profile.dev.opt-level.`;
    throw toolFailure('INVALID_INPUT', `Cargo has no variable "${name.slice(0, 80)}".`, fix);
  });
}

/** Builds the named targets, or what `cargo build` does. It stops at the first that fails. */
export async function buildTargets(cargo: Cargo, names: string[] = []): Promise<Built> {
  const crates = names.flatMap((name) => cratesNamed(cargo.workspace, name));
  const steps: Built[] = [];
  for (const selection of crates.length > 0 ? crates.map(selectorOf) : [[]])
    if (!steps.at(-1)?.outcome.failedStep) steps.push(await cargo.attempt(['build', ...selection]));
  const outcomes = steps.map(({ outcome }) => outcome);
  const last = outcomes.at(-1) as ProjectBuild;
  const distinct = new Map(outcomes.flatMap((step) => step.diagnostics).map((said) => [JSON.stringify(said), said]));
  return {
    artifacts: steps.flatMap(({ artifacts }) => artifacts),
    outcome: {
      ...last,
      diagnostics: [...distinct.values()],
      logs: { ...last.logs, build: outcomes.map(({ logs }) => logs.build ?? '').join('') || undefined },
    },
  };
}

/** Each crate under its id, with what these builds made of it. */
export function targetsOf(workspace: Workspace, artifacts: Artifact[]): ProjectTarget[] {
  const crates = cratesOf(workspace);
  return crates.map((crate) => {
    const { owner, target } = crate;
    const made = artifacts
      .filter((made) => made.manifest_path === owner.manifest_path && made.target.src_path === target.src_path)
      .toSorted((a, b) => Number(a.profile.test) - Number(b.profile.test));
    const isShared = target.kind.some((kind) => /dylib|proc-macro/.test(kind));
    const uses = [owner.name, ...owner.dependencies.flatMap(({ name, path }) => (path ? [name] : []))];
    const libraries = crates.filter((other) => kindOf(other.target) === 'lib' && uses.includes(other.owner.name));
    return {
      name: idOf(crate),
      type: kindOf(target) !== 'lib' ? 'executable' : isShared ? 'shared-library' : 'static-library',
      artifacts: [...new Set(made.flatMap(({ executable, filenames }) => executable ?? filenames))],
      dependencies: libraries.filter((other) => other !== crate).map(idOf),
    };
  });
}

const targetsPath = (ctx: Context<unknown>, { sourceDir, configuration }: ProjectPlace): string =>
  join(ctx.stateDir(), `targets-1-${keyOf([sourceDir, profileOf(configuration)])}.json`);

/** As the owner's last build left them. */
export function recordedTargets(ctx: Context<unknown>, place: ProjectPlace): ProjectTarget[] {
  const targets = loadState<ProjectTarget[]>(targetsPath(ctx, place));
  if (Array.isArray(targets)) return targets;
  throw toolFailure('NOT_FOUND', `The targets of ${place.sourceDir} are not known yet.`, 'build_project records them.');
}

/** Tests that do not build leave the build itself a success, as they do with cargo. */
async function alsoRecordTests(ctx: Context<unknown>, place: ProjectPlace, cargo: Cargo): Promise<void> {
  try {
    await recordTests(ctx, place, cargo);
  } catch (error) {
    if (!(error instanceof NotBuilt) && !isFailure(error, 'UNAVAILABLE', 'TOOL_FAILED')) throw error;
    ctx.noteLimitation(`The tests were not listed: ${error instanceof NotBuilt ? error.summary : error.message}`);
  }
}

/** Builds in the owner's own target folder, which cargo itself locks. */
export async function buildInPlace(
  ctx: Context<unknown>,
  place: ProjectPlace,
  request: BuildRequest,
): Promise<ProjectBuild> {
  if (request.generator || place.preset)
    throw toolFailure('INVALID_INPUT', 'Cargo has no generators or presets.', 'Name a profile as "configuration".');
  const variables = variableArguments(request.variables);
  try {
    const cargo = await openCargo(ctx, {
      sourceDir: place.sourceDir,
      env: place.buildDir ? { CARGO_TARGET_DIR: place.buildDir } : {},
      args: [...profileArguments(place.configuration), ...variables],
    });
    if (request.configureOnly) return { buildDir: cargo.targetDir, configured: true, diagnostics: [], logs: {} };
    const { outcome, artifacts } = await buildTargets(cargo, request.targets);
    saveState(targetsPath(ctx, place), targetsOf(cargo.workspace, artifacts));
    if (!outcome.failedStep && !request.targets?.length && variables.length === 0)
      await alsoRecordTests(ctx, place, cargo);
    return outcome;
  } catch (error) {
    if (error instanceof NotBuilt) return error.build;
    throw error;
  }
}
