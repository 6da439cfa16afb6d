import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseReports } from '../../../../plugins/core-services/detectors/report.ts';
import { sanitizerEnvironment } from '../../../../plugins/core-services/detectors/settings.ts';
import { parseValgrind } from '../../../../plugins/core-services/detectors/valgrind.ts';
import { portProgram } from '../../../../src/toolchain/porting.ts';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}.txt`, import.meta.url), 'utf8');
const file = '/tmp/my demo/bugs.cpp';

test.each(['gcc-12', 'clang-14', 'clang-22'])('reads the reports of %s', (compiler) => {
  expect(parseReports(fixture(compiler))).toMatchObject({
    failures: [],
    findings: [
      { sanitizer: 'undefined', kind: 'signed-integer-overflow', line: 7 },
      { sanitizer: 'address', kind: 'heap-use-after-free', file, line: 3, function: expect.stringContaining('peek') },
      { sanitizer: 'leak', kind: 'memory-leak', file, line: 9 },
      { sanitizer: 'thread', kind: 'data-race', file },
    ],
  });
});

test("gives each of gcc's reports its own kind when their summaries come apart from them", () => {
  const text = `a.c:3:5: runtime error: one\na.c:9:2: runtime error: two
SUMMARY: UndefinedBehaviorSanitizer: invalid-builtin-use a.c:3:5 in \nSUMMARY: UndefinedBehaviorSanitizer: pointer-overflow a.c:9:2 in `;
  expect(parseReports(text).findings.map(({ kind }) => kind)).toEqual(['invalid-builtin-use', 'pointer-overflow']);
});

test("reads valgrind's errors", () => {
  const [finding] = parseValgrind(fixture('valgrind')).findings;
  expect(finding).toMatchObject({ kind: 'invalid-read', file, line: 3 });
  expect(finding.stacks).toHaveLength(3);
});

test("a detector's own failure is no finding", () => {
  const { findings, failures } = parseReports(fixture('no-address-space'));
  expect([findings.length, failures.length > 0]).toEqual([0, true]);
});

test('portable flags say what the program is, and hide nothing', () => {
  const flags = '-O3 -DA=1 -I inc -fwrapv -std=c11 -Werror -mllvm -x -funsigned-char --param a=1 -mavx2 -fno-builtin';
  const program = { compiler: { native: true }, units: [{ flags: flags.split(' ') }], linkFlags: [] };
  expect(portProgram(program, {}, 'meaning').units[0].flags.join(' ')).toBe(
    '-DA=1 -I inc -std=c11 -funsigned-char -mavx2 -fno-builtin',
  );
});

test("a test's own options are kept, and overruled", () => {
  const { ASAN_OPTIONS } = sanitizerEnvironment(
    { leaks: true, logPath: '/a b/log' },
    { ASAN_OPTIONS: 'detect_leaks=0' },
  );
  expect(ASAN_OPTIONS).toMatch(/^detect_leaks=0:detect_leaks=1:.*log_path="\/a b\/log"/);
});

test('no text crashes or stalls a parser', () => {
  const lines = ['clang-22', 'valgrind'].flatMap((name) => fixture(name).split('\n'));
  const line = fc.oneof(fc.constantFrom(...lines), fc.string());
  const filler = fc.constantFrom(' ', '(', ' (a+0x', ':1', ' by thread T1 (mutexes: ', ' at 0x1', ' /');
  fc.assert(
    fc.property(fc.array(line), filler, (parts, repeated) => {
      const text = parts.join('\n') + repeated.repeat(20_000);
      for (const { kind } of [...parseReports(text).findings, ...parseValgrind(text).findings])
        expect(kind).toBeTypeOf('string');
    }),
  );
});
