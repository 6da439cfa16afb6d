import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCalls, stepsOf } from '../../../plugins/make/calls.ts';
import { emptyOutline, parseMakefile } from '../../../plugins/make/makefile.ts';
import { membersOf } from '../../../plugins/make/products.ts';
import { outcomeOfHarness, startsIn } from '../../../plugins/make/suite.ts';

const SEEDED = { seed: 14, numRuns: 200 };

test('any words come back from a record, also after a call that was cut short', () => {
  const word = fc.string().filter((text) => !text.includes('\0'));
  const call = fc.record({
    directory: word,
    argv: fc.array(word, { minLength: 1 }),
    status: fc.option(fc.nat(255), { nil: undefined }),
  });
  const written = ({ directory, argv, status }) => [
    argv.length,
    directory,
    ...argv,
    ...(status === undefined ? [] : [`=${status}`]),
  ];
  fc.assert(
    fc.property(fc.array(call), (calls) => {
      expect(
        parseCalls(
          calls
            .flatMap(written)
            .map((field) => `${field}\0`)
            .join(''),
        ),
      ).toEqual(calls);
    }),
    SEEDED,
  );
});

test('a call is taken apart into what it makes', () => {
  const steps = (line) => stepsOf({ directory: '/p', argv: line.split(' ') });
  expect(steps('cc -c a.c sub/b.c -I x').map(({ output }) => output)).toEqual(['/p/a.o', '/p/b.o']);
  expect(steps('cc -shared -olib.so a.c b.o -lm')).toMatchObject([
    { kind: 'shared-library', output: '/p/lib.so', sources: ['/p/a.c'], inputs: ['/p/b.o'] },
  ]);
  expect(steps('cc -c all.h -o all.h.gch')).toEqual([]);
});

test("a Makefile's outline has its rules, and the variables that are always set", () => {
  const outline = emptyOutline();
  const included = [];
  const text =
    'CC := gcc\nifdef X\nCC = clang\nendif\n-include a.mk\n.PHONY: test\nall: app \\\n check # x\n\tfake: rule\ncheck: ; ./t\nusan: CC = clang\n';
  parseMakefile(text, outline, (name) => included.push(name));
  expect([outline.defaultGoal, outline.variables.get('CC'), included]).toEqual(['all', 'gcc', ['a.mk']]);
  expect(Object.fromEntries(outline.rules)).toEqual({ '.PHONY': ['test'], all: ['app', 'check'], check: [] });
});

test('damaged text and archives are read without a throw', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.uint8Array({ maxLength: 300 }), (text, bytes) => {
      parseMakefile(text, emptyOutline(), () => {});
      expect(outcomeOfHarness(text)).toBe('failed');
      expect(membersOf(Buffer.concat([Buffer.from('!<arch>\n'), bytes])).length).toBeLessThan(6);
    }),
    SEEDED,
  );
});

test("Automake's results: an unexpected pass fails, and a skip is no pass", () => {
  const outcomes = ['PASS', 'XFAIL', 'SKIP', 'XPASS', 'ERROR'].map((word) =>
    outcomeOfHarness(`:test-result: ${word}\n`),
  );
  expect(outcomes).toEqual(['passed', 'passed', 'skipped', 'failed', 'failed']);
});

test('only plain lines of a recipe say how a program is started', () => {
  const script =
    "make[1]: Entering directory '/p/sub'\n./t 'a b'\n./t < in\nmake[1]: Leaving directory '/p/sub'\ncd sub && ./t\n";
  expect(startsIn(script, [{ type: 'executable', name: 'sub/t' }], '/p')).toEqual([
    { target: 'sub/t', args: ['a b'], directory: 'sub' },
    { target: 'sub/t', args: [], directory: 'sub' },
  ]);
});
