import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, cli, connect, folder } from '../support/ce-kit.js';
import { needs } from '../support/programs.js';

const listed = async (cwd, env, ...args) =>
  (await cli(['tools', '--json', ...args], { cwd, env })).record.tools.map(({ name }) => name);
const ONLY_LEDGER = 'extends: none\nhide: [wait_job]\n';
const ALIAS_BOMB = Array.from({ length: 30 }, (_, n) => `k${n}: &k${n} [${n ? `*k${n - 1}, *k${n - 1}` : 'x'}]`).join(
  '\n',
);
const JSON_FORM = '{\n  // just the ledger\n  "extends": "none",\n  "hide": ["wait_job"],\n}\n';

test.each([
  ['YAML', '.ce-kitrc', ONLY_LEDGER],
  ['YAML with a BOM and CRLF', '.ce-kitrc.yml', `\ufeff${ONLY_LEDGER.replaceAll('\n', '\r\n')}`],
  ['YAML in Latin-1, with an empty key', '.ce-kitrc.yaml', Buffer.from(`# café\n${ONLY_LEDGER}plugins:\n`, 'latin1')],
  ['YAML in flow style', '.ce-kitrc', '{extends: none, hide: [wait_job]}'],
  ['JSON with comments', '.ce-kitrc', JSON_FORM],
  ['JSON in UTF-16', '.ce-kitrc.json', Buffer.from(`\ufeff${JSON_FORM}`, 'utf16le')],
  ['a key of package.json', 'package.json', `{ "name": "x", "ce-kit": ${JSON_FORM} }`],
])('%s is found from a folder below', async (_, name, content) => {
  const tools = await listed(join(folder({ [name]: content, 'a b/é/file': '' }), 'a b/é'));
  expect(tools).toContain('list_evidence');
  expect(tools).not.toContain('wait_job');
  expect(tools).not.toContain('compile');
});

test.each([
  ['plugin: [gcc]', /unknown key "plugin"[\s\S]*Did you mean "plugins"/],
  ['limits: { memory: 1 }', /unknown key "limits.memory"[\s\S]*"memoryMb"/],
  ['sandbox: maybe', /sandbox is wrong.*"require"/],
  ['extends: projct', /no preset "projct"[\s\S]*Did you mean "project"/],
  ['a: 1\n b: [', /not valid YAML.*line 2/],
  ['{ "extends": "none" "hide": [] }', /not valid JSON: comma expected at line 1/],
  ['hide: &self [*self]', /nests deeper|not valid YAML/],
  ['$import: ./evil.js', /uses \$import/],
  ['hide: !!js/function "function () {}"', /not valid YAML/],
])('%j is an error that names the cause', async (content, message) => {
  const { exitCode, stderr } = await cli(['tools'], { cwd: folder({ '.ce-kitrc': content }) });
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(message);
});

test('aliases that double thirty times are refused, not expanded', async () => {
  const { exitCode, stderr } = await cli(['tools'], { cwd: folder({ '.ce-kitrc': ALIAS_BOMB }) });
  expect(exitCode).toBe(2);
  expect(stderr).toContain('aliases expand');
});

test("the project's config lies over the user's, and flags over both", async () => {
  const env = { XDG_CONFIG_HOME: folder({ 'ce-kit/config.yaml': 'hide: [cancel_job]\nplugins: [gcc]' }) };
  const cwd = folder({ '.ce-kitrc': 'plugins: { compiler-explorer: true }' });
  const tools = await listed(cwd, env);
  expect(tools).toEqual(expect.arrayContaining(['compile', 'wait_job']));
  expect(tools.filter((name) => ['cancel_job', 'check_ub'].includes(name))).toEqual([]);
  expect(await listed(cwd, env, '--plugins', 'gcc')).not.toContain('compile');
});

needs('gcc')('a hidden tool still serves the command line, and read-only refuses one that builds', async () => {
  const input = { source: 'int f(void) { return 1; }', language: 'c' };
  expect((await call('compile', input, { cwd: folder({ '.ce-kitrc': 'hide: [compile]' }) })).status).toBe('ok');
  const server = await connect({ args: ['--read-only'] });
  const { tools } = await server.client.listTools();
  expect(tools.length).toBeGreaterThan(3);
  expect(tools.every(({ annotations }) => annotations.readOnlyHint)).toBe(true);
  expect((await server.call('compile', input)).error.code).toBe('REFUSED');
});

test("an untrusted config cannot weaken the user's guards", async () => {
  const env = { XDG_CONFIG_HOME: folder({ 'ce-kit/config.yaml': 'readOnly: true' }) };
  const config = {
    readOnly: false,
    sandbox: 'off',
    allowUnsafeFlags: true,
    runner: 'wsl',
    limits: { memoryMb: 99999, runS: 1 },
    emulators: { amd64: 'x' },
  };
  const { result } = await call(
    'environment_report',
    { deep: false },
    { cwd: folder({ '.ce-kitrc': JSON.stringify(config) }), env },
  );
  expect(result.config.skippedKeys.toSorted()).toEqual([
    'allowUnsafeFlags',
    'emulators',
    'limits.memoryMb',
    'readOnly',
    'runner',
    'sandbox',
  ]);
});

test('state is kept for each project, and never inside it', async () => {
  const [one, two] = [folder(), folder()];
  await call('record_unknown', { question: 'why?' }, { cwd: one });
  expect((await call('list_evidence', {}, { cwd: one })).result.total).toBe(1);
  expect((await call('list_evidence', {}, { cwd: two })).result.total).toBe(0);
  expect(readdirSync(one)).toEqual([]);
  await call('record_unknown', { question: 'why?' }, { cwd: one, env: { CE_KIT_LEDGER: join(two, 'elsewhere') } });
  expect(existsSync(join(two, 'elsewhere/records'))).toBe(true);
});

test('a config that is named may be /dev/null or a pipe', async () => {
  expect((await cli(['schema', 'compile', '--config', '/dev/null'])).exitCode).toBe(0);
  const pipe = join(folder(), 'pipe');
  execFileSync('mkfifo', [pipe]);
  const [{ stdout }] = await Promise.all([cli(['tools', '--config', pipe]), writeFile(pipe, ONLY_LEDGER)]);
  expect(stdout).toContain('list_evidence');
  expect(stdout).not.toContain('compare_assembly');
});
