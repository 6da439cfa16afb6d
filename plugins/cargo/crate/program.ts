import { basename } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import type { CompileCommand, ProjectProgram, ProjectRequest, RunSettings } from 'ce-kit/toolchain';
import { displayPath } from '../../../src/util/paths.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { inTurn } from '../../../src/util/turns.ts';
import { asFailure, type Cargo, openCargo } from '../cargo.ts';
import { profileArguments, profileOf, sideFolderOf } from '../folders.ts';
import { recordTestsAside } from '../tests/project-tests.ts';
import { testNamed } from '../tests/select.ts';
import { readableBy } from '../tests/suites.ts';
import { runSettingsOf } from '../tests/verdicts.ts';
import { crateNamed, cratesNamed, idOf, kindOf } from '../workspace.ts';
import { type Candidate, candidatesFor, reads } from './owner.ts';
import { catchCall, commandOf, type RustcCall } from './rustc-call.ts';

interface Found extends Candidate {
  call: RustcCall;
  command: CompileCommand;
}

async function find(ctx: Context<unknown>, cargo: Cargo, candidates: Candidate[], file?: string) {
  // Apart from the target folder, since a compiler inside a build folder counts as the project's own program.
  const driversDir = `${cargo.targetDir}-drivers`;
  let broken: Found | undefined;
  for (const candidate of candidates) {
    const call = await catchCall(ctx, cargo, candidate.crate, candidate.asTests);
    const found = { ...candidate, call, command: commandOf(cargo, call, driversDir) };
    const holdsFile = !file || (await reads(ctx, found.command, file));
    if (holdsFile) return found;
    if (holdsFile === undefined) broken ??= found;
  }
  return broken;
}

async function testProgram(ctx: Context<unknown>, cargo: Cargo, sourceDir: string, name: string) {
  const { plan } = await recordTestsAside(ctx, { sourceDir });
  const test = testNamed(plan, name);
  if (test.suite.kind === 'doc')
    throw toolFailure(
      'UNAVAILABLE',
      `rustdoc builds the example ${name} by itself, so it cannot be built again with other flags.`,
      'run_tests runs it. For any other tool, copy it into a #[test].',
    );
  const candidate = { crate: crateNamed(cargo.workspace, test.suite.crate), asTests: true };
  return { candidates: [candidate], run: runSettingsOf(plan, test.suite, [test]) };
}

function candidatesOf({ workspace }: Cargo, { target, whole }: ProjectRequest, file: string | undefined): Candidate[] {
  if (!target) return candidatesFor(workspace, file ?? '');
  const crates = file && !whole ? cratesNamed(workspace, target) : [crateNamed(workspace, target)];
  return crates.map((crate) => ({ crate, asTests: false }));
}

/** An optimising rustc leaves small functions to the crates that call them, so a library would show no code for those. */
function withEveryFunction({ crate, asTests, command }: Found): CompileCommand {
  const isOptimised = command.argv.some((flag) => /^-Copt-level=[^0]/.test(flag));
  const isLibrary = kindOf(crate.target) === 'lib' && !asTests;
  return isLibrary && isOptimised ? { ...command, argv: [...command.argv, '-Clink-dead-code'] } : command;
}

function noteLimits(ctx: Context<unknown>, { crate, call }: Found, request: ProjectRequest, file?: string): void {
  const root = displayPath(call.source, ctx.host.cwd);
  if (file && !isSamePath(file, call.source))
    ctx.noteLimitation(`${basename(file)} is a module of ${idOf(crate)}, so that crate is compiled, from ${root}.`);
  if (!request.configuration) ctx.noteLimitation('This is Cargo\'s release profile. "configuration" chooses another.');
  if (request.whole && call.options.some((option) => option.startsWith('--extern=')))
    ctx.noteLimitation(`Added flags reach only ${idOf(crate)}. The crates that it uses are as Cargo built them.`);
  if (!request.whole && call.options.includes('-Clinker-plugin-lto'))
    ctx.noteLimitation('This is the code before link-time optimisation.');
}

/** The crate of a file, a target or a test, as a program that any tool can build again. It starts cargo. */
export async function crateProgram(
  ctx: Context<unknown>,
  sourceDir: string,
  request: ProjectRequest,
  file: string | undefined,
): Promise<ProjectProgram | undefined> {
  const configuration = profileOf(request.configuration ?? 'release');
  const targetDir = sideFolderOf(ctx, sourceDir, 'crates');
  // Line tables let a profile or a stack name the lines of the crates that it uses.
  const env = { [`CARGO_PROFILE_${configuration.toUpperCase().replaceAll('-', '_')}_DEBUG`]: '1' };
  try {
    const cargo = await openCargo(ctx, { sourceDir, targetDir, env, args: profileArguments(configuration) });
    const { candidates, run }: { candidates: Candidate[]; run?: Partial<RunSettings> } = request.test
      ? await testProgram(ctx, cargo, sourceDir, request.test)
      : { candidates: candidatesOf(cargo, request, file) };
    const isNamed = request.test || (request.whole && request.target);
    const found = await inTurn(targetDir, () => find(ctx, cargo, candidates, isNamed ? undefined : file));
    if (!found) return undefined;
    const { crate, asTests } = found;
    if (request.whole && kindOf(crate.target) === 'lib' && !asTests)
      throw toolFailure('INVALID_INPUT', `${idOf(crate)} is a library.`, 'Give "test", or a program as "target".');
    noteLimits(ctx, found, request, file);
    return {
      commands: [withEveryFunction(found)],
      linkFlags: [],
      run: { ...run, readable: [...readableBy(cargo), ...(run?.readable ?? [])] },
      project: { buildDir: targetDir, sourceDir, configuration, target: idOf(crate), test: request.test },
    };
  } catch (error) {
    throw asFailure(error);
  }
}
