import { dirname } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import {
  groupOptions,
  type Language,
  languageOfFile,
  PROJECT_FINDER,
  type Program,
  type ProgramInput,
  type ProjectProgram,
  type Resolving,
  splitLinkFlags,
  type Unit,
} from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { shellWords } from '../../../src/util/shell-words.ts';
import { selectCompiler } from '../compilers/registry.ts';
import { checkFlags } from '../flags/guard.ts';
import { expandResponseFiles } from '../flags/response-files.ts';
import { isVouchedFor } from '../flags/trust.ts';
import { compilerOfCommand, parsePastedCommand, readCommand, sortOptions } from './command.ts';
import { runPlaces } from './run-places.ts';
import { isEvidenceReference, pathOfArgument, readSource, writeInlineSource } from './source.ts';
import { withUnityMembers } from './unity.ts';

type Base = Pick<Program, 'compiler' | 'units' | 'linkFlags' | 'inline' | 'project'> & {
  run?: ProjectProgram['run'];
  ownFlags: boolean;
};

const invalid = (message: string, fix: string) => toolFailure('INVALID_INPUT', message, fix);

/** The words of `options` and then `flags`, with response files expanded, past the guard. */
export function userFlags(
  ctx: Context<unknown>,
  input: Pick<ProgramInput, 'options' | 'flags'>,
  origin = 'options',
  dependsOn: string[] = [],
): string[] {
  const words = expandResponseFiles(
    [...shellWords(input.options ?? '', origin), ...(input.flags ?? [])],
    ctx.host.cwd,
    dependsOn,
  );
  checkFlags(ctx.host, words, origin);
  // Each tool chooses its own kind of output.
  return words.filter((word) => word !== '-c' && word !== '-S');
}

function looseUnit(ctx: Context<unknown>, file: string, language: Language | undefined): Unit {
  const path = pathOfArgument(ctx, file);
  readSource(ctx, path);
  const known = language ?? languageOfFile(path) ?? (/\.[sS]$/.test(path) ? 'c' : undefined);
  if (!known)
    throw invalid(`The language of ${file} cannot be told from its name.`, 'Give "language": c, c++, rust or llvm-ir.');
  return { file: path, language: known, flags: [], directory: ctx.host.cwd };
}

function noteDropped(ctx: Context<unknown>, options: string[]): void {
  const dropped = [...new Set(options)].join(' ');
  const meaning = dropped.includes('-flto') ? ' This is the code before link-time optimisation.' : '';
  if (dropped) ctx.noteLimitation(`Dropped from the compile command: ${dropped}.${meaning}`);
}

async function fromCommands(
  ctx: Context<unknown>,
  input: ProgramInput,
  whole: boolean,
  { commands, ...found }: Pick<ProjectProgram, 'commands'> & Partial<ProjectProgram>,
  dependsOn: string[],
): Promise<Base> {
  const { project, run } = found;
  // A pasted command is the user's own word, as "compiler" is.
  const trusted =
    !project || [project.buildDir, project.sourceDir].some((path) => path && isVouchedFor(ctx.host, path));
  const read = commands.map((command) => ({
    ...readCommand(ctx, command, dependsOn, trusted),
    members: command.unity,
  }));
  const [first] = read as [(typeof read)[number]];
  const { directory } = first.unit;
  const link = sortOptions(groupOptions(expandResponseFiles(found.linkFlags ?? first.linkFlags, directory)), directory);
  checkFlags(ctx.host, link.kept.flat(), "the project's link command", directory);
  // Another compiler or another level warns about other things, which must not stop the build.
  const isDropped = (flag: string) => (whole || Boolean(input.compiler)) && /^-Werror($|=)/.test(flag);
  noteDropped(ctx, [
    ...read.flatMap(({ dropped, unit }) => [...dropped, ...unit.flags.filter(isDropped)]),
    ...link.dropped,
  ]);
  for (const { unit, members } of read) for (const file of members ?? [unit.file]) readSource(ctx, file);

  const folders = project
    ? [ctx.host.projectRoot, project.buildDir, project.sourceDir ?? dirname(project.buildDir)]
    : [];
  const compilerOf = ({ driver, unit }: typeof first) =>
    input.compiler
      ? selectCompiler(ctx, input.compiler, unit.language)
      : once(ctx, JSON.stringify([driver, folders]), () => compilerOfCommand(ctx, driver, folders));
  const compiler = await compilerOf(first);
  const units = read.map(async (command) => {
    const own = await compilerOf(command);
    const isSame = own.family === compiler.family && own.version === compiler.version && own.target === compiler.target;
    const flags = command.unit.flags.filter((flag) => !isDropped(flag));
    const unit = { ...command.unit, flags, ...(!isSame && { compiler: own }) };
    return command.members ? withUnityMembers(ctx, own, unit, command.members, whole) : unit;
  });
  return {
    compiler,
    units: (await Promise.all(units)) as Program['units'],
    linkFlags: link.kept.flat(),
    inline: false,
    project,
    run,
    ownFlags: true,
  };
}

async function fromProject(
  ctx: Context<unknown>,
  input: ProgramInput,
  whole: boolean,
  dependsOn: string[],
): Promise<Base | undefined> {
  const { file, projectDir, buildDir, configuration, target, test } = input;
  const finder = await ctx.use(PROJECT_FINDER);
  const found = await finder.resolve({ file, projectDir, buildDir, configuration, target, test, whole }, dependsOn);
  return found && fromCommands(ctx, input, whole, found, dependsOn);
}

async function findBase(
  ctx: Context<unknown>,
  input: ProgramInput,
  whole: boolean,
  dependsOn: string[],
): Promise<Base> {
  const { file, source, compileCommand } = input;
  const given = Object.entries({ file, source, compileCommand }).flatMap(([name, value]) =>
    value === undefined ? [] : [name],
  );
  if (given.length > 1) throw invalid(`"${given[0]}" and "${given[1]}" are both given.`, 'Give one of them.');
  if (compileCommand !== undefined)
    return fromCommands(ctx, input, whole, { commands: parsePastedCommand(compileCommand, ctx.host.cwd) }, dependsOn);

  let unit: Unit;
  if (source !== undefined) {
    if (input.target || input.test)
      throw invalid('"source" cannot be combined with a target or a test.', 'Give one of them.');
    if (!input.language)
      throw invalid('"source" needs "language".', 'Give "language": c, c++, rust or llvm-ir. For a path, use "file".');
    unit = {
      file: writeInlineSource(ctx, source, input.language),
      language: input.language,
      flags: [],
      directory: ctx.host.cwd,
    };
  } else {
    const project = file && isEvidenceReference(file) ? undefined : await fromProject(ctx, input, whole, dependsOn);
    if (project) return project;
    if (!file)
      throw invalid(
        'No program is given.',
        'Give "file", or "source" and "language", or a project\'s "target" or "test".',
      );
    unit = looseUnit(ctx, file, input.language);
  }
  const compiler = await selectCompiler(ctx, input.compiler, unit.language);
  return { compiler, units: [unit], linkFlags: [], inline: source !== undefined, ownFlags: false };
}

/** Turns the arguments that all tools share into a program that can be built. Every flag in it has passed the guard. */
export async function resolveProgram(
  ctx: Context<unknown>,
  input: ProgramInput,
  { whole = false, defaultFlags = [] }: Resolving = {},
): Promise<Program> {
  const dependsOn: string[] = [];
  const given = userFlags(ctx, input, 'options', dependsOn);
  const places = runPlaces(ctx, input);
  const { ownFlags, run, ...base } = await findBase(ctx, input, whole, dependsOn);
  const usesDefault = !ownFlags && input.options === undefined && input.flags === undefined;
  const { flags, linkFlags } = splitLinkFlags(usesDefault ? defaultFlags : given);

  const [main] = base.units;
  const extras = (input.extraFiles ?? [])
    .map((file) => looseUnit(ctx, file, languageOfFile(file) ?? (/\.[sS]$/.test(file) ? 'c' : main.language)))
    .filter(({ file }) => !base.project || !base.units.some((unit) => isSamePath(unit.file, file)));
  const inherited = { flags: main.flags, directory: main.directory, ...(main.untrusted && { untrusted: true }) };
  const units = [...base.units, ...extras.map((unit) => ({ ...unit, ...inherited }))];
  return {
    ...base,
    units: units.map((unit) => ({ ...unit, flags: [...unit.flags, ...flags] })) as Program['units'],
    linkFlags: [...base.linkFlags, ...linkFlags],
    dependsOn,
    run: {
      ...run,
      ...(places.cwd && { cwd: places.cwd, readable: [...(run?.readable ?? []), places.cwd] }),
      ...(places.writable.length > 0 && { writable: [...(run?.writable ?? []), ...places.writable] }),
      args: input.args ?? run?.args ?? [],
      stdin: input.stdin,
      env: { ...run?.env, ...input.env },
      timeoutS: input.runTimeoutS ?? run?.timeoutS ?? ctx.host.limits.runS,
    },
  };
}
