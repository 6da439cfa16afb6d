import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { BundleWriter, Ledger } from '../plugin/context.ts';
import { messageOf, toolFailure } from '../plugin/failure.ts';
import { sha256 } from '../util/signature.ts';
import { removeQuietly } from '../util/store.ts';
import { writeArchive } from './archive.ts';
import {
  BUNDLE_FORMAT,
  BUNDLE_VERSION,
  MANIFEST_NAME,
  MAX_BUNDLE_BYTES,
  MAX_BUNDLE_FILES,
  recordEntry,
  sourceEntry,
  viewEntry,
} from './bundle-format.ts';

export function bundleWriter(ledger: Ledger): BundleWriter {
  const files = new Map<string, Uint8Array>();
  const records: string[] = [];
  let size = 0;

  function add(name: string, content: Uint8Array | string): void {
    files.set(name, Buffer.from(content));
    size += Buffer.byteLength(content) + name.length + 80;
    if (size > MAX_BUNDLE_BYTES || files.size >= MAX_BUNDLE_FILES)
      throw toolFailure(
        'INVALID_INPUT',
        'The bundle would pass the limit of 1 GB or 500,000 files.',
        'Name fewer records in evidenceIds.',
      );
  }

  async function write(path: string): Promise<void> {
    const hashes = Object.fromEntries([...files].map(([name, content]) => [name, sha256(content)]));
    const manifest = {
      format: BUNDLE_FORMAT,
      version: BUNDLE_VERSION,
      createdAt: new Date().toISOString(),
      records,
      files: hashes,
    };
    try {
      mkdirSync(dirname(path), { recursive: true });
      await writeArchive(path, new Map([[MANIFEST_NAME, Buffer.from(JSON.stringify(manifest, null, 2))], ...files]));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') removeQuietly(path);
      throw toolFailure(
        'TOOL_FAILED',
        `Cannot write ${path}: ${messageOf(error)}`,
        'Choose another outputPath, or free some space.',
      );
    }
  }

  return {
    add,
    write,
    sourceEntry,
    viewEntry,
    addRecord(record) {
      const { evidenceId } = record;
      records.push(evidenceId);
      add(recordEntry(evidenceId), JSON.stringify(record, null, 2));
      for (const { name } of record.views)
        add(viewEntry(evidenceId, name), readFileSync(ledger.viewPath(evidenceId, name)));
    },
  };
}
