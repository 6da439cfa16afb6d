import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { toolFailure } from 'ce-kit/plugin';
import type { CompileCommand } from 'ce-kit/toolchain';
import { shellWords } from '../../../src/util/shell-words.ts';
import { isFile } from '../../../src/util/signature.ts';
import { decodeText } from '../../../src/util/text.ts';

const MAX_FILES = 200;

/** Replaces each `@file` by its words, so that the guard sees what the compiler would. Adds the files to `read`. */
export function expandResponseFiles(words: string[], directory: string, read: string[] = []): string[] {
  let opened = 0;
  const expand = (word: string, above: string[]): string[] => {
    if (!word.startsWith('@')) return [word];
    const path = resolve(directory, word.slice(1));
    if (!isFile(path))
      throw toolFailure(
        'NOT_FOUND',
        `The response file ${path} does not exist.`,
        'Build the project once, or correct the path.',
      );
    if (above.includes(path))
      throw toolFailure('INVALID_INPUT', `The response file ${path} includes itself.`, 'Remove the cycle.');
    if (++opened > MAX_FILES)
      throw toolFailure(
        'INVALID_INPUT',
        `The command has more than the limit of ${MAX_FILES} response files.`,
        'Join them into fewer.',
      );
    read.push(path);
    return shellWords(decodeText(readFileSync(path)), path).flatMap((inner) => expand(inner, [...above, path]));
  };
  return words.flatMap((word) => expand(word, []));
}

/** Its flags as the compiler sees them, short of a response file that is not there yet. */
export function expandedFlags({ argv, directory }: CompileCommand): string[] {
  return argv.flatMap((word) => {
    try {
      return expandResponseFiles([word], directory);
    } catch {
      return [word];
    }
  });
}
