import { basename, dirname, isAbsolute, resolve } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import {
  type CompileCommand,
  groupOptions,
  includeOf,
  type Language,
  languageOfFile,
  type ReadCommand,
  splitLinkFlags,
} from 'ce-kit/toolchain';
import { findRepository, upwardFrom } from '../../../src/util/paths.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { isFile, isFolder } from '../../../src/util/signature.ts';
import { expandResponseFiles } from '../flags/response-files.ts';
import { type Dropped, noteDoubts, screenOptions } from '../flags/screen.ts';
import { isVouchedFor, withRepositories } from '../flags/trust.ts';
import { isInnerCall } from '../projects/entries.ts';
import { isClCommand, translateCl, usualDriverOf } from './cl-options.ts';
import { withBuiltModules } from './modules.ts';
import { withoutPrecompiling } from './precompiled.ts';

export { compilerOfCommand } from './driver.ts';

export interface FullCommand extends ReadCommand {
  /** The other sources that the command compiles and links with this one. */
  linkedSources: string[];
  /** Left out of the link, which matters only to a caller who links. */
  droppedFromLink: Dropped[];
  /** It reads modules as the project last built them. */
  imports: boolean;
}

const LAUNCHER = /^(s?ccache|distcc|icecc|buildcache|env|xcrun)(\.exe)?$/;
const ASSIGNMENT = /^\w+=/;
/** They say where the build puts things, and change nothing about the code. */
const BOOKKEEPING =
  /^(-[cSE]$|--$|-o|-M(M?D?|P|G)$|-M[FTQJ]|-Wp,-MM?D,[^,]*$|-f(no-)?(color-diagnostics|diagnostics-color)|-Winvalid-pch$|-fpch-|-fsyntax-only$|--precompile$)/;
const MODULE_SOURCE = /\.(cppm|ccm|cxxm|c\+\+m|ixx|mpp)$/;
const OTHER_SOURCE = /\.(s|S|sx|m|mm)$/;
/** The unit's language says what these did, and also holds when another file takes this one's place. */
const PLAIN_LANGUAGE = /^-x(?:(c|c\+\+)(?:-header)?|none)$/;

const isSourceName = (word: string): boolean =>
  !word.startsWith('-') && (languageOfFile(word) !== undefined || MODULE_SOURCE.test(word) || OTHER_SOURCE.test(word));

function languageOf(file: string, driver: string, options: string[][]): Language {
  const last = options.findLast(([name]) => name?.startsWith('-x'))?.join('') ?? '';
  const named = PLAIN_LANGUAGE.exec(last)?.[1] as Language | undefined;
  if (named) return named;
  const implied = MODULE_SOURCE.test(file) ? 'c++' : (languageOfFile(file) ?? 'c');
  return implied === 'c' && basename(driver).includes('++') && !/\.(s|S|sx)$/.test(file) ? 'c++' : implied;
}

/** Where to run a command whose folder is gone, as a build's own sandbox is: the folder that it most likely mirrored. */
function standInFor(ctx: Context<unknown>, { file, directory, argv }: CompileCommand): string {
  const leadsToFile = (folder: string) => argv.some((word) => !isAbsolute(word) && resolve(folder, word) === file);
  const standIn = [...upwardFrom(dirname(file))].find(leadsToFile) ?? findRepository(dirname(file)) ?? dirname(file);
  const lacks = `the compile command's folder ${directory} is gone, so it ran in ${standIn}`;
  const readsFromIt = groupOptions(argv).some((option) => {
    const path = includeOf(option)?.path;
    return path && (!isAbsolute(path) || path.startsWith(directory));
  });
  if (readsFromIt)
    ctx.noteGap({
      ground: 'subject',
      lacks: `${lacks}, where its include paths may lead to other headers`,
      fix: 'Build the project and write its compile database again.',
    });
  else ctx.noteLimitation(`T${lacks.slice(1)}.`);
  return standIn;
}

/** The compiler, and its options in the usual driver's spelling with response files expanded. */
function wordsOf({ file, directory, argv }: CompileCommand, dependsOn: string[]) {
  const start = argv.findIndex((word) => !LAUNCHER.test(basename(word)) && !ASSIGNMENT.test(word));
  const [driver, ...written] = start === -1 ? [] : argv.slice(start);
  const fix = 'Write the compile database again, or give the command that the build runs as "compileCommand".';
  if (!driver) throw toolFailure('INVALID_INPUT', `The compile command of ${file} names no compiler.`, fix);
  if (isInnerCall([driver, ...written]))
    throw toolFailure(
      'UNAVAILABLE',
      `The compile command of ${basename(file)} is the call that a compiler made to its own front end (cc1), not the build's call to the compiler.`,
      fix,
    );
  const isUnbuiltMap = (word: string) => word.endsWith('.modmap') && !isFile(resolve(directory, word.slice(1)));
  const words = written.flatMap((word) => {
    if (!isUnbuiltMap(word)) return expandResponseFiles([word], directory, dependsOn);
    dependsOn.push(resolve(directory, word.replace(/^(@|-fmodule-mapper=)/, '')));
    return [word];
  });
  if (!isClCommand(driver, words)) return { driver, words, unknown: [], translated: false };
  return { driver: usualDriverOf(driver), ...translateCl(words), translated: true };
}

/** The folders whose contents an untrusted project decides. */
export const foldersAround = (ctx: Context<unknown>, { file, directory }: Omit<CompileCommand, 'argv'>): string[] =>
  withRepositories([ctx.host.projectRoot, dirname(file), directory]);

/** Takes a build's command line apart. Nothing is run, and its flags have passed the guard. */
export function readCommand(
  ctx: Context<unknown>,
  command: CompileCommand,
  dependsOn: string[] = [],
  trusted: boolean = isVouchedFor(ctx.host, command.file),
): FullCommand {
  const { file } = command;
  const isGone = !isFolder(command.directory);
  if (isGone) dependsOn.push(command.directory);
  const directory = isGone ? standInFor(ctx, command) : command.directory;
  const { driver, words, unknown, translated } = wordsOf({ ...command, directory }, dependsOn);
  if (translated)
    ctx.noteLimitation(
      "The command is in Microsoft's style, and was translated for clang's usual driver. The code may differ in details.",
    );

  const all = groupOptions(words);
  const isOwnSource = (word: string) => !word.startsWith('-') && isSamePath(resolve(directory, word), file);
  const others = all.flatMap(([name = '']) => (isSourceName(name) && !isOwnSource(name) ? [name] : []));
  const options = all.filter(([name = '']) => !BOOKKEEPING.test(name) && !isSourceName(name) && !isOwnSource(name));
  const plain = options.filter((option) => !PLAIN_LANGUAGE.test(option.join('')));
  const modules = withBuiltModules(ctx, plain, { file, directory }, dependsOn);
  const language = languageOf(file, driver, options);
  const screened = screenOptions(ctx, modules.options, {
    directory,
    language,
    origin: `the compile command of ${basename(file)}`,
    untrusted: trusted ? undefined : foldersAround(ctx, { file, directory }),
  });
  const dropped = [...unknown.map((word): Dropped => ({ option: [word], doubt: 'unusable' })), ...screened.dropped];
  const droppedFromLink = dropped.filter(({ option }) => splitLinkFlags(option).flags.length === 0);
  noteDoubts(
    ctx,
    dropped.filter((one) => !droppedFromLink.includes(one)),
  );
  if (modules.imports) ctx.noteLimitation('Imported C++ modules are read as the project last built them.');

  const { flags, linkFlags } = splitLinkFlags(withoutPrecompiling(ctx, screened.kept, directory, dependsOn));
  const links = !translated && !all.some(([name = '']) => /^-[cSE]$/.test(name));
  return {
    driver: /[\\/]/.test(driver) ? resolve(directory, driver) : driver,
    unit: { file, language, flags: [...flags, ...modules.own], directory, ...(!trusted && { untrusted: true }) },
    linkFlags,
    dropped: dropped.map(({ option }) => option.join(' ')),
    droppedFromLink,
    linkedSources: links ? others.map((name) => resolve(directory, name)) : [],
    imports: modules.imports,
  };
}
