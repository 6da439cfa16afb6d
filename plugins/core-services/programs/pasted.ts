import { resolve } from 'node:path';
import { toolFailure } from 'ce-kit/plugin';
import { type CompileCommand, groupOptions, languageOfFile } from 'ce-kit/toolchain';
import { shellWords } from '../../../src/util/shell-words.ts';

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
  const isSource = ([name = '']: string[]) => !/^(-|\/(FI|Y[cu]))/.test(name) && languageOfFile(name) !== undefined;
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
