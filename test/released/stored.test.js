import { createHash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, cli, folder } from '../support/ce-kit.js';
import { needs } from '../support/programs.js';
import { FIXTURES, makeProject, REVIEW } from './project.js';

// All under fixtures/home, and the bundle, was written by 0.1.0 for a project that lay here.
const OLD_ROOT = '/tmp/project';
const RECORDS = join(FIXTURES, 'home/ledger/records');
const stored = readdirSync(RECORDS, { recursive: true })
  .filter((name) => name.endsWith('record.json'))
  .map((name) => ({
    folder: join(RECORDS, name, '..'),
    record: JSON.parse(readFileSync(join(RECORDS, name), 'utf8')),
  }));

function oldHome() {
  const home = folder();
  cpSync(join(FIXTURES, 'home'), home, { recursive: true });
  return home;
}

async function expectWhole(options, { folder: from, record }) {
  const shown = await call('inspect_evidence_view', { evidenceId: record.evidenceId }, options);
  expect(shown.result).toMatchObject(record);
  for (const { name } of record.views) {
    const { result } = await call(
      'inspect_evidence_view',
      { evidenceId: record.evidenceId, view: name, limit: 1000 },
      options,
    );
    expect(result.text.trimEnd()).toBe(readFileSync(join(from, `view-${name}`), 'utf8').trimEnd());
  }
}

test('a ledger of 0.1.0 lists and opens whole', async () => {
  const options = { env: { CE_KIT_HOME: oldHome() } };
  expect((await call('list_evidence', {}, options)).result.total).toBe(3);
  for (const entry of stored) await expectWhole(options, entry);
});

test('a bundle of 0.1.0 imports whole', async () => {
  const options = { env: { CE_KIT_HOME: folder() } };
  expect((await cli(['import', join(FIXTURES, 'bundle.tar.gz')], options)).exitCode).toBe(0);
  await expectWhole(
    options,
    stored.find(({ record }) => record.operation === 'compile'),
  );
});

needs('gcc', 'git')(
  'trust that 0.1.0 granted still holds, and its baselines and fingerprints are still used',
  async () => {
    const [home, cwd] = [oldHome(), makeProject(folder())];
    const path = join(home, 'trust', readdirSync(join(home, 'trust'))[0]);
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(OLD_ROOT, cwd));
    renameSync(
      path,
      join(home, 'trust', `${createHash('sha256').update(JSON.stringify(cwd)).digest('hex').slice(0, 32)}.json`),
    );

    const { result } = await call('review', REVIEW, { cwd, env: { CE_KIT_HOME: home } });
    expect(result).toMatchObject({ total: 1, existing: 2, runs: { analysed: 0, reused: 2 } });
    const fresh = await call(
      'audit',
      { ...REVIEW, against: undefined, options: '-DANEW' },
      { cwd, env: { CE_KIT_HOME: home } },
    );
    expect(fresh.result.runs.analysed).toBe(1);
    const { fingerprints } = JSON.parse(readFileSync(join(FIXTURES, 'interface.json'), 'utf8'));
    expect(fresh.result.index.map(({ fingerprint }) => fingerprint)).toEqual(fingerprints);
  },
);
