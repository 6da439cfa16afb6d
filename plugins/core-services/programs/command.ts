import { basename, resolve } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import {
  type CompileCommand,
  type Compiler,
  groupOptions,
  type Language,
  languageOfFile,
  type ReadCommand,
  splitLinkFlags,
} from 'ce-kit/toolchain';
import { findRepository, isInside, realPathOf } from '../../../src/util/paths.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { shellWords } from '../../../src/util/shell-words.ts';
import { isFile } from '../../../src/util/signature.ts';
import { findCompiler, isNamedLikeCompiler } from '../compilers/registry.ts';
import { checkFlags, unsafeOptions } from '../flags/guard.ts';
import { expandResponseFiles } from '../flags/response-files.ts';
import { isVouchedFor } from '../flags/trust.ts';
import { withoutPrecompiling } from './precompiled.ts';

const LAUNCHER = /^(s?ccache|distcc|icecc|buildcache|env)(\.exe)?$/;
const ASSIGNMENT = /^\w+=/;
/** They say where the build puts things, and change nothing about the code. */
const BOOKKEEPING =
  /^(-[cSE]$|--$|-o|-M(M?D?|P|G)$|-M[FTQJ]|-Wp,-MM?D,|-f(no-)?(color-diagnostics|diagnostics-color)|-Winvalid-pch$|-fpch-)/;
/** Matched against an option and its value. None of these changes what a function computes. */
const IN_THE_WAY = [
  // They leave files in the build folder.
  /^(--?save-(temps|stats)|--?coverage$|-f(test-coverage|profile-arcs|stack-usage)$|-gsplit-dwarf|-f(time-trace|callgraph-info|dump-|opt-info[\w-]*=|save-optimization-record|optimization-record-|crash-diagnostics-dir)|--serialize-diagnostics|-index-store-path|-dump(dir|base))/,
  // They put off code generation until the link, or are errors without that.
  /^-f(lto|(no-)?fat-lto-objects$|whole-program-vtables$|virtual-function-elimination$|thinlto-|split-lto-unit$|use-linker-plugin$|sanitize=cfi[\w-]*$|sanitize-cfi-)/,
  // A precompiled header fits only the very flags and compiler that made it.
  /^(-Xclang )?(-include-pch|-emit-pch|-fno-pch-timestamp)/,
  // CMake adds these to every C++20 file, with modules or without, and makes the map only during a build.
  /^(-fmodules-ts$|-fmodule-mapper=.*\.modmap$|-fdeps-|@.*\.modmap$)/,
];
const PASSED_ON = /^(-W[la],|-Xlinker )/;

/** Joins an option that is passed on with its value, which is passed on separately, so that they go or stay as one. */
function joinPassedOn(options: string[][]): string[][] {
  const joined: string[][] = [];
  for (const option of options) {
    const last = joined.at(-1);
    const wantsValue = /^(-Xclang -include(-pch)?|(-Xlinker |-Wl,)--?(Map|dependency-file|out-implib))$/;
    if (last && wantsValue.test(last.join(' '))) last.push(...option);
    else joined.push([...option]);
  }
  return joined.map((option) =>
    option[0] === '-Xclang' && option[1] === '-include' ? ['-include', option[3] ?? ''] : option,
  );
}

/** Sorts a build's options into those to use and those to leave out and mention. What is kept has yet to pass the guard. */
export function sortOptions(options: string[][], directory: string): { kept: string[][]; dropped: string[] } {
  const isDropped = (option: string[]) => {
    const text = option.join(' ');
    if (IN_THE_WAY.some((pattern) => pattern.test(text))) return true;
    // A map file or a listing is everyday. Code to load is not, and is left for the guard to refuse.
    return PASSED_ON.test(text) && !/plugin|load|@/.test(text) && unsafeOptions(option, directory).length > 0;
  };
  const all = joinPassedOn(options).map((option) => ({ option, goes: isDropped(option) }));
  return {
    kept: all.filter(({ goes }) => !goes).map(({ option }) => option),
    dropped: all.filter(({ goes }) => goes).map(({ option }) => option.join(' ')),
  };
}

function languageOf(file: string, driver: string, options: string[][]): Language {
  const named = options
    .findLast(([name]) => name?.startsWith('-x'))
    ?.join('')
    .slice(2);
  if (named === 'c' || named === 'c++') return named;
  const implied = languageOfFile(file) ?? 'c';
  return implied === 'c' && basename(driver).includes('++') && !/\.(s|S|sx)$/.test(file) ? 'c++' : implied;
}

/** Takes a build's command line apart. Nothing is run, and its flags have passed the guard. */
export function readCommand(
  ctx: Context<unknown>,
  { file, directory, argv }: CompileCommand,
  dependsOn: string[] = [],
  trusted: boolean = isVouchedFor(ctx.host, file) || isVouchedFor(ctx.host, directory),
): ReadCommand {
  const start = argv.findIndex((word) => !LAUNCHER.test(basename(word)) && !ASSIGNMENT.test(word));
  const [driver, ...written] = start === -1 ? [] : argv.slice(start);
  if (!driver)
    throw toolFailure(
      'INVALID_INPUT',
      `The compile command of ${file} names no compiler.`,
      'Configure the project again.',
    );
  const isUnbuiltMap = (word: string) => word.endsWith('.modmap') && !isFile(resolve(directory, word.slice(1)));
  const words = written.flatMap((word) =>
    isUnbuiltMap(word) ? [word] : expandResponseFiles([word], directory, dependsOn),
  );
  const isSource = (word: string) => !word.startsWith('-') && isSamePath(resolve(directory, word), file);
  const options = groupOptions(words).filter(([name = '']) => !BOOKKEEPING.test(name) && !isSource(name));
  const { kept, dropped } = sortOptions(options, directory);
  // The unit's language says what -x did, and also holds when another file takes this one's place.
  const used = kept
    .filter((option) => !/^-x(c|c\+\+|none)$/.test(option.join('')))
    .flatMap((option) => withoutPrecompiling(ctx, option, directory, dependsOn));
  checkFlags(ctx.host, used, `the compile command of ${basename(file)}`, directory);
  const { flags, linkFlags } = splitLinkFlags(used);
  return {
    driver: /[\\/]/.test(driver) ? resolve(directory, driver) : driver,
    unit: { file, language: languageOf(file, driver, options), flags, directory, ...(!trusted && { untrusted: true }) },
    linkFlags,
    dropped,
  };
}

/** The compiler that a project's command names. One inside the project is its code, so it waits for trust. */
export async function compilerOfCommand(
  ctx: Context<unknown>,
  driver: string,
  projectFolders: string[],
): Promise<Compiler> {
  const { projectRoot, trusted } = ctx.host;
  const holds = (folder: string) =>
    [driver, realPathOf(driver)].some((path) => isInside(path, folder) || isInside(path, realPathOf(folder)));
  const onSearchPath = () =>
    ctx
      .scanPrograms(new RegExp(`^${basename(driver).replace(/[^\w-]/g, '\\$&')}$`))
      .some((path) => realPathOf(path) === realPathOf(driver));
  const hasPath = /[\\/]/.test(driver);
  // A config file deeper in the clone must not make the rest of it count as outside.
  const folders = projectFolders.flatMap((folder) => [folder, findRepository(folder) ?? folder]);
  const fix = 'Run "ce-kit trust" in the project if you trust it, or give "compiler".';
  if (hasPath && folders.some(holds) && !(trusted && holds(projectRoot)) && !onSearchPath())
    throw toolFailure('UNTRUSTED', `The compile command runs ${driver}, which is inside the project.`, fix);
  // Telling which compiler a program is means running it.
  if (hasPath && folders.length > 0 && !trusted && !isNamedLikeCompiler(basename(driver)))
    throw toolFailure('UNTRUSTED', `The compile command runs ${driver}, which is not named like a compiler.`, fix);
  const compiler = await findCompiler(ctx, driver);
  if (compiler) return compiler;
  throw toolFailure(
    'UNAVAILABLE',
    `The compile command runs ${driver}, which is not installed.`,
    'Install it, or give "compiler".',
  );
}

/** A command line pasted from a build log, with the `cd` that Make puts in front. One command for each source in it. */
export function parsePastedCommand(text: string, cwd: string): [CompileCommand, ...CompileCommand[]] {
  const line = text.replace(/\\\r?\n/g, ' ').trim();
  let words = shellWords(line.replace(/^(\[[\d/% ]+\]|\$|\+|libtool: compile:)\s/, ''), 'compileCommand');
  let directory = cwd;
  if (words[0] === 'cd' && words[2] === '&&') [directory, words] = [resolve(cwd, words[1] ?? ''), words.slice(3)];
  // CMake wraps a link in ": && ... && :", and a log may go on with a pipe or another command.
  if (words[0] === ':' && words[1] === '&&') words = words.slice(2);
  const end = words.findIndex((word) => /^(&&|\|\|?|;|2?>.*)$/.test(word));
  const [driver = '', ...rest] = end === -1 ? words : words.slice(0, end);
  const options = groupOptions(rest);
  const isSource = ([name = '']: string[]) => !name.startsWith('-') && languageOfFile(name) !== undefined;
  const common = options.filter((option) => !isSource(option)).flat();
  const [first, ...others] = options
    .filter(isSource)
    .map(([name = '']) => ({ file: resolve(directory, name), directory, argv: [driver, ...common] }));
  if (!first)
    throw toolFailure(
      'INVALID_INPUT',
      'compileCommand names no source file.',
      'Paste the whole line, from the compiler to the source.',
    );
  return [first, ...others];
}
