import { readFileSync } from 'node:fs';
import { basename, dirname, extname } from 'node:path';
import { toolFailure } from 'ce-kit/plugin';
import {
  type BuildStep,
  groupOptions,
  instructionSetOf,
  OPTIMISATION_LEVEL,
  type Output,
  targetOf,
} from 'ce-kit/toolchain';
import { compareVersions } from '../../src/util/versions.ts';
import { isNightly } from './sanitizers.ts';

const EMITS: Partial<Record<Output, string>> = {
  asm: 'asm',
  ir: 'llvm-ir',
  object: 'obj',
  executable: 'link',
  syntax: 'metadata',
};
const LEVELS: Record<string, string> = { g: '1', fast: '3' };

export const setsLevel = (option: string[]): boolean =>
  OPTIMISATION_LEVEL.test(option[0] ?? '') || /^(-C|--codegen)[ =]?opt[-_]level=/.test(option.join(' '));

/** Takes a C compiler's -O2 as well as rustc's own spellings, and keeps the last, since old releases refuse two. */
function withOneLevel(flags: string[]): string[] {
  const options = groupOptions(flags);
  const last = options.findLast(setsLevel) ?? [];
  const level = OPTIMISATION_LEVEL.exec(last[0] ?? '')?.[1];
  const chosen = level ? ['-C', `opt-level=${LEVELS[level] ?? level}`] : last;
  return [...options.filter((option) => !setsLevel(option)).flat(), ...chosen];
}

const given = (flags: string[], name: string): boolean => flags.some((flag) => flag.startsWith(name));

/** What cargo would supply. rustc's own defaults are the 2015 edition, and a name that a file's may not be. */
export function crateFlags(source: string, flags: string[]): string[] {
  const name = basename(source, extname(source)).replace(/\W/g, '_');
  const isNamed = given(flags, '--crate-name') || readFileSync(source, 'utf8').includes('#![crate_name');
  return [...(given(flags, '--edition') ? [] : ['--edition=2021']), ...(isNamed ? [] : [`--crate-name=${name}`])];
}

function crateType({ compiler, output, flags }: BuildStep, source: string): string[] {
  const text = readFileSync(source, 'utf8');
  if (output === 'executable' || given(flags, '--crate-type') || given(flags, '--test')) return [];
  // As a library, a program would lose main and all that only main calls.
  const isProgram = /^[ \t]{0,8}(pub )?fn main ?\(/m.test(text);
  if (isProgram) return [];
  // An optimising rustc leaves small public functions to their callers' crates, and so shows no code for them.
  const wouldVanish =
    compareVersions(compiler.version, '1.75.0') >= 0 &&
    !/^(|-O0|.*=0)$/.test(groupOptions(flags).findLast(setsLevel)?.join(' ') ?? '') &&
    !/no_mangle|inline\(never\)/.test(text);
  return [
    ...(text.includes('#![crate_type') ? [] : ['--crate-type=lib']),
    ...(wouldVanish ? ['-Clink-dead-code'] : []),
  ];
}

export function rustcArguments(step: BuildStep): string[] {
  const { compiler, source, output, outputPath, flags, linkFlags, lineInfo, intelSyntax, dependencyFile } = step;
  const emit = EMITS[output];
  if (!emit || !source)
    throw toolFailure('INVALID_INPUT', `rustc has no ${output} output.`, 'Ask for asm, ir, object or executable.');
  const isX86 = ['amd64', 'x86'].includes(instructionSetOf(targetOf(compiler.target, flags)));
  // A nightly that crashes leaves a report in the working folder, which is the user's, unless given another.
  const reportsCrashes = isNightly(compiler) && compareVersions(compiler.version, '1.83.0') >= 0;
  return [
    ...crateFlags(source, flags),
    ...crateType(step, source),
    ...(lineInfo && !flags.includes('-g') ? ['-C', 'debuginfo=1'] : []),
    ...(intelSyntax && isX86 ? ['-C', 'llvm-args=-x86-asm-syntax=intel'] : []),
    ...withOneLevel(flags),
    ...(given(flags, '--color') ? [] : ['--color=never']),
    ...(reportsCrashes ? [`-Zmetrics-dir=${dirname(outputPath)}`] : []),
    ...(given(flags, '--emit') ? [] : [`--emit=${emit}`]),
    ...(dependencyFile ? [`--emit=dep-info=${dependencyFile}`] : []),
    ...linkFlags,
    source,
    '-o',
    outputPath,
  ];
}
