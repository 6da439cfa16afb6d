import { dirname } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { groupOptions, type Program, type ProgramInput, type ProjectProgram } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { selectCompiler } from '../compilers/registry.ts';
import { expandResponseFiles } from '../flags/response-files.ts';
import { noteDoubts, screenOptions } from '../flags/screen.ts';
import { isInOtherCheckout, isVouchedFor } from '../flags/trust.ts';
import { foldersAround, readCommand } from './command.ts';
import { compilerOfCommand } from './driver.ts';
import { readSource } from './source.ts';
import { withUnityMembers } from './unity.ts';

/** A program before the call's own flags, files and run settings are added. */
export type Base = Pick<Program, 'compiler' | 'units' | 'linkFlags' | 'inline' | 'project'> & {
  run?: ProjectProgram['run'];
  ownFlags: boolean;
};

export interface Asked {
  input: ProgramInput;
  whole: boolean;
  dependsOn: string[];
}

function noteDropped(ctx: Context<unknown>, options: string[]): void {
  const dropped = [...new Set(options)].join(' ');
  const meaning = dropped.includes('-flto') ? ' This is the code before link-time optimisation.' : '';
  if (dropped) ctx.noteLimitation(`Dropped from the compile command: ${dropped}.${meaning}`);
}

/** `alone` leaves out the sources that a command compiles and links beside its own. */
export async function fromCommands(
  ctx: Context<unknown>,
  { input, whole, dependsOn }: Asked,
  { commands, ...found }: Pick<ProjectProgram, 'commands'> & Partial<ProjectProgram>,
  alone = false,
): Promise<Base> {
  const { project, run } = found;
  // A build folder names its own sources, so one in a clone could claim those of the trusted project.
  const buildsOwn = (sourceDir?: string) =>
    sourceDir !== undefined && isVouchedFor(ctx.host, sourceDir) && !isInOtherCheckout(ctx.host, commands[0].file);
  // A pasted command is the user's own word, as "compiler" is.
  const trusted = !project || isVouchedFor(ctx.host, project.buildDir) || buildsOwn(project.sourceDir);
  const readOne = (command: (typeof commands)[number]) => ({
    ...readCommand(ctx, command, dependsOn, trusted),
    members: command.unity,
  });
  const first = readOne(commands[0]);
  const linked = whole && !alone ? first.linkedSources : [];
  const unlisted = linked.filter((file) => !commands.some((command) => command.file === file));
  const read = [first, ...[...commands.slice(1), ...unlisted.map((file) => ({ ...commands[0], file }))].map(readOne)];

  const { directory } = first.unit;
  const linkWords = found.linkFlags?.length ? found.linkFlags : first.linkFlags;
  const link = screenOptions(ctx, groupOptions(expandResponseFiles(linkWords, directory)), {
    directory,
    language: first.unit.language,
    origin: "the project's link command",
    untrusted: trusted ? undefined : foldersAround(ctx, first.unit),
    isLink: true,
  });
  if (whole) noteDoubts(ctx, [...first.droppedFromLink, ...link.dropped]);
  if (whole && read.some(({ imports }) => imports))
    ctx.noteGap({
      ground: 'subject',
      lacks: 'the interfaces of the imported C++ modules were not built again, and may be older than their sources',
      fix: 'Check the whole project, which is built by its own build system: leave out "file".',
    });
  // Another compiler or another level warns about other things, which must not stop the build.
  const isDropped = (flag: string) => (whole || Boolean(input.compiler)) && /^-Werror($|=)/.test(flag);
  noteDropped(ctx, [
    ...read.flatMap(({ dropped, unit }) => [...dropped, ...unit.flags.filter(isDropped)]),
    ...link.dropped.map(({ option }) => option.join(' ')),
  ]);
  for (const { unit, members } of read) for (const file of members ?? [unit.file]) readSource(ctx, file);

  const folders = project
    ? [ctx.host.projectRoot, project.buildDir, project.sourceDir ?? dirname(project.buildDir)]
    : [];
  const compilerOf = ({ driver, unit }: typeof first) =>
    input.compiler
      ? selectCompiler(ctx, input.compiler, unit.language)
      : once(ctx, JSON.stringify([driver, folders]), () => compilerOfCommand(ctx, driver, folders, trusted));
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
