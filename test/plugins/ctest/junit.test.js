import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { connect, folder } from '../../support/ce-kit.js';

const captured = (name) => fileURLToPath(new URL(`./fixtures/junit/${name}.xml`, import.meta.url));
const saved = (content) => join(folder({ 'results.xml': content }), 'results.xml');

let server;
beforeAll(async () => {
  server = await connect();
});

const GOOGLETEST = { passed: ['S.passes', 'Torn.passes'], failed: ['S.fails'], disabled: ['S.DISABLED_off'] };

test.each([
  ['googletest-1.8', GOOGLETEST],
  ['googletest-1.10', { ...GOOGLETEST, skipped: ['S.skips'] }],
  ['googletest-1.17', { ...GOOGLETEST, skipped: ['S.skips'], failed: ['S.fails', 'Torn (the suite itself)'] }],
  ['catch2', { passed: ['c.global.passes'], failed: ['c.global.fails', 'c.global.throws'] }],
  ['doctest', { passed: ['d.cc.passes'], failed: ['d.cc.fails', 'd.cc.throws'] }],
  [
    'pytest',
    {
      passed: ['test_p.test_passes'],
      failed: ['test_p.test_fails', 'test_p.test_torn', 'test_p.test_skips_torn'],
      skipped: ['test_p.test_skips', 'test_p.test_expected'],
    },
  ],
  [
    'testlog.junit',
    {
      passed: ['m.passes', 'm.tap.1', 'm.tap-dies.1'],
      failed: ['m.fails', 'm.errs', 'm.unexpected', 'm.hangs', 'tap-dies (the suite itself)'],
      skipped: ['m.skips', 'm.tap.2'],
    },
  ],
])('reads %s.xml as its writer meant it', async (writer, expected) => {
  const { result, status } = await server.call('list_test_results', { testXml: captured(writer) });
  const names = {};
  for (const { name, outcome } of result.tests) names[outcome] = [...(names[outcome] ?? []), name];
  expect([names, status]).toEqual([expected, 'ok']);
});

test.each([
  ['ISO-8859-1', Buffer.from([0x63, 0x61, 0x66, 0xe9]), 'café'],
  ['Shift_JIS', Buffer.from([0x8e, 0x8e, 0x8c, 0xb1]), '試験'],
  ['UTF-16', Buffer.from('café'), 'café'],
])('follows a declaration of %s', async (encoding, bytes, name) => {
  const [head, tail] = [`<?xml version="1.0" encoding="${encoding}"?><testsuite><testcase name="`, '"/></testsuite>'];
  const testXml = saved(Buffer.concat([Buffer.from(head), bytes, Buffer.from(tail)]));
  expect((await server.call('get_test_result', { testXml, name })).summary).toBe(`${name}: passed.`);
});

const suite = (inside, counts = '') => `<testsuites><testsuite name="s" ${counts}>${inside}</testsuite></testsuites>`;
const SOUND = '<testcase name="a"/>';

describe.each([
  ['get_test_run_summary', {}],
  ['list_test_results', { names: ['a'] }],
  ['get_test_result', { name: 'a' }],
])('%s', (tool, input) => {
  const saysPassed = async (xml) => {
    const { status, problem, summary } = await server.call(tool, { ...input, testXml: saved(xml) });
    return status === 'ok' && !problem && summary.includes('passed');
  };

  test.each([
    ['an error of the suite', suite(`${SOUND}<error message="in teardown"/>`)],
    ['an error of the run', `<testsuites><failure/><testsuite>${SOUND}</testsuite></testsuites>`],
    ['an error that is only counted', suite(SOUND, 'errors="1"')],
    ['a skip that is only counted', suite(SOUND, 'skipped="1"')],
    ['a failure before a skip', suite('<testcase name="a"><failure/><skipped/></testcase>')],
    ['a second result of that name', suite(`${SOUND}<testcase name="a"><error/></testcase>`)],
    ['nothing but skips', suite('<testcase name="a"><skipped/></testcase>')],
    ['a status that no writer is known to use', suite('<testcase name="a" status="pending"/>')],
    ['no tests', suite('')],
    ['a file that is cut off', `<testsuites><testsuite>${SOUND}<testcase name="b"><fail`],
  ])('does not say passed despite %s', async (_, xml) => expect(await saysPassed(xml)).toBe(false));

  test('says passed of the sound twin', async () => expect(await saysPassed(suite(SOUND, 'errors="0"'))).toBe(true));
});

test("a suite's own error has its output", async () => {
  const testXml = saved(suite(`${SOUND}<error message="in teardown">the trace</error>`));
  const { result } = await server.call('get_test_result', { testXml, name: 's (the suite itself)' });
  expect(result).toMatchObject({ failReason: 'in teardown', output: 'the trace' });
});
