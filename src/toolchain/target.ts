import { arch } from 'node:os';
import type { Platform } from '../plugin/process.ts';

const INSTRUCTION_SETS: [RegExp, string][] = [
  [/^(x86_64|amd64|x64)/, 'amd64'],
  [/^(i[3-6]86|ia32)/, 'x86'],
  [/^(aarch64|arm64)/, 'aarch64'],
  [/^(arm|thumb)/, 'arm32'],
  [/^(powerpc|ppc)/, 'powerpc'],
];
const SYSTEMS: Record<Platform, RegExp> = {
  linux: /linux(?!-android)/,
  darwin: /darwin|macos/,
  win32: /windows|mingw|cygwin/,
};

export function instructionSetOf(triple: string): string {
  return (
    INSTRUCTION_SETS.find(([pattern]) => pattern.test(triple))?.[1] ?? /^(riscv\d+|[^-]*)/.exec(triple)?.[0] ?? triple
  );
}

export function runsHere(triple: string, platform: Platform): boolean {
  return instructionSetOf(triple) === instructionSetOf(arch()) && SYSTEMS[platform].test(triple);
}

/** The triple that these flags compile for, since one clang serves every target. */
export function targetOf(defaultTarget: string, flags: string[]): string {
  const named = flags.map((flag, index) =>
    /^--?target$/.test(flags[index - 1] ?? '') ? flag : /^--target=(.+)/.exec(flag)?.[1],
  );
  return named.findLast(Boolean) ?? defaultTarget;
}
