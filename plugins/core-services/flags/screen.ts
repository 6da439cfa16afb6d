import { basename } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Language, splitLinkFlags } from 'ce-kit/toolchain';
import { anyOf } from '../../../src/util/patterns.ts';
import { checkFlags, onlyWrites, unsafeOptions } from './guard.ts';
import { isKnownHarmless } from './harmless.ts';
import { pinnedSysroot } from './sysroot.ts';

/** Why leaving an option out may change what the code means. */
export type Doubt = 'untrusted' | 'unchecked' | 'unusable';

export interface Dropped {
  option: string[];
  doubt?: Doubt;
}

export interface Screening {
  directory: string;
  /** It decides which compiler reads the options. */
  language: Language;
  /** For errors: "the compile command of a.c". */
  origin: string;
  /** For a project that nobody has vouched for: the folders whose contents it decides. */
  untrusted?: string[];
  /** Then any word that is no option names a file to link. */
  isLink?: boolean;
}

/** Matched against an option and its value. None of these changes what a function computes. */
const IN_THE_WAY = anyOf(
  // They leave files in the build folder.
  /^(--?save-(temps|stats)|--?coverage$|-f(test-coverage|profile-arcs|stack-usage)$|-gsplit-dwarf|-f(time-trace|callgraph-info|dump-|opt-info[\w-]*=|save-optimization-record|optimization-record-|crash-diagnostics-dir)|--serialize-diagnostics|-index-|-dump(dir|base))/,
  // They put off code generation until the link, or are errors without that.
  /^-f(lto|(no-)?fat-lto-objects$|whole-program-vtables$|virtual-function-elimination$|thinlto-|split-lto-unit$|use-linker-plugin$|sanitize=cfi[\w-]*$|sanitize-cfi-)/,
  // A precompiled header fits only the very flags and compiler that made it.
  /^(-Xclang )?(-include-pch|-emit-pch|-fno-pch-timestamp)/,
  // CMake adds these to every C++20 file, with modules or without, and makes the map only during a build.
  /^(-fmodules-ts$|-fmodule-mapper=.*\.modmap$|-fdeps-|@.*\.modmap$|-fmodule-(output|only)|-fmodules-reduced-bmi$)/,
  // Clang's header modules are a cache on disk. Without it the same headers are read as text.
  /^-(fmodules$|fcxx-modules$|gmodules$|fmodules-(cache-path|prune-|validate-|user-build-path|ignore-macro)|fbuild-session-)/,
  // Diagnostics are read as text.
  /^-fdiagnostics-(format|add-output|set-output)=/,
);
/** Not on the list of harmless options, but only about what the compiler says or how it finds its parts. */
const SAYS_NOTHING_OF_THE_CODE =
  /^-(v|H|Q|time|(no-)?canonical-prefixes|pass-exit-codes|gen-reproducer.*|R.*|f(no-)?((time|mem|lto|proc-stat)-report.*|opt-info.*|stats|crash-diagnostics.*|error-limit=\d+|temp-file|lto|fat-lto-objects))$/;
/** They change which files are read, in ways that ce-kit cannot follow. */
const UNUSABLE = /^-(i?vfsoverlay|working-directory)/;
const PASSED_ON = /^(-W[la],|-Wp,-MM?D,|-Xlinker |-Xassembler )/;
/** A linker's map, an assembler's listing and their like, within a list that is joined by commas. */
const SIDE_FILE =
  /,(--?(Map|dependency-file|out-implib|MM?D|object_path_lto|dependency_info)[,=][^,]+|--cref|--print-map|-M|-a[cdghlmns]*(=[^,]*)?)(?=,|$)/g;

/** Joins an option that is passed on with its value, which is passed on separately, so that they go or stay as one. */
function joinPassedOn(options: string[][]): string[][] {
  const joined: string[][] = [];
  const wantsValue =
    /^(-Xclang -include(-pch)?|(-Xlinker |-Wl,)--?(Map|dependency-file|out-implib|object_path_lto|dependency_info))$/;
  for (const option of options) {
    const last = joined.at(-1);
    if (last && wantsValue.test(last.join(' '))) last.push(...option);
    else joined.push([...option]);
  }
  return joined.map((option) =>
    option[0] === '-Xclang' && option[1] === '-include' ? ['-include', option[3] ?? ''] : option,
  );
}

/** What is left of an option that is passed on, once the files that it would write are taken out. */
function withoutSideFiles(option: string[]): string[] | undefined {
  const list = option.join(',').replace(/,-Xlinker|,-Wl(?=,)/g, '');
  const rest = list.replace(SIDE_FILE, '');
  if (rest === list) return option;
  return rest.includes(',') && /^-W/.test(rest) ? [rest] : undefined;
}

/**
 * Sorts a build's options into those to use and those to leave out. Throws UNSAFE_FLAG for one that would run code.
 * An untrusted project keeps only what is known to be harmless.
 */
export function screenOptions(
  ctx: Context<unknown>,
  options: string[][],
  { directory, language, origin, untrusted, isLink }: Screening,
): { kept: string[][]; dropped: Dropped[] } {
  const isGuarded = !ctx.host.allowUnsafeFlags;
  const dropped: Dropped[] = [];
  const drop = (option: string[], doubt?: Doubt): string[][] => {
    dropped.push({ option, doubt });
    return [];
  };
  const all = joinPassedOn(options);
  const forced = all.flatMap(([name, header]) => (name === '-include' && header ? [basename(header)] : []));
  const isAlsoText = (precompiled: string) => forced.some((header) => basename(precompiled).startsWith(`${header}.`));

  const usable = all.flatMap((option) => {
    const text = option.join(' ');
    if (/^(-Xclang )?-include-pch/.test(text) && !isAlsoText(option.at(-1) ?? '')) return drop(option, 'unusable');
    if (UNUSABLE.test(text)) return isGuarded ? drop(option, 'unchecked') : [option];
    if (IN_THE_WAY.test(text) || onlyWrites(option)) return drop(option);
    if (!PASSED_ON.test(text)) return [option];
    const rest = withoutSideFiles(option);
    if (rest !== option) drop(rest ? [text.replace(/,.*/, '') + text.match(SIDE_FILE)?.join('')] : option);
    // Code to load is left for the guard to refuse.
    const isUnknown = rest && isGuarded && !/plugin|load|@/.test(text) && unsafeOptions(rest, directory).length > 0;
    return isUnknown ? drop(rest, 'unchecked') : rest ? [rest] : [];
  });
  checkFlags(ctx.host, usable.flat(), origin, directory);
  if (!untrusted || !isGuarded) return { kept: usable, dropped };

  const kept = usable.flatMap((option) => {
    const text = option.join(' ');
    if (language === 'rust') return isKnownHarmless(option, language) ? [option] : drop(option, 'untrusted');
    const sysroot = /^--sysroot[= ](.*)/s.exec(text)?.[1];
    if (sysroot) {
      const path = pinnedSysroot(sysroot, directory, untrusted, origin);
      return path ? [[`--sysroot=${path}`]] : drop(option, 'untrusted');
    }
    const isLibrary = !text.startsWith('-') && (isLink || splitLinkFlags(option).flags.length === 0);
    if (isLibrary || isKnownHarmless(option)) return [option];
    if (!SAYS_NOTHING_OF_THE_CODE.test(text)) return drop(option, 'untrusted');
    ctx.noteLimitation(`Dropped from an untrusted project's command, with no effect on the code: ${text}.`);
    return [];
  });
  // Taking a word out can pair the others anew.
  checkFlags(ctx.host, kept.flat(), origin, directory);
  return { kept, dropped };
}

const DOUBTS: Record<Doubt, { because: string; fix: string }> = {
  untrusted: {
    because: 'it is not known to be harmless and the project is not trusted',
    fix: 'Run "ce-kit trust" in the project if you trust it.',
  },
  unchecked: {
    because: 'what it does cannot be checked',
    fix: 'Set "allowUnsafeFlags: true" in trusted config to keep it.',
  },
  unusable: {
    because: 'ce-kit cannot use it',
    fix: 'Record a build that does without it, or give the whole command as "compileCommand".',
  },
};

/** Forbids an all-clear for each option that may have changed what the code means. */
export function noteDoubts(ctx: Context<unknown>, dropped: Dropped[]): void {
  for (const { option, doubt } of dropped) {
    if (!doubt) continue;
    const { because, fix } = DOUBTS[doubt];
    const lacks = `the build's ${option.join(' ').slice(0, 200)} may change what the code means, and was left out because ${because}`;
    ctx.noteGap({ ground: 'subject', lacks, fix });
  }
}
