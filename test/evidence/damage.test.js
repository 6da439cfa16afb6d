import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, cli, folder, writeFiles } from '../support/ce-kit.js';

const DAMAGES = {
  'is empty': (at) => writeFileSync(join(at, 'record.json'), ''),
  'is other JSON': (at) => writeFileSync(join(at, 'record.json'), '{"views":7}'),
  'is null': (at) => writeFileSync(join(at, 'record.json'), 'null'),
  'is gone from its folder': (at) => rmSync(join(at, 'record.json')),
  'has lost a view': (at) =>
    rmSync(
      join(
        at,
        readdirSync(at).find((name) => name.startsWith('view-')),
      ),
    ),
};

test.each(Object.keys(DAMAGES))('a record that %s is skipped and named', async (damage) => {
  const options = { cwd: folder(), env: { CE_KIT_LEDGER: folder() } };
  const { evidenceId } = await call('compile', { source: 'int a;', language: 'c' }, options);
  await call('record_unknown', { question: 'Still here?' }, options);
  DAMAGES[damage](join(options.env.CE_KIT_LEDGER, 'records', evidenceId.slice(-16, -14), evidenceId));

  expect(await cli(['report'], options)).toMatchObject({ exitCode: 0, stderr: expect.stringContaining(evidenceId) });
  const packed = await call('export_evidence_bundle', {}, options);
  expect(packed.status).toBe('ok');
  expect(packed.limitations.join()).toContain(`${evidenceId} is damaged`);
  expect((await call('export_evidence_bundle', { evidenceIds: [evidenceId] }, options)).status).toBe('error');
  expect((await call('list_evidence', {}, options)).result.openUnknowns).toHaveLength(1);
  expect((await cli(['clean', '--json'], options)).record.removed).toBe(0);
  await cli(['clean', '--older-than', '0s'], options);
  expect((await call('inspect_evidence_view', { evidenceId }, options)).error.code).toBe('NOT_FOUND');
});

test('doctor gives the size of the state, and its advice shrinks it without losing a baseline', async () => {
  const options = { cwd: folder(), env: { CE_KIT_HOME: folder() }, args: ['--plugins', 'evidence'] };
  const report = async () => (await cli(['doctor', '--json', ...options.args], options)).record.result;
  const plugins = join((await report()).config.ledger, '..', 'plugin-state');
  writeFiles(plugins, { 'some/variants/a/big.o': Buffer.alloc(3 << 20, 1), 'some/baselines/a.json': '{}' });
  expect((await report()).state.buildBytes).toBeGreaterThanOrEqual(3 << 20);
  expect((await cli(['doctor', ...options.args], options)).stdout).toMatch(
    /3\.0 MB of side builds[\s\S]*clean --builds/,
  );
  await cli(['clean', '--builds'], options);
  expect((await report()).state.buildBytes).toBe(0);
  expect(existsSync(join(plugins, 'some/baselines/a.json'))).toBe(true);
});
