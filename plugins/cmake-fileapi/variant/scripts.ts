import { join } from 'node:path';
import type { Compiler } from 'ce-kit/toolchain';
import { entriesOf } from '../../../src/util/store.ts';
import type { CacheEntry } from '../model/cache.ts';
import type { Origin } from './origin.ts';

/** Set anew for the side build, or found again by CMake for its compiler and generator. */
const NOT_CARRIED =
  /^CMAKE_((C|CXX|ASM)_COMPILER(_AR|_RANLIB|_CLANG_SCAN_DEPS)?|\w+_(CLANG_TIDY|CPPCHECK|CPPLINT|INCLUDE_WHAT_YOU_USE)|MAKE_PROGRAM|BUILD_TYPE|CONFIGURATION_TYPES|DEFAULT_\w+|CROSS_CONFIGS|PROJECT_INCLUDE|EXPORT_COMPILE_COMMANDS|INTERPROCEDURAL_OPTIMIZATION\w*|\w+_OUTPUT_DIRECTORY\w*)$|^(EXECUTABLE|LIBRARY)_OUTPUT_PATH$/;

const quoted = (text: string): string => `"${text.replace(/[\\"$]/g, '\\$&')}"`;

/** What a package manager left in the build folder is read from there. Any other path into it is an output. */
function carriedValue({ name, type, value, help }: CacheEntry, { buildDir }: Origin, folder: string): string {
  const isInput =
    type === 'FILEPATH' ||
    /TOOLCHAIN_FILE|PREFIX_PATH|MODULE_PATH|SOURCE_DIR/.test(name) ||
    /configuration file/.test(help ?? '');
  return isInput || !buildDir ? value : `${value}/`.replaceAll(`${buildDir}/`, `${folder}/`).slice(0, -1);
}

/** Sources that the project's own build has fetched are used where they lie, so nothing is downloaded again. */
function fetchedSources({ cache }: Origin): [string, string][] {
  const base = cache.get('FETCHCONTENT_BASE_DIR')?.value;
  return (base ? entriesOf(base) : [])
    .filter((name) => name.endsWith('-src'))
    .map((name) => [`FETCHCONTENT_SOURCE_DIR_${name.slice(0, -'-src'.length).toUpperCase()}`, join(base ?? '', name)]);
}

/** The script for `cmake -C`: the owner's options, with this compiler and the hook that adds the flags. */
export function cacheScript(origin: Origin, compiler: Compiler | undefined, folder: string, hook: string): string {
  const carried = [...origin.cache.values()]
    .filter(
      ({ name, type, value }) =>
        !/^(INTERNAL|STATIC)$/.test(type) && !NOT_CARRIED.test(name) && !value.endsWith('NOTFOUND'),
    )
    .map((entry) => [
      entry.name,
      carriedValue(entry, origin, folder),
      entry.type === 'UNINITIALIZED' ? '' : entry.type,
    ]);
  const drivers = Object.entries({ C: compiler?.drivers.c, CXX: compiler?.drivers['c++'] }).flatMap(
    ([language, driver]) =>
      driver ? [[`CMAKE_${language}_COMPILER`, [driver.binary.path, ...driver.args].join(';')]] : [],
  );
  const theirs = [...origin.cache.values()].filter(({ name }) => !compiler && /^CMAKE_(C|CXX)_COMPILER$/.test(name));
  const own = [
    ...theirs.map(({ name, value }) => [name, value]),
    ['CMAKE_BUILD_TYPE', origin.buildType],
    ['CMAKE_PROJECT_INCLUDE', hook],
    ['CMAKE_EXPORT_COMPILE_COMMANDS', 'ON'],
  ];
  return [...carried, ...fetchedSources(origin), ...drivers, ...own]
    .map(
      ([name = '', value = '', type]) => `set(${quoted(name)} ${quoted(value)} CACHE ${type || 'STRING'} "" FORCE)\n`,
    )
    .join('');
}

/**
 * Runs after each project(). Directory options survive a project that overwrites CMAKE_CXX_FLAGS, and follow the build
 * type's flags, so the level here wins.
 */
export function hookScript(origin: Origin, flags: string[], linkFlags: string[], isElf: boolean): string {
  const theirs = origin.cache.get('CMAKE_PROJECT_INCLUDE')?.value;
  // One group, or CMake would drop the second of two equal words.
  const group = (words: string[]) => `SHELL:${words.map((word) => `"${word.replace(/[\\"]/g, '\\$&')}"`).join(' ')}`;
  const escaped = group(flags).replaceAll('>', '$<ANGLE-R>');
  // clang links a sanitizer's runtime into programs only, which a library built with --no-undefined objects to.
  const forLibraries = '$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>:LINKER:--warn-unresolved-symbols>';
  return [
    ...(theirs ? [`include(${quoted(theirs)})`] : []),
    'if(NOT CE_KIT_VARIANT)',
    '  set(CE_KIT_VARIANT ON)',
    `  add_compile_options(${quoted(`$<$<COMPILE_LANGUAGE:C,CXX>:${escaped}>`)})`,
    `  add_link_options(${quoted(group(linkFlags))}${isElf ? ` ${quoted(forLibraries)}` : ''})`,
    'endif()',
    '',
  ].join('\n');
}
