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
