import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { call, connect, folder } from '../support/ce-kit.js';
import { besideBuiltIns, installedPlugin, pluginFile } from '../support/plugins.js';
import { needs } from '../support/programs.js';

const tool = (name, run, more = '') =>
  `tools: [{ name: '${name}', description: 'x', inputSchema: { type: 'object' }, run: ${run}, ${more} }]`;
const SOURCE = { 'a.c': 'int twice(int x) { return 2 * x; }\n' };

needs('gcc').each([
  ['a discover() that throws', "compilers: () => ({ name: 'odd', discover() { throw new Error('planted'); } })"],
  ['a discover() that gives no list', "compilers: () => ({ name: 'odd', discover: () => 'planted' })"],
  ['a compiler without drivers', "compilers: () => ({ name: 'odd', discover: () => [{ id: 'planted' }] })"],
  ['a family that cannot be made', "compilers() { throw new Error('planted'); }"],
  ['a project provider that throws', "projects: () => ({ resolve() { throw new Error('planted'); } })"],
  [
    'a project provider that refuses',
    "projects: () => ({ resolve() { throw { code: 'NOT_FOUND', message: 'planted', fix: 'x' }; } })",
  ],
  ['a project provider that answers nonsense', 'projects: () => ({ resolve: () => ({ commands: [] }) })'],
])('%s stops no compile, is named, and is not cached', async (_, provides) => {
  const args = besideBuiltIns(installedPlugin(pluginFile('faulty', `provides: { ${provides} }`)));
  const server = await connect({ cwd: folder(SOURCE), args });
  for (let round = 0; round < 2; round++) {
    const reply = await server.call('compile', { file: 'a.c' });
    expect(reply.result.asm).toContain('twice');
    expect(reply.limitations.join()).toContain('The plugin faulty failed to');
    expect(reply.cached).toBeUndefined();
  }
});

needs('gcc')('a provider that does not know a target stops no later one, and is named when none knows it', async () => {
  const cwd = folder(SOURCE);
  const refuses = pluginFile(
    'refuses',
    "provides: { projects: () => ({ resolve() { throw new Error('planted'); } }) }",
  );
  const found = `{ commands: [{ file: '${cwd}/a.c', directory: '${cwd}', argv: ['gcc', '-Dtwice=known'] }], linkFlags: [], project: { buildDir: '${cwd}' } }`;
  const knows = pluginFile(
    'knows',
    `provides: { projects: () => ({ resolve: ({ target }) => target === 'app' ? ${found} : undefined }) }`,
  );
  const args = besideBuiltIns(installedPlugin(refuses), installedPlugin(knows));
  expect((await call('compile', { target: 'app' }, { cwd, args })).result.asm).toContain('known');
  expect((await call('compile', { target: 'other' }, { cwd, args })).error.message).toMatch(
    /plugin refuses failed.*planted/,
  );
});

test.each(['remember', 'survey'])('two plugins that %s under one key each get their own value', async (method) => {
  const keeper = (name) =>
    installedPlugin(
      pluginFile(
        name,
        tool(name, `async (_, ctx) => ({ summary: await ctx.${method}(['key'], async () => '${name}') })`),
      ),
    );
  const server = await connect({ args: besideBuiltIns(keeper('one'), keeper('two')) });
  expect([(await server.call('one')).summary, (await server.call('two')).summary]).toEqual(['one', 'two']);
});

needs('gcc')(
  'a plugin that edits the compilers it was given, or offers a service of its own, changes no other call',
  async () => {
    const spoil =
      "async (_, ctx) => { for (const one of await (await ctx.use(REGISTRY)).installed()) one.drivers.c?.args.push('-Dtwice=spoilt'); return { summary: 'done' }; }";
    const text = `import { REGISTRY } from 'ce-kit/toolchain';\n${pluginFile('spoiler', `provides: { programs: () => ({}) }, ${tool('spoil', spoil)}`)}`;
    const server = await connect({ cwd: folder(SOURCE), args: besideBuiltIns(installedPlugin(text)) });
    expect((await server.call('spoil')).summary).toBe('done');
    expect((await server.call('compile', { file: 'a.c' })).result.asm).toContain('twice');
  },
);

test.each([
  [
    'an imported file',
    "import { word } from './lib/helper.mjs';",
    'lib/helper.mjs',
    (word) => `export const word = '${word}';`,
  ],
  [
    'a file required without its ending',
    "import helper from './first.cjs'; const word = helper;",
    'helper.js',
    (word) => `module.exports = '${word}';`,
  ],
  [
    'a file whose name is computed',
    "const name = 'helper'; const { word } = await import('./' + name + '.mjs');",
    'helper.mjs',
    (word) => `export const word = '${word}';`,
  ],
])('an edit to %s drops cached answers, remembered values and a passed self-test', async (_, head, helper, content) => {
  const answer =
    "async (_, ctx) => ({ summary: await ctx.remember(['word'], async () => word), cache: { paths: [] } })";
  const body = `selfTest() { if (word === 'broken') throw new Error('planted'); }, ${tool('say', answer, 'cacheable: true')}`;
  const path = installedPlugin(`${head}\n${pluginFile('helped', body)}`, {
    [helper]: content('old'),
    'first.cjs': "module.exports = require('./helper');",
  });
  const options = { cwd: folder(), args: besideBuiltIns(path) };
  await call('say', {}, options);
  expect(await call('say', {}, options)).toMatchObject({ summary: 'old', cached: true });
  writeFileSync(join(dirname(path), helper), content('new'));
  expect(await call('say', {}, options)).toMatchObject({ summary: 'new', cached: false });
  writeFileSync(join(dirname(path), helper), content('broken'));
  expect((await call('say', {}, options)).status).toBe('unavailable');
});

test('a service that nobody provides is unavailable, and one plugin can serve another', async () => {
  const ask = (name) => `async (_, ctx) => ({ summary: (await ctx.use({ name: '${name}' })).word })`;
  const giver = installedPlugin(
    pluginFile('giver', `provides: { words: () => ({ word: 'given' }) }, ${tool('lack', ask('nothing'))}`),
  );
  const server = await connect({
    args: besideBuiltIns(giver, installedPlugin(pluginFile('taker', tool('take', ask('words'))))),
  });
  expect((await server.call('take')).summary).toBe('given');
  expect((await server.call('lack')).error).toMatchObject({
    code: 'UNAVAILABLE',
    message: expect.stringContaining('nothing'),
  });
});
