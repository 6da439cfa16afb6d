import { lstatSync, readFileSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { isInside, upwardFrom } from '../../src/util/paths.ts';
import { isFile } from '../../src/util/signature.ts';
import { TEST_FILE } from './suite/evaluate.ts';

/** A command starts a line or follows a bracket comment. Text in a string may match too, which only refuses more. */
const COMMAND = /(?:^|[\n\]])[^\w\n\]#"(]*(\w+)\s*(?=\()/g;
const DECLARES =
  /^(add_test|set_(tests|directory)_properties|(un)?set|list|(else|end)?if|else|(end)?foreach|return|message|cmake_(policy|minimum_required)|include_guard)$/;
const READS = /^(include|subdirs|add_subdirectory)$/;
/** One path that CMake takes as it is written. */
const LITERAL = /\(\s*(?:"([^"$\\;@\r\n]+)"|([\w./+-]+))(?:\s+OPTIONAL)?\s*\)/y;

/** A link or `..` could lead ctest to another file than the one that was checked. */
const isPlainPath = (path: string, top: string): boolean =>
  isInside(path, top) && [...upwardFrom(path)].every((part) => !isInside(part, top) || !isLink(part));

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

/**
 * Why ctest might run a program while it lists the tests of this real folder, or nothing if its files only declare them.
 * It reads every branch as plain text, so the answer does not rest on ce-kit evaluating CMake exactly as ctest does.
 */
export function mayRunCode(buildDir: string): string | undefined {
  const pending = new Map<string, { file: string; directory: string }>();
  const add = (file: string, directory: string) => pending.set(`${file}\0${directory}`, { file, directory });
  const enter = (directory: string) => {
    for (const name of [TEST_FILE, 'DartTestfile.txt']) add(join(directory, name), directory);
  };
  add(join(buildDir, 'CTestCustom.cmake'), buildDir);
  enter(buildDir);

  for (const { file, directory } of pending.values()) {
    if (!isPlainPath(file, buildDir)) return `${file} is outside the build folder, or is reached through a link.`;
    if (!isFile(file)) continue;
    const text = readFileSync(file, 'utf8');
    for (const { 0: whole, 1: written = '', index } of text.matchAll(COMMAND)) {
      const name = written.toLowerCase();
      if (DECLARES.test(name)) continue;
      if (!READS.test(name)) return `${file} calls ${name.slice(0, 80)}().`;
      LITERAL.lastIndex = index + whole.length;
      const [call = '', quoted, path = quoted] = LITERAL.exec(text) ?? [];
      const isInclude = name === 'include';
      // A relative include is first looked for among the modules, and subdirs would take OPTIONAL for a folder.
      const isKnown =
        path && !/\.\.|^~|[\uFFFD\p{Cc}]/u.test(path) && (isInclude ? isAbsolute(path) : !/\sOPTIONAL/.test(call));
      if (!isKnown || (name === 'add_subdirectory' && isAbsolute(path)))
        return `${file} calls ${name}() with a path that cannot be checked.`;
      if (isInclude) add(resolve(path), directory);
      else enter(resolve(directory, path));
    }
  }
  return undefined;
}
