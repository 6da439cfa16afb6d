import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, connect, folder, ROOT } from '../support/ce-kit.js';
import { builtInTools, manifests } from '../support/contract.js';
import { FIXTURES } from './project.js';

// The fixtures were written by 0.1.0 itself, and are never edited.
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const released = readJson(join(FIXTURES, 'interface.json'));

/** How today's schema would break a program that was written for the old one. */
function breaksIn(old, now, isInput, at) {
  if (typeof old !== 'object') return [];
  if (!now) return [`${at} is gone`];
  const lacking = (a = [], b = []) => a.filter((item) => !b.includes(item));
  const differs = (key) => JSON.stringify(old[key]) !== JSON.stringify(now[key]);
  const names = Object.keys(now.properties ?? {});
  const tighter = isInput
    ? [
        ...lacking(now.required, old.required).map((name) => `requires ${name}`),
        ...['minimum', 'minItems', 'minLength'].filter((key) => now[key] > (old[key] ?? -Infinity)),
        ...['maximum', 'maxItems'].filter((key) => now[key] < (old[key] ?? Infinity)),
        ...(old.default !== undefined && differs('default') ? ['has another default'] : []),
      ]
    : lacking(old.required, now.required).map((name) => `may lack ${name}`);
  return [
    ...(differs('type') ? ['has another type'] : []),
    ...(now.enum ? lacking(old.enum, now.enum).map((value) => `lost the value ${value}`) : []),
    ...tighter,
    ...Object.values(old.properties ?? {}).flatMap((property) =>
      lacking(property['x-aliases'], [
        ...names,
        ...Object.values(now.properties ?? {}).flatMap((one) => one['x-aliases'] ?? []),
      ]).map((alias) => `lost the spelling ${alias}`),
    ),
  ]
    .map((text) => `${at} ${text}`)
    .concat(
      Object.entries(old.properties ?? {}).flatMap(([name, property]) => {
        const renamed = isInput && Object.values(now.properties ?? {}).find((one) => one['x-aliases']?.includes(name));
        return breaksIn(property, now.properties?.[name] ?? renamed, isInput, `${at}.${name}`);
      }),
      breaksIn(old.items, now.items, isInput, `${at}[]`),
    );
}

test('the comparison of schemas sees a break', () => {
  const old = { type: 'object', properties: { a: { type: 'string', enum: ['x', 'y'] }, b: { type: 'string' } } };
  const now = { type: 'object', properties: { a: { type: 'string', enum: ['x'] } }, required: ['a'] };
  expect(breaksIn(old, now, true, 't')).toEqual(['t requires a', 't.a lost the value y', 't.b is gone']);
});

test('every released argument, result field and config key is still there, and means the same', () => {
  const breaks = Object.entries(readJson(join(FIXTURES, 'schemas.json'))).flatMap(([name, old]) =>
    breaksIn(old, readJson(join(ROOT, 'schemas', name)), /input|config/.test(name), name),
  );
  expect(breaks).toEqual([]);
});

test('every released plugin, tool, alias and export is still there', async () => {
  expect(manifests.map(({ name }) => name)).toEqual(expect.arrayContaining(released.plugins));
  for (const [name, { aliases, positional }] of Object.entries(released.tools)) {
    const tool = builtInTools.find((candidate) => candidate.name === name);
    expect((tool.aliases ?? []).map((alias) => alias.name ?? alias)).toEqual(expect.arrayContaining(aliases));
    expect(tool.positional, name).toEqual(positional);
  }
  for (const [entry, names] of Object.entries(released.exports))
    expect(Object.keys(await import(join(ROOT, 'dist', `${entry}.js`)))).toEqual(expect.arrayContaining(names));
});

test.each(Object.entries(released.commands))('the command %s keeps its flags', async (name, flags) => {
  const { stdout, exitCode } = await cli([name, '--help']);
  expect(exitCode).toBe(0);
  expect(flags.filter((flag) => !stdout.includes(flag))).toEqual([]);
});

test('a name that a built-in plugin or tool has taken since gives way to an outside one', () => {
  const { givesWay } = readJson(join(ROOT, 'config', 'none.json'));
  // These hold what was released under other names.
  const needed = ['core-services', 'compile-database', 'project-tools'];
  const known = [...released.plugins, ...Object.keys(released.tools), ...needed, ...givesWay];
  expect([...manifests, ...builtInTools].map(({ name }) => name).filter((name) => !known.includes(name))).toEqual([]);
});

test('the presets compiler and project keep exactly their lists', () => {
  for (const [name, tools] of Object.entries(released.presets))
    expect(readJson(join(ROOT, 'config', `${name}.json`)).tools).toEqual(tools);
});

test.each(['cmake-fileapi', 'ctest'])('a list that names only %s still gives the tools that it had', async (plugin) => {
  const { client } = await connect({ cwd: folder({ '.ce-kitrc': `plugins: [${plugin}]` }) });
  const had = Object.keys(released.tools).filter((name) => released.tools[name].plugin === plugin);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(expect.arrayContaining(had));
});

test('a typed plugin that was written for 0.1.0 still type-checks, and every released type is exported', () => {
  const { stdout, status } = spawnSync(
    process.execPath,
    [join(ROOT, 'node_modules/typescript/bin/tsc'), '-p', FIXTURES],
    { encoding: 'utf8' },
  );
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
});
