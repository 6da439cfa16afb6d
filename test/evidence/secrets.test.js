import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, folder } from '../support/ce-kit.js';
import { withTools } from '../support/plugins.js';

const SECRET = 'Zq7-very-private-91x';
const ECHO = '#include <stdio.h>\n#include <stdlib.h>\nint main(void) { puts(getenv("API_TOKEN")); }';

/** Makes a call with a home of its own, and gives the files there that hold any of these texts. */
async function leaks(tool, input, texts, options = {}) {
  const home = folder();
  const record = await call(tool, input, { ...options, env: { CE_KIT_HOME: home, INHERITED: 'inherited-value' } });
  const files = spawnSync('grep', ['-rlaF', ...texts.flatMap((text) => ['-e', text]), home]).stdout.toString();
  return { record, files };
}

test('secrets, URL credentials and inherited values reach no file', async () => {
  const env = { API_TOKEN: SECRET, MODE: 'fast' };
  const input = { source: ECHO, language: 'c', execute: true, env, args: ['https://me:pw-87654321@host.example/'] };
  const { record, files } = await leaks('compile', input, [SECRET, 'pw-87654321', 'inherited-value']);
  expect(record.input.env).toEqual({ API_TOKEN: '***', MODE: 'fast' });
  expect(files).toBe('');
});

test.each([
  ['JSON text', { env: JSON.stringify({ MODE: 'a', GH_TOKEN: SECRET }) }],
  ['a list', { env: ['MODE=a', `DB_PASS=${SECRET}`] }],
  ['shell words', { environment: `MODE=a MYSQL_PWD='${SECRET}'` }],
])('a refused call that gave its variables as %s keeps none', async (_, given) => {
  const { record, files } = await leaks('compile', { sauce: 'int x;', ...given }, [SECRET]);
  expect(record.error.code).toBe('INVALID_INPUT');
  expect(JSON.stringify(record)).not.toContain(SECRET);
  expect(files).toBe('');
});

test('a secret is masked in bytes, when cut short, when quoted and line by line', async () => {
  const args = withTools({
    spill: `({ env: { SIGNING_KEY: key } }, ctx) => {
      ctx.saveView('bytes', Buffer.concat([Buffer.from([0xff]), Buffer.from(key)]));
      return { summary: key.slice(0, 12), result: { quoted: JSON.stringify(key), last: key.split('\\n')[1] } };
    }`,
  });
  const env = { SIGNING_KEY: `${SECRET}\nsecond"line-of-it` };
  const { record, files } = await leaks('spill', { env }, [SECRET.slice(0, 10), 'line-of-it'], { args });
  expect(record).toMatchObject({ summary: '***', result: { quoted: '"***"', last: '***' } });
  expect(files).toBe('');
});

test.each(['compile', 'postgres'])('the secret "%s" damages no id and no path', async (secret) => {
  const cwd = folder({ 'postgres/a.c': 'int main(void) { return 0; }' });
  const record = await call('compile', { file: 'postgres/a.c', execute: true, env: { PGPASSWORD: secret } }, { cwd });
  expect(record).toMatchObject({ operation: 'compile', input: { file: 'postgres/a.c', env: { PGPASSWORD: '***' } } });
  const packed = await call('export_evidence_bundle', { evidenceIds: [record.evidenceId] }, { cwd });
  expect(record.inputFiles[0].path).toBe(join(cwd, 'postgres/a.c'));
  expect(packed.summary).toContain('1 record and 1 source file');
});

test("a pass's name and a secret URL's scheme stay, and a secret is masked under any key", async () => {
  const args = withTools({
    spill: `({ env }) => ({ summary: 'postgres is up for ' + env.PASS, result: { code: env.API_TOKEN, line: JSON.stringify('x\\n' + env.DB_PASS) } })`,
  });
  const env = { PASS: 'instcombine', DB_DSN: 'postgres://u:pw@h/db', API_TOKEN: SECRET, DB_PASS: 'correcthorse' };
  const { record, files } = await leaks('spill', { env }, [SECRET, 'correcthorse'], { args });
  expect(record.summary).toBe('postgres is up for instcombine');
  expect(files).toBe('');
});
