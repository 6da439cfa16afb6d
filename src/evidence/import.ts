import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { z } from 'zod';
import { toolFailure } from '../plugin/failure.ts';
import type { EvidenceRecord } from '../plugin/record.ts';
import { sha256 } from '../util/signature.ts';
import { inFolder, removeQuietly } from '../util/store.ts';
import { readArchive, refusal } from './archive.ts';
import { BUNDLE_VERSION, importedFolder, MANIFEST_NAME, recordEntry, viewEntry } from './bundle-format.ts';
import { isViewName, parseEvidenceId, randomHex, SCHEMA_VERSION } from './ids.ts';
import type { DiskLedger } from './ledger.ts';
import { manifestSchema } from './manifest-schema.ts';
import { recordSchema } from './record-schema.ts';

type Files = Map<string, Buffer>;

export interface Imported {
  bundle: string;
  added: string[];
  alreadyThere: string[];
  sources: number;
}

/** Gives the data as written, so that fields from a later release survive. */
function checkedJson<Schema extends z.ZodType>(files: Files, name: string, schema: Schema): z.output<Schema> {
  let value: unknown;
  try {
    value = JSON.parse(files.get(name)?.toString() ?? '');
  } catch {
    throw refusal(`${name} is missing or is not JSON`);
  }
  const issue = schema.safeParse(value).error?.issues[0];
  if (issue) throw refusal(`${name} has a wrong "${issue.path.join('.')}"`);
  return value as z.output<Schema>;
}

function checkedManifest(files: Files): z.output<typeof manifestSchema> {
  const { version } = checkedJson(files, MANIFEST_NAME, manifestSchema.pick({ format: true, version: true }));
  if (version > BUNDLE_VERSION)
    throw toolFailure('UNAVAILABLE', `The bundle has format ${version}, from a newer ce-kit.`, 'Upgrade ce-kit.');
  const manifest = checkedJson(files, MANIFEST_NAME, manifestSchema);
  for (const name of new Set([...files.keys(), ...Object.keys(manifest.files)])) {
    const content = files.get(name);
    if (name !== MANIFEST_NAME && (!content || sha256(content) !== manifest.files[name]))
      throw refusal(`${JSON.stringify(name)} does not match its manifest`);
  }
  return manifest;
}

function checkedRecord(files: Files, evidenceId: string): { record: EvidenceRecord; views: Files } {
  const record = checkedJson(files, recordEntry(evidenceId), recordSchema) as EvidenceRecord;
  if (record.schemaVersion > SCHEMA_VERSION)
    throw toolFailure('UNAVAILABLE', `${evidenceId} is from a newer ce-kit.`, 'Upgrade ce-kit.');
  if (record.evidenceId !== evidenceId || parseEvidenceId(evidenceId)?.operation !== record.operation)
    throw refusal(`${recordEntry(evidenceId)} is another record`);
  const views = record.views.map(({ name }): [string, Buffer] => {
    const content = files.get(viewEntry(evidenceId, name));
    if (!content || !isViewName(name)) throw refusal(`${evidenceId} lacks its view ${JSON.stringify(name)}`);
    return [name, content];
  });
  return { record, views: new Map(views) };
}

function unpackSources(ledger: DiskLedger, bundle: string, sources: [string, Buffer][]): void {
  const target = importedFolder(ledger.folder, bundle);
  if (sources.length === 0 || existsSync(target)) return;
  const draft = join(ledger.incoming, randomHex());
  try {
    for (const [name, content] of sources) {
      mkdirSync(dirname(join(draft, name)), { recursive: true });
      writeFileSync(join(draft, name), content);
    }
    inFolder(dirname(target), () => renameSync(draft, target));
  } finally {
    removeQuietly(draft);
  }
}

const withoutMark = ({ imported, ...record }: EvidenceRecord): string => JSON.stringify(record);

/** Merges a bundle into the ledger. All of it is checked before anything is written. */
export async function importBundle(ledger: DiskLedger, path: string): Promise<Imported> {
  const files = await readArchive(path);
  const manifest = checkedManifest(files);
  const entries = [...new Set(manifest.records)].map((id) => checkedRecord(files, id));
  const known = new Set(manifest.records.filter((id) => ledger.has(id)));
  const clash = entries.find(
    ({ record }) => known.has(record.evidenceId) && withoutMark(ledger.get(record.evidenceId)) !== withoutMark(record),
  );
  if (clash) throw refusal(`its ${clash.record.evidenceId} differs from the record of that id in this ledger`);

  const bundle = sha256(files.get(MANIFEST_NAME) ?? '').slice(0, 16);
  const fresh = entries.filter(({ record }) => !known.has(record.evidenceId));
  const sources = fresh.length > 0 ? [...files].filter(([name]) => name.startsWith('sources/')) : [];
  unpackSources(ledger, bundle, sources);
  const imported = { at: new Date().toISOString(), bundle };
  for (const { record, views } of fresh) ledger.add({ ...record, imported }, views);
  return {
    bundle,
    added: fresh.map(({ record }) => record.evidenceId),
    alreadyThere: [...known],
    sources: sources.length,
  };
}
