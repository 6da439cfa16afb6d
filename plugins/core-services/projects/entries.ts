import { dirname, isAbsolute, resolve } from 'node:path';
import { type CompileCommand, type DatabaseEntry, groupOptions, includeOf } from 'ce-kit/toolchain';
import { commandWords } from '../../../src/util/shell-words.ts';
import { isFile } from '../../../src/util/signature.ts';

/** The header that each precompiled file is made from, by absolute paths. */
export type Precompiled = Map<string, string>;

const WINDOWS_COMMAND = /^"?[A-Za-z]:\\/;

/** Tools that watch a build also record the calls that a driver makes to its own front end. */
export const isInnerCall = ([program = '', first = '']: string[]): boolean =>
  /^-cc1(as)?$/.test(first) || /(^|[\\/])cc1(plus|obj|objplus)?(\.exe)?$/.test(program);

/** Splits as a Windows program does, where a backslash is special only before a quote. */
export function windowsWords(command: string): string[] {
  const words = command.match(/(?:\\\\|\\"|"(?:\\\\|\\"|[^"])*"?|[^\s"])+/g) ?? [];
  return words.map((word) =>
    word.replace(/(\\*)"/g, (_, slashes: string) => '\\'.repeat(slashes.length >> 1) + (slashes.length % 2 ? '"' : '')),
  );
}

export const directoryOf = (entry: DatabaseEntry, database: string): string =>
  resolve(dirname(database), entry.directory ?? '.');

/** A file that is named from a folder which is gone, such as Bazel's sandbox, is looked for from the database's. */
export function fileOf(entry: DatabaseEntry, database: string, exists: (folder: string) => boolean): string {
  const directory = directoryOf(entry, database);
  const beside = isAbsolute(entry.file) || exists(directory) ? undefined : resolve(dirname(database), entry.file);
  return beside && isFile(beside) ? beside : resolve(directory, entry.file);
}

/** Meson and Xcode name a header that exists only in its precompiled form, which fits no other flags or compiler. */
function withHeadersAsText(argv: string[], directory: string, precompiled: Precompiled): string[] {
  const options = groupOptions(argv);
  const searched = options.flatMap((option) => (includeOf(option)?.role === 'search' ? [includeOf(option)?.path] : []));
  const headerFor = ([name, value = '']: string[]) => {
    if (name === '-include-pch') return precompiled.get(resolve(directory, value));
    if (name !== '-include' || isFile(resolve(directory, value))) return undefined;
    return ['.', ...searched]
      .flatMap((folder = '') => ['gch', 'pch'].map((ending) => resolve(directory, folder, `${value}.${ending}`)))
      .map((path) => precompiled.get(path))
      .find(Boolean);
  };
  return options.flatMap((option) => {
    const header = headerFor(option);
    return header ? ['-include', header] : option;
  });
}

export function commandOf(
  entry: DatabaseEntry,
  file: string,
  database: string,
  precompiled: Precompiled,
): CompileCommand {
  const directory = directoryOf(entry, database);
  const line = entry.command ?? '';
  const argv = entry.arguments ?? (WINDOWS_COMMAND.test(line) ? windowsWords(line) : commandWords(line, database));
  return { file, directory, argv: precompiled.size > 0 ? withHeadersAsText(argv, directory, precompiled) : argv };
}
