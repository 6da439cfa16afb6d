import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { readArchive, writeArchive } from '../../src/evidence/archive.ts';
import { importBundle } from '../../src/evidence/import.ts';
import { DiskLedger } from '../../src/evidence/ledger.ts';
import { sha256 } from '../../src/util/signature.ts';
import { call, cli, folder, ROOT } from '../support/ce-kit.js';

const OVERFLOW = readFileSync(join(ROOT, 'docs/examples/overflow.c'), 'utf8').replace('<limits.h>', '"own limits.h"');
const elsewhere = () => ({ cwd: folder(), env: { CE_KIT_HOME: folder() } });
let triage;
let bundle;

beforeAll(async () => {
  const cwd = folder({
    'src/overflow.c': OVERFLOW,
    'include/own limits.h': '#include <limits.h>\n',
    'unrelated.h': '',
  });
  triage = await call(
    'triage_miscompile',
    { file: 'src/overflow.c', options: '-O2 -Iinclude', depth: 'verdict' },
    { cwd },
  );
  bundle = (
    await call(
      'export_evidence_bundle',
      { evidenceIds: [triage.evidenceId], outputPath: join(folder(), 'case.tar.gz') },
      { cwd },
    )
  ).result;
  expect(bundle.sources).toEqual([join(cwd, 'src/overflow.c'), join(cwd, 'include/own limits.h')]);
  rmSync(cwd, { recursive: true });
});

test('a triage reads whole and replays to the same verdict elsewhere, with its sources gone', async () => {
  const there = elsewhere();
  expect((await cli(['import', bundle.path, '--sha256', bundle.sha256], there)).exitCode).toBe(0);
  const { evidenceId, derivedFrom } = triage;
  expect((await call('inspect_evidence_view', { evidenceId }, there)).result).toEqual({
    ...triage,
    imported: expect.any(Object),
  });
  expect((await call('list_evidence', {}, there)).result.records.map((record) => record.evidenceId)).toEqual(
    expect.arrayContaining(derivedFrom),
  );
  expect(existsSync(join(there.env.CE_KIT_HOME, 'cached-answers'))).toBe(false);

  expect((await call('replay_evidence', { evidenceId }, there)).error.fix).toContain('allowRun');
  const replay = await call('replay_evidence', { evidenceId, allowRun: true }, there);
  expect(replay).toMatchObject({ status: 'ok', problem: false, result: { sameConclusion: true } });
  expect(
    (await call('inspect_evidence_view', { evidenceId: replay.result.replayed }, there)).result.result.verdict,
  ).toBe('undefined_behavior');
  expect((await cli(['import', bundle.path, '--json'], there)).record.bundles[0].added).toEqual([]);
});

test('a replay says what changed', async () => {
  const cwd = folder({ 'a.c': 'int f(void) { return 1; }' });
  const { evidenceId } = await call('compile', { file: 'a.c' }, { cwd });
  writeFileSync(join(cwd, 'a.c'), 'int f( {');
  const { problem, result } = await call('replay_evidence', { evidenceId }, { cwd });
  expect(problem).toBe(true);
  expect(result.changes).toContainEqual({ field: 'result.success', before: 'true', after: 'false' });
  expect(result.changes.map(({ field }) => field)).toContain('inputFiles.a.c');
});

async function altered(change, { rehash }) {
  const files = await readArchive(bundle.path);
  change(files, `records/${triage.evidenceId}/record.json`);
  if (rehash) {
    const manifest = JSON.parse(files.get('manifest.json'));
    manifest.files = Object.fromEntries(
      [...files].filter(([name]) => name !== 'manifest.json').map(([name, content]) => [name, sha256(content)]),
    );
    files.set('manifest.json', Buffer.from(JSON.stringify(manifest)));
  }
  const path = join(folder(), 'altered.tar.gz');
  await writeArchive(path, files);
  return path;
}
const edit = (from, to) => (files, record) =>
  files.set(record, Buffer.from(files.get(record).toString().replace(from, to)));

test.each([
  ['an edited verdict', edit('undefined_behavior', 'miscompile'), false, /does not match its manifest/],
  ['a removed file', (files) => files.delete('repeat.sh'), false, /does not match its manifest/],
  ['an added file', (files) => files.set('sources/x', Buffer.from('')), false, /does not match its manifest/],
  ['a path that climbs out', (files) => files.set('sources/../../../x', Buffer.from('')), true, /leads outside/],
  ['an absolute path', (files) => files.set('/x', Buffer.from('')), true, /leads outside/],
  [
    'a view that climbs out',
    edit(/"views": \[/, '"views": [], "views": [{"name": "../x", "bytes": 0, "lines": 0}], "was": ['),
    true,
    /lacks its view/,
  ],
  [
    'a record under another id',
    edit('"operation": "triage_miscompile"', '"operation": "../x"'),
    true,
    /another record/,
  ],
])('a bundle with %s is refused and changes nothing', async (_, change, rehash, message) => {
  const there = elsewhere();
  expect(await cli(['import', await altered(change, { rehash })], there)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(message),
  });
  expect(readdirSync(there.env.CE_KIT_HOME)).toEqual([]);
});

test('a forgery with new hashes fails against the hash of the original, and cannot replace its record', async () => {
  const forged = await altered(edit('undefined_behavior', 'miscompile'), { rehash: true });
  const there = elsewhere();
  expect((await cli(['import', forged, '--sha256', bundle.sha256], there)).stderr).toContain('SHA-256');
  await cli(['import', bundle.path], there);
  expect((await cli(['import', forged], there)).stderr).toContain('differs from the record of that id');
});

test('any damage to a bundle is refused or harmless', async () => {
  const plain = gunzipSync(readFileSync(bundle.path));
  const damage = fc.record({ at: fc.nat(plain.length - 1), byte: fc.nat(255), cut: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(damage, async ({ at, byte, cut }) => {
      const root = folder({
        'x.tar.gz': gzipSync(cut ? plain.subarray(0, at) : Buffer.from(plain).fill(byte, at, at + 1)),
      });
      const ledger = new DiskLedger(join(root, 'ledger'));
      const failure = await importBundle(ledger, join(root, 'x.tar.gz')).then(
        () => undefined,
        (error) => error,
      );
      if (failure) expect([typeof failure.fix, existsSync(ledger.folder)]).toEqual(['string', false]);
      else expect(ledger.get(triage.evidenceId).result).toEqual(triage.result);
    }),
    { numRuns: 60 },
  );
});

test('the script repeats the commands without ce-kit, and keeps text as text', async () => {
  const mark = join(folder(), 'mark');
  const hostile = `'; touch ${mark}; $(touch ${mark}) \`touch ${mark}\`\n`;
  const cwd = folder({
    'src/word.h': '#define WORD "header"\n',
    'src/a.c': '#include <stdio.h>\n#include "word.h"\nint main(void) { puts(WORD); return 3; }',
  });
  const source = '#include <stdio.h>\nint main(int count, char **args) { printf("%c%s", getchar(), args[1]); }';
  await call('compile', { file: 'src/a.c', execute: true }, { cwd });
  await call(
    'compile',
    { source, language: 'c', execute: true, args: [hostile], stdin: '>', env: { [hostile]: hostile } },
    { cwd },
  );
  const out = folder();
  await call('export_evidence_bundle', { outputPath: join(out, 'b.tar.gz') }, { cwd });
  expect(
    (await call('export_evidence_bundle', { outputPath: join(out, 'b.tar.gz') }, { cwd })).error.message,
  ).toContain('not overwritten');
  rmSync(cwd, { recursive: true });

  execFileSync('tar', ['-xzf', 'b.tar.gz'], { cwd: out });
  const printed = execFileSync('sh', ['repeat.sh'], { cwd: out, encoding: 'utf8' });
  expect(printed).toContain('header\nstatus 3 (recorded: 3)');
  expect(printed).toContain(`>${hostile}`);
  expect(existsSync(mark)).toBe(false);
});
