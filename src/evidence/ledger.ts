import { copyFileSync, existsSync, linkSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { BundleWriter, Ledger, LedgerQuery } from '../plugin/context.ts';
import { toolFailure } from '../plugin/failure.ts';
import type { EvidenceRecord, InputFile } from '../plugin/record.ts';
import { didYouMean } from '../plugin/suggest.ts';
import { isFile, sha256 } from '../util/signature.ts';
import { entriesOf, inFolder, removeQuietly } from '../util/store.ts';
import { withAncestors } from './ancestors.ts';
import { importedFolder, sourceEntry } from './bundle-format.ts';
import { evidenceIdOf, isViewName, parseEvidenceId, randomHex, SCHEMA_VERSION } from './ids.ts';
import { Listing } from './listing.ts';

/** A view's bytes, or the stored file of an earlier record that has the same. */
export type ViewContent = Uint8Array | { sameAs: string };

const RECORD_FILE = 'record.json';
const viewFile = (name: string): string => `view-${name}`;

const isWhole = (record: EvidenceRecord, evidenceId: string): boolean =>
  record.evidenceId === evidenceId &&
  [record.summary, record.createdAt].every((text) => typeof text === 'string') &&
  [record.views, record.derivedFrom, record.inputFiles, record.commands, record.limitations].every(Array.isArray);

/** A folder for each record, filled under another name and then renamed, so that it appears whole or not at all. */
export class DiskLedger implements Ledger {
  readonly folder: string;
  readonly incoming: string;
  readonly #listing: Listing;

  constructor(folder: string) {
    this.folder = folder;
    this.incoming = join(folder, 'incoming');
    this.#listing = new Listing(join(folder, 'order'));
  }

  folderOf(evidenceId: string): string {
    const id = parseEvidenceId(evidenceId);
    if (!id) {
      const fix = 'An id is "ev_", a tool\'s name and 16 hex digits. list_evidence gives the ones that exist.';
      throw toolFailure('INVALID_INPUT', `"${evidenceId.slice(0, 80)}" is not an evidence id.`, fix);
    }
    return join(this.folder, 'records', id.hex.slice(0, 2), evidenceIdOf(id.operation, id.hex));
  }

  add(record: EvidenceRecord, views: ReadonlyMap<string, ViewContent>): void {
    const target = this.folderOf(record.evidenceId);
    const { operation = '', hex = '' } = parseEvidenceId(record.evidenceId) ?? {};
    const badName = [...views.keys(), record.status].find((name) => !isViewName(name));
    if (badName !== undefined)
      throw toolFailure('INVALID_INPUT', `"${badName}" cannot name a view.`, 'Use letters, digits and ._+- only.');

    const draft = join(this.incoming, randomHex());
    try {
      inFolder(this.incoming, () => mkdirSync(draft));
      for (const [name, content] of views) writeView(join(draft, viewFile(name)), content);
      writeFileSync(join(draft, RECORD_FILE), JSON.stringify(record));
      inFolder(dirname(target), () => renameSync(draft, target));
    } catch (error) {
      removeQuietly(draft);
      throw error;
    }
    try {
      this.#listing.append(operation, record.status, hex);
    } catch (error) {
      removeQuietly(target);
      throw error;
    }
  }

  has(evidenceId: string): boolean {
    return parseEvidenceId(evidenceId) !== undefined && existsSync(this.folderOf(evidenceId));
  }

  get(evidenceId: string): EvidenceRecord {
    const path = join(this.folderOf(evidenceId), RECORD_FILE);
    let record: EvidenceRecord;
    try {
      record = JSON.parse(readFileSync(path, 'utf8')) as EvidenceRecord;
      if (!(record.schemaVersion > SCHEMA_VERSION) && !isWhole(record, evidenceId)) throw new Error('damaged');
    } catch {
      if (existsSync(dirname(path)))
        throw toolFailure('TOOL_FAILED', `The record ${path} is damaged.`, 'Make the call again.');
      throw toolFailure(
        'NOT_FOUND',
        `There is no record ${evidenceId} in ${this.folder}.`,
        'list_evidence gives the ids that exist.',
      );
    }
    if (record.schemaVersion > SCHEMA_VERSION) {
      throw toolFailure(
        'UNAVAILABLE',
        `${evidenceId} was written by a newer ce-kit (format ${record.schemaVersion}).`,
        'Upgrade ce-kit.',
      );
    }
    return record;
  }

  viewPath(evidenceId: string, view: string): string {
    const path = join(this.folderOf(evidenceId), viewFile(view));
    if (isViewName(view) && existsSync(path)) return path;
    const names = this.get(evidenceId).views.map(({ name }) => name);
    const fix =
      names.length > 0 ? `${didYouMean(view, names)}Its views are: ${names.join(', ')}.` : 'That record has no views.';
    throw toolFailure('NOT_FOUND', `${evidenceId} has no view "${view}".`, fix);
  }

  withAncestors(evidenceIds: string[]): { records: EvidenceRecord[]; missing: string[]; damaged: string[] } {
    return withAncestors(this, evidenceIds);
  }

  localPath({ imported }: EvidenceRecord, path: string): string {
    return imported ? join(importedFolder(this.folder, imported.bundle), sourceEntry(path)) : path;
  }

  unchangedInput(record: EvidenceRecord, file: InputFile): Uint8Array | undefined {
    const path = this.localPath(record, file.path);
    const bytes = isFile(path) ? readFileSync(path) : undefined;
    return bytes && sha256(bytes) === file.sha256 ? bytes : undefined;
  }

  async newBundle(): Promise<BundleWriter> {
    return (await import('./bundle-writer.ts')).bundleWriter(this);
  }

  list(query: LedgerQuery): { total: number; evidenceIds: string[] } {
    return this.#listing.newest(query);
  }

  /** From the folders rather than the listing, so it includes a record whose writer died before listing it. */
  allIds(): string[] {
    const records = join(this.folder, 'records');
    return entriesOf(records).flatMap((shard) => entriesOf(join(records, shard)).filter(parseEvidenceId));
  }

  async remove(evidenceIds: ReadonlySet<string>): Promise<void> {
    await this.#listing.drop(evidenceIds);
    for (const id of evidenceIds) {
      // Renamed first, so that no reader sees a record with some of its views gone.
      const doomed = join(this.incoming, randomHex());
      inFolder(this.incoming, () => renameSync(this.folderOf(id), doomed));
      removeQuietly(doomed);
    }
  }
}

function writeView(path: string, content: ViewContent): void {
  if (!('sameAs' in content)) {
    writeFileSync(path, content);
    return;
  }
  try {
    linkSync(content.sameAs, path);
  } catch {
    copyFileSync(content.sameAs, path);
  }
}
