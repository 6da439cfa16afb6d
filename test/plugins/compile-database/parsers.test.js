import fc from 'fast-check';
import { expect, test } from 'vitest';
import { translateCl } from '../../../plugins/core-services/programs/cl-options.ts';
import { windowsWords } from '../../../plugins/core-services/projects/entries.ts';

const quoted = (word) =>
  `"${word.replace(/(\\*)("|$)/g, (_, slashes, quote) => slashes + slashes + (quote && '\\"'))}"`;

test('a Windows command keeps its backslashes', () => {
  expect(windowsWords(String.raw`C:\LLVM\bin\clang-cl.exe -I"C:\my code\inc" -DV=\"1\" \\host\a.c`)).toEqual([
    String.raw`C:\LLVM\bin\clang-cl.exe`,
    String.raw`-IC:\my code\inc`,
    '-DV="1"',
    String.raw`\\host\a.c`,
  ]);
});

test('any words survive being quoted for Windows and split again', () => {
  const word = fc.string({ unit: fc.constantFrom(...'a\\" ') });
  fc.assert(
    fc.property(fc.array(word), (words) => void expect(windowsWords(words.map(quoted).join(' '))).toEqual(words)),
  );
});

test('a path that starts like an option of cl is still a path, and what follows /link is not for the compiler', () => {
  const { words, unknown } = translateCl(['/UX', '/I/inc', '/FI', 'pre.h', '/Users/me/a.c', '/link', '/DEBUG']);
  expect([words.slice(4), unknown]).toEqual([['-UX', '-I/inc', '-include', 'pre.h', '/Users/me/a.c'], []]);
});
