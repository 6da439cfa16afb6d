import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { call, cli, connect, folder, ROOT } from '../support/ce-kit.js';

test('the stored record is the one that was answered, and fits the published schema', async () => {
  const cwd = folder({ 'a.c': 'int f(void) { return 1; }' });
  const record = await call('compile', { file: 'a.c' }, { cwd });
  expect((await call('inspect_evidence_view', { evidenceId: record.evidenceId }, { cwd })).result).toEqual(record);
  expect(
    new Ajv({ strict: false }).validate(JSON.parse(readFileSync(join(ROOT, 'schemas/record.json'), 'utf8')), record),
  ).toBe(true);
  expect(record.inputFiles[0]).toMatchObject({
    path: join(cwd, 'a.c'),
    sha256: expect.stringMatching(/^[0-9a-f]{64}$/),
  });
  expect(record.tools[0].version).toMatch(/^\d+\./);
  expect(record.commands[0]).toMatchObject({ exitCode: 0, argv: expect.arrayContaining(['-S']) });
});

test('records are listed newest first, by operation or status, in pages', async () => {
  const server = await connect();
  for (const question of ['a', 'b', 'c']) await server.call('record_unknown', { question });
  await server.call('compile', {});
  const list = async (input) => (await server.call('list_evidence', input)).result;
  expect((await list({})).records.map(({ operation }) => operation)).toEqual([
    'compile',
    'record_unknown',
    'record_unknown',
    'record_unknown',
  ]);
  expect(await list({ status: 'error' })).toMatchObject({ total: 1 });
  expect(await list({ operation: 'record_unknown', limit: 1, offset: 1 })).toMatchObject({
    total: 3,
    nextOffset: 2,
    records: [{ summary: expect.stringMatching(/: b$/) }],
  });
  expect((await server.call('inspect_evidence_view', { evidenceId: '../../etc' })).error.code).toBe('INVALID_INPUT');
});

test('an open question needs real evidence, and a reason to be resolved', async () => {
  const server = await connect();
  const { evidenceId } = await server.call('compile', { source: 'int x;', language: 'c' });
  expect(
    (await server.call('record_unknown', { question: 'q', supportingEvidence: ['ev_compile_0000000000000000'] })).error
      .code,
  ).toBe('NOT_FOUND');
  const { unknownId } = (await server.call('record_unknown', { question: 'Is x used?' })).result.unknown;
  expect((await server.call('list_evidence')).result.openUnknowns).toEqual([{ unknownId, question: 'Is x used?' }]);
  const update = (input) => server.call('update_unknown', { unknownId, ...input });
  expect((await update({ status: 'resolved' })).error.message).toContain('reason');
  expect((await update({ status: 'resolved', resolution: 'No' })).error.message).toContain('evidence');
  await Promise.all([update({ note: 'looked' }), update({ addContradictingEvidence: evidenceId })]);
  expect((await update({ status: 'resolved', resolution: 'No' })).result.unknown).toMatchObject({
    status: 'resolved',
    notes: ['looked'],
    contradictingEvidence: [evidenceId],
  });
  expect((await server.call('list_evidence')).result.openUnknowns).toEqual([]);
});

test('clean spares what is cited, and a damaged record hides no other', async () => {
  const options = { cwd: folder(), env: { CE_KIT_LEDGER: folder() } };
  const [cited, lone] = await Promise.all(
    ['int a;', 'int b;'].map((source) => call('compile', { source, language: 'c' }, options)),
  );
  await call('record_unknown', { question: 'q', supportingEvidence: [cited.evidenceId] }, options);
  expect((await cli(['clean', '--json'], options)).record).toEqual({ removed: 0, kept: 3, spared: 0 });
  expect((await cli(['clean', '--older-than', '0s', '--json'], options)).record).toEqual({
    removed: 1,
    kept: 2,
    spared: 1,
  });
  expect((await call('inspect_evidence_view', { evidenceId: lone.evidenceId }, options)).error.code).toBe('NOT_FOUND');

  const records = join(options.env.CE_KIT_LEDGER, 'records');
  writeFileSync(
    join(
      records,
      readdirSync(records, { recursive: true }).find((path) => path.endsWith(`${cited.evidenceId}/record.json`)),
    ),
    '',
  );
  expect((await call('list_evidence', {}, options)).result.records.map(({ status }) => status)).toEqual([
    'ok',
    'unreadable',
  ]);
  expect((await cli(['clean', '--all', '--json'], options)).record.kept).toBe(0);
});
