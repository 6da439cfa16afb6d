import { expect, test } from 'vitest';
import { call, cli, connect, folder, writeFiles } from '../support/ce-kit.js';
import { LINES_PLUGIN, pluginFile } from '../support/plugins.js';

const project = (plugins, config = '') =>
  folder({ ...plugins, '.ce-kitrc': `plugins: [${Object.keys(plugins).map((name) => `./${name}`)}]\n${config}` });
const trusted = async (cwd) => {
  expect((await cli(['trust'], { cwd })).exitCode).toBe(0);
  return cwd;
};
const toolNames = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
const reportOn = async (cwd, name) =>
  (await cli(['doctor', '--json'], { cwd })).record.result.plugins.find((plugin) => plugin.name.includes(name));

test('a plugin of plain data and functions shows up in doctor, the CLI and MCP', async () => {
  const cwd = await trusted(project({ 'lines.mjs': LINES_PLUGIN }));
  expect(await reportOn(cwd, 'lines')).toMatchObject({ state: 'ready', tools: ['count_lines'] });
  const printed = await cli(['count-lines', '--text', 'a\nb\nc\n'], { cwd });
  expect(printed.stdout).toMatch(/^3 lines\n[\s\S]*evidence: ev_count_lines_[0-9a-f]{16}/);
  const server = await connect({ cwd });
  expect(await toolNames(server)).toContain('count_lines');
  expect(await server.call('count_lines', { text: 'a\n' })).toMatchObject({ status: 'ok', result: { lines: 1 } });
});

test('with a failing self-test its tool is unlisted and unavailable, and the rest work', async () => {
  const cwd = await trusted(project({ 'lines.mjs': LINES_PLUGIN.replace("!== '2'", "!== '3'") }));
  const server = await connect({ cwd });
  expect(await toolNames(server)).not.toContain('count_lines');
  const reply = await server.call('count_lines', { text: 'a\n' });
  expect(reply.status).toBe('unavailable');
  expect(reply.error.message).toContain('wc miscounted two lines');
  expect(reply.error.fix).toContain('apt install coreutils');
  expect((await server.call('list_evidence')).result.records[0]).toMatchObject({
    operation: 'count_lines',
    status: 'unavailable',
  });
  expect((await cli(['count_lines', '--text', 'a'], { cwd })).exitCode).toBe(3);
});

test('an untrusted config loads no plugin, and an edit takes trust back', async () => {
  const cwd = project({ 'lines.mjs': `import './helper.mjs';\n${LINES_PLUGIN}` });
  writeFiles(cwd, { 'helper.mjs': "console.error('LOADED');" });
  const before = await cli(['doctor'], { cwd });
  expect(before.stderr).not.toContain('LOADED');
  expect(before.stdout).toContain('skipped until you run "ce-kit trust": plugins../lines.mjs');
  expect((await cli(['count_lines', '--text', 'a'], { cwd })).stderr).toContain('ce-kit trust');

  await trusted(cwd);
  expect((await cli(['doctor'], { cwd })).stderr).toContain('LOADED');
  writeFiles(cwd, { 'helper.mjs': "console.error('LOADED again');" });
  expect((await cli(['doctor'], { cwd })).stderr).not.toContain('LOADED');
  expect((await call('count_lines', { text: 'a\n' }, { cwd, args: ['--config', '.ce-kitrc'] })).status).toBe('ok');
});

test('each kind of broken plugin is set aside with its reason', async () => {
  const tool = (name, schema = "{ type: 'object' }") =>
    `tools: [{ name: '${name}', description: 'x', inputSchema: ${schema}, run: () => ({ summary: 'ran' }) }]`;
  const cwd = await trusted(
    project(
      {
        'throws.mjs': "throw new Error('boom');",
        'hangs.mjs': pluginFile('hangs', 'selfTest: () => new Promise(() => {})'),
        'union.mjs': pluginFile('union', tool('either', "{ type: 'object', anyOf: [] }")),
        'schema.mjs': pluginFile('schema', tool('odd', "{ type: 'object', properties: { a: { type: 'text' } } }")),
        'future.mjs': pluginFile('future', "host: '>=99'"),
        'squatter.mjs': pluginFile('squatter', tool('list_evidence')),
        'lacking.mjs': pluginFile(
          'lacking',
          "binaries: { nope: { names: ['no-such-program'], install: 'apt install nope' } }",
        ),
        'old.mjs': pluginFile(
          'old',
          "binaries: { wc: { names: ['wc'], version: '>=999', install: 'apt install coreutils' } }",
        ),
        'good.mjs': pluginFile('good', tool('works')),
      },
      'limits: { selfTestS: 5 }',
    ),
  );
  const { plugins } = (await cli(['doctor', '--json'], { cwd })).record.result;
  const reasons = Object.fromEntries(
    plugins.filter(({ state }) => state === 'unavailable').map(({ name, detail }) => [name, detail]),
  );
  expect(reasons).toEqual({
    './throws.mjs': expect.stringContaining('boom'),
    hangs: expect.stringContaining('did not finish in 5 s'),
    './union.mjs': expect.stringContaining('must be flat'),
    schema: expect.stringContaining('inputSchema of odd'),
    './future.mjs': expect.stringContaining('wants ce-kit >=99'),
    squatter: expect.stringContaining('already used by the plugin evidence'),
    lacking: 'no-such-program was not found.',
    old: expect.stringContaining('wc >=999 is needed'),
  });
  expect((await call('works', {}, { cwd })).summary).toBe('ran');
  expect((await cli(['doctor', '--strict'], { cwd })).exitCode).toBe(1);
});

test('a required plugin that fails stops the start', async () => {
  const cwd = await trusted(
    project({ 'bad.mjs': pluginFile('bad', "selfTest() { throw new Error('no'); }") }, 'required: [bad]'),
  );
  expect(await cli(['list_evidence'], { cwd })).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('required plugin bad'),
  });
});

test('a slow self-test does not hold up the list, which is then corrected', async () => {
  const gate = folder();
  const body = `async selfTest() {
    const { existsSync } = await import('node:fs');
    while (!existsSync('${gate}/open')) await new Promise((resolve) => setTimeout(resolve, 50));
    throw new Error('late failure');
  }, tools: [{ name: 'slow', description: 'x', inputSchema: { type: 'object' }, run: () => ({ summary: 'ran' }) }]`;
  const server = await connect({ cwd: await trusted(project({ 'slow.mjs': pluginFile('slow', body) })) });
  const corrected = new Promise((resolve) => {
    server.client.fallbackNotificationHandler = async ({ method }) => resolve(method);
  });
  expect(await toolNames(server)).toContain('slow');
  const reply = server.call('slow');
  writeFiles(gate, { open: '' });
  expect((await reply).status).toBe('unavailable');
  expect(await corrected).toBe('notifications/tools/list_changed');
  expect(await toolNames(server)).not.toContain('slow');
});

test('a self-test runs once, and again when its program changes', async () => {
  const bin = folder({ probe: '#!/bin/sh\necho 1.0\n' });
  const body = `binaries: { probe: { names: ['probe'], install: 'make' } }, selfTest() { console.log('TESTED'); },
    tools: [{ name: 'noop', description: 'x', inputSchema: { type: 'object' }, run: () => ({ summary: 'ran' }) }]`;
  const cwd = await trusted(project({ 'once.mjs': pluginFile('once', body) }));
  const run = () => cli(['noop', '--json'], { cwd, env: { CE_KIT_TOOL_PROBE: `${bin}/probe` } });
  const first = await run();
  expect(first.stderr).toContain('TESTED');
  expect(first.record.summary).toBe('ran');
  expect((await run()).stderr).not.toContain('TESTED');
  writeFiles(bin, { probe: '#!/bin/sh\necho 2.0.1\n' });
  expect((await run()).stderr).toContain('TESTED');
});

test('hooks run in order, may refuse, and are named when they fail', async () => {
  const hooks = `hooks: {
    check: ({ input }) => { console.error('check'); if (input.text === 'no') return 'not that'; if (input.text === 'throw') throw new Error('oops'); },
    lookup: () => { console.error('lookup'); return null; },
    spawn: ({ argv }) => { console.error('spawn ' + argv[1]); },
    record: () => { console.error('record'); throw new Error('cannot note'); },
    cap: (reply) => ({ ...reply, stamp: 1 }),
  }`;
  const cwd = await trusted(project({ 'lines.mjs': LINES_PLUGIN, 'watch.mjs': pluginFile('watch', hooks) }));
  const run = await cli(['count_lines', '--text', 'a\n', '--json'], { cwd });
  expect(run.stderr).toBe('check\nlookup\nspawn -l\nrecord\n');
  expect(run.record.limitations).toEqual(['The record hook of the plugin watch failed: cannot note']);
  expect((await call('count_lines', { text: 'no' }, { cwd })).error).toMatchObject({
    code: 'REFUSED',
    message: 'Refused by the check hook of the plugin watch: not that',
  });
  expect((await call('count_lines', { text: 'throw' }, { cwd })).error.message).toContain('watch: oops');
  expect((await (await connect({ cwd })).call('count_lines', { text: '' })).stamp).toBe(1);
});

test('a plugin for the first release keeps its host range, and names that built-ins have taken since', async () => {
  const tool =
    "{ name: 'binary_size', description: 'x', inputSchema: { type: 'object' }, run: () => ({ summary: 'mine' }) }";
  const own = pluginFile('meson', `host: '^0.1.0', tools: [${tool}]`);
  const cwd = await trusted(folder({ 'own.mjs': own, '.ce-kitrc': 'plugins: { ./own.mjs: true }' }));
  expect((await call('binary_size', {}, { cwd })).summary).toBe('mine');
  const sibling = await call('type_layout', { source: 'struct s { char c; int i; } v;', language: 'c' }, { cwd });
  expect(sibling.status).toBe('ok');
});
