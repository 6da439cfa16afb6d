import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDiagnostic, parseDiagnostics } from '../../../src/toolchain/diagnostic-text.ts';

const GCC = `a b.c: In function ‘f’:
a b.c:3:7: error: unused variable ‘x’ [-Werror=unused-variable]
    3 |   int x; puts("x.c:9:9: error: not one");
      |       ^
a b.c:1:5: note: declared here
cc1: all warnings being treated as errors
/usr/bin/ld: a.c:(.text+0x5): undefined reference to \`g'
collect2: error: ld returned 1 exit status
`;
const CLANG_14 = `C:\\src\\a.c:2:7: warning: unused variable 'x' [-Wunused-variable]
  int x; puts("x.c:9:9: error: not one");
      ^
1 warning generated.
`;

test('messages are read with their place, flag and notes, and quoted source is not', () => {
  expect(parseDiagnostics(GCC)).toMatchObject([
    {
      severity: 'error',
      file: 'a b.c',
      line: 3,
      column: 7,
      flag: '-Wunused-variable',
      message: 'unused variable ‘x’',
      notes: [{ line: 1 }],
    },
    { severity: 'error', message: "undefined reference to `g'", symbol: 'g' },
  ]);
  expect(parseDiagnostics(CLANG_14.replaceAll('\n', '\r\n'))).toMatchObject([
    { severity: 'warning', file: 'C:\\src\\a.c', line: 2 },
  ]);
});

test('a formatted message is read back', () => {
  const diagnostic = fc.record({
    severity: fc.constantFrom('error', 'warning'),
    file: fc.stringMatching(/^[a-z][a-z /]{0,9}\.c$/),
    line: fc.integer({ min: 1 }),
    column: fc.integer({ min: 1 }),
    message: fc.stringMatching(/^[a-z][a-z :']{0,30}$/),
  });
  fc.assert(
    fc.property(
      diagnostic,
      (given) => void expect(parseDiagnostics(formatDiagnostic(given))).toMatchObject([{ ...given }]),
    ),
  );
});

test('long runs of any token do not hang it', () => {
  for (const token of [' ', ':1', ': ', ': error', ' [-', '~', '1', '\n']) {
    expect(parseDiagnostics(`${token.repeat(300_000)}!\na.c:1:1: error: last`).at(-1).message).toBe('last');
  }
});

test("gcc 16's nested notes are read with their places", () => {
  const nested = `e.cpp:2:12: error: no matching function for call to 'f(A)'
  • there is 1 candidate
    • candidate 1: 'void f(int)'
      e.cpp:1:18:
          1 | struct A{}; void f(int);
            |                  ^
      • no known conversion for argument 1 from 'A' to 'int'
        e.cpp:1:20:
`;
  expect(parseDiagnostics(nested)[0].notes).toMatchObject([{ line: 1, column: 18 }, { column: 20 }]);
});

test("lld's errors have their symbols, and paths follow the build's folders", () => {
  const log = `make[1]: Entering directory '/p/lib'
a.c:1:1: error: one
make[1]: Leaving directory '/p/lib'
ld.lld: error: undefined symbol: nope(int)
>>> referenced by a.cpp:3 (/p/a.cpp:3)
>>>               a.o:(main)
ld.lld: error: duplicate symbol: dup
>>> defined at a.cpp:2 (/p/a.cpp:2)
>>>            a.o:(dup)
>>> defined at b.cpp:1 (/p/b.cpp:1)
>>>            b.o:(.data+0x0)
`;
  expect(parseDiagnostics(log, '/p')).toMatchObject([
    { origin: { file: '/p/lib/a.c' } },
    { symbol: 'nope(int)', origin: { file: '/p/a.cpp', line: 3 } },
    { symbol: 'dup', cause: 'defined-twice', notes: [{ line: 2 }, { line: 1 }] },
  ]);
});
