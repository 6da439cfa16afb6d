import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { inTurn } from '../../src/util/turns.ts';
import { folder, ROOT } from '../support/ce-kit.js';

const bundle = join(folder(), 'turns.mjs');
buildSync({
  entryPoints: [join(ROOT, 'src/util/turns.ts')],
  bundle: true,
  platform: 'node',
  format: 'esm',
  outfile: bundle,
});

const worker = (body, at) =>
  spawn(process.execPath, [
    '--input-type=module',
    '-e',
    `import fs from 'node:fs'; import { inTurn } from '${bundle}'; const at = process.argv[1]; ${body}`,
    at,
  ]);

test('processes that reach one folder by different paths lose no update', async () => {
  const real = folder({ count: '0' });
  const link = join(folder(), 'link');
  symlinkSync(real, link);
  const increments = `for (let n = 0; n < 20; n++) await inTurn(at, async () => {
    const count = Number(fs.readFileSync(at + '/count', 'utf8'));
    await new Promise((resolve) => setTimeout(resolve, 2));
    fs.writeFileSync(at + '/count', String(count + 1));
  });`;
  await Promise.all([real, link, `${real}/.`].map((at) => once(worker(increments, at), 'exit')));
  expect(readFileSync(join(real, 'count'), 'utf8')).toBe('60');
});

test('a waiter can be cancelled, and a killed holder frees the folder', async () => {
  const at = folder();
  const holder = worker(
    `await inTurn(at, () => new Promise(() => { console.log('held'); setInterval(() => {}, 99); }));`,
    at,
  );
  await once(holder.stdout, 'data');
  await expect(inTurn(at, async () => 'got in', AbortSignal.timeout(100))).rejects.toThrow();
  const waiting = inTurn(at, async () => 'got in');
  holder.kill('SIGKILL');
  expect(await waiting).toBe('got in');
});

test('one that waits behind work of its own process can be cancelled too', async () => {
  const at = folder();
  let finish;
  const first = inTurn(
    at,
    () =>
      new Promise((resolve) => {
        finish = resolve;
      }),
  );
  await expect(inTurn(at, async () => 'got in', AbortSignal.timeout(50))).rejects.toThrow();
  finish('done');
  expect(await Promise.all([first, inTurn(at, async () => 'got in')])).toEqual(['done', 'got in']);
});
