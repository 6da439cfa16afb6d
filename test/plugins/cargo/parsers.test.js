import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ownErrorOf, parseMessages } from '../../../plugins/cargo/messages.ts';
import { joinedOptions, parseCall } from '../../../plugins/cargo/recorder.ts';
import { parseList, parseReports } from '../../../plugins/cargo/tests/libtest.ts';
import { failuresOf } from '../../../plugins/cargo/tests/verdicts.ts';

const DOC_TESTS = readFileSync(new URL('fixtures/doc-tests.txt', import.meta.url), 'utf8');
const SEEDED = { seed: 1, numRuns: 200 };

test("rustdoc's merged and lone examples give a report each", () => {
  const reports = parseReports(DOC_TESTS);
  expect(reports).toMatchObject([
    { passed: 3, failed: 1, ignored: 1 },
    { passed: 1, failed: 0 },
  ]);
  expect(reports[0].failures.get('util/src/lib.rs - add (line 18)')).toMatch(/left: 1/);
});

test('a run passes only if its count and its ending both bear that out', () => {
  const suite = { kind: 'unit', hasHarness: true, tests: [{ name: 'a' }, { name: 'b' }] };
  const judge = (stdout, exitCode) => failuresOf(suite, ['a', 'b'], { stdout, exitCode });
  const summary = (passed) => `test result: ok. ${passed} passed; 0 failed; 0 ignored; 0 measured\n`;
  expect(judge(summary(2), 0)).toEqual(new Map());
  expect([judge(summary(1), 0), judge(summary(2), 1), judge(summary(2), null), judge('', 0)]).toEqual(
    Array(4).fill(undefined),
  );
});

test('a recorded call comes back word for word, with only the variables that cargo added', () => {
  const word = fc.string().filter((text) => !text.includes('\0'));
  fc.assert(
    fc.property(fc.array(word), word, (args, value) => {
      const text = ['/here', args.length, ...args, `ADDED=${value}`, 'TOKEN=secret', ''].join('\0');
      expect(parseCall(text, { TOKEN: 'secret' })).toEqual({ cwd: '/here', args, env: { ADDED: value } });
    }),
    SEEDED,
  );
  expect(joinedOptions(['--cfg', '--test', '-C', 'a=b', 'lib.rs'])).toEqual(['--cfg=--test', '-Ca=b', 'lib.rs']);
});

test('no mixture of lines makes a parser throw', () => {
  const json = ['{"reason":"compiler-message"}', '{"reason":"compiler-message","message":{"level":1}}', '{', 'null'];
  const line = fc.oneof(fc.constantFrom(...DOC_TESTS.split('\n'), ...json), fc.string());
  fc.assert(
    fc.property(fc.array(line, { maxLength: 40 }), (lines) => {
      const text = lines.join('\n');
      for (const parse of [parseList, parseReports, parseMessages]) parse(text, '/root');
      expect(ownErrorOf({ stderr: text }, '/root').severity).toBe('error');
    }),
    SEEDED,
  );
});
