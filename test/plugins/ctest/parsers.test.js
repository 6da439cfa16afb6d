import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCMakeMessages } from '../../../plugins/cmake-fileapi/cmake-messages.ts';
import { parseCache } from '../../../plugins/cmake-fileapi/model/cache.ts';
import { ListSplitter } from '../../../plugins/core-services/projects/json-items.ts';
import { stableName } from '../../../plugins/ctest/failed.ts';
import { ResultReader } from '../../../plugins/ctest/results/reader.ts';
import { evaluateSuite } from '../../../plugins/ctest/suite/evaluate.ts';
import { ctestRegex } from '../../../plugins/ctest/suite/regex.ts';
import { verdictOf } from '../../../plugins/ctest/suite/run-rule.ts';
import { parseScript } from '../../../plugins/ctest/suite/script.ts';
import { splitList } from '../../../plugins/ctest/suite/values.ts';
import { folder, writeFiles } from '../../support/ce-kit.js';

const soup = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 40 }).map((parts) => parts.join(''));
const readXml = (text) => {
  const reader = new ResultReader(true, () => {});
  reader.write(text);
  reader.write(null);
};

test('a JSON list gives the same objects however it is cut', () => {
  const objects = fc.array(
    fc.dictionary(fc.string(), fc.oneof(fc.jsonValue({ maxDepth: 2 }), soup('\\', '"', '}', '{', ']', 'é'))),
  );
  fc.assert(
    fc.property(objects, fc.integer({ min: 1, max: 30 }), (items, size) => {
      const bytes = Buffer.from(JSON.stringify(items, null, 1));
      const splitter = new ListSplitter();
      const found = [];
      for (let at = 0; at < bytes.length; at += size)
        splitter.push(bytes.subarray(at, at + size), (item, offset) =>
          found.push(bytes.subarray(offset, offset + item.length).toString()),
        );
      expect([splitter.state, found.map((text) => JSON.parse(text))]).toEqual(['closed', JSON.parse(bytes)]);
    }),
  );
});

test('no text makes a parser throw', () => {
  const directory = folder();
  const commands = soup(
    'add_test(a ',
    'set(a ',
    'if(',
    'else()\n',
    'endif()\n',
    'foreach(a ',
    'endforeach()\n',
    'include(',
    'subdirs(',
    ')\n',
    ')\n',
    '(',
    '"',
    '[[',
    ']]',
    '${',
    '}',
    '\\',
    '#',
    ' a',
    ' NOT',
    ' MATCHES',
    ' *',
    ' RANGE',
    ' .',
    'set_tests_properties(a PROPERTIES ',
  );
  fc.assert(
    fc.property(
      commands,
      (text) => void evaluateSuite(writeFiles(directory, { 'CTestTestfile.cmake': text }), 'Debug', () => {}),
    ),
  );
  fc.assert(
    fc.property(
      soup('A', ':', '=', '"', "'", '//', '\n', '-ADVANCED', 'INTERNAL', '#'),
      (text) => void parseCache(text),
    ),
  );
  fc.assert(
    fc.property(
      soup('CMake Error', ' at ', 'f', ':', '1', ' (x)', '\n', '  '),
      (text) => void parseCMakeMessages(text),
    ),
  );
  fc.assert(
    fc.property(
      soup(
        '<Test Status="failed">',
        '</Test>',
        '<testcase>',
        '<Value>',
        '</Value>',
        '<skipped/>',
        '<',
        '&',
        'x',
        '</a>',
      ),
      readXml,
    ),
  );
});

test('a regex is either usable or refused with a reason', () => {
  fc.assert(
    fc.property(soup(...'ab^$.[]()|*+?\\-{}'), (pattern) => {
      try {
        ctestRegex(pattern, 'include').test('ab-ab');
      } catch (error) {
        expect(error.code).toBe('INVALID_INPUT');
      }
    }),
  );
});

test.each(['"', '\\', '[', '[=', ' ', ':', '(', '-ADVANCED', '-byte object <', '#[', "'"])(
  'a long line of %s does not hang a parser',
  (piece) => {
    const line = piece.repeat(100_000 / piece.length);
    parseScript(`a(${line}`);
    parseCache(`${line}\nA:B=${line}x`);
    parseCMakeMessages(`CMake Error at ${line}`);
    splitList(`;${line}`);
    stableName(line);
    new ListSplitter().push(Buffer.from(`[{"${line}`), () => {});
  },
);

test('the cache keeps help, marks and quoted names', () => {
  const cache = parseCache(
    '//Go\r\n// fast\r\nFAST:BOOL=ON\r\n"A:B":STRING=\'x \'\nFAST-ADVANCED:INTERNAL=1\nFAST-STRINGS:INTERNAL=ON;OFF\n',
  );
  expect([...cache.values()]).toEqual([
    { name: 'FAST', type: 'BOOL', value: 'ON', help: 'Go fast', advanced: true, strings: ['ON', 'OFF'] },
    { name: 'A:B', type: 'STRING', value: 'x ' },
  ]);
});

test.each([
  [{}, 0, 'passed'],
  [{}, 1, 'failed'],
  [{ WILL_FAIL: 'ON' }, 1, 'passed'],
  [{ WILL_FAIL: 'ON' }, null, 'failed'],
  [{ PASS_REGULAR_EXPRESSION: 'no;^done' }, 1, 'passed'],
  [{ FAIL_REGULAR_EXPRESSION: 'warn' }, 0, 'failed'],
  [{ SKIP_RETURN_CODE: '77' }, 77, 'skipped'],
])('with %o, exit code %s means %s', (properties, exitCode, verdict) => {
  expect(verdictOf({ properties }, { exitCode, stdout: 'done\n', stderr: 'warning\n' })).toBe(verdict);
});
