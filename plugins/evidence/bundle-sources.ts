import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Context, EvidenceRecord } from 'ce-kit/plugin';
import { groupOptions, includeOf } from 'ce-kit/toolchain';
import { isInside, realPathOf } from '../../src/util/paths.ts';
import { isFile } from '../../src/util/signature.ts';
import { SCRATCH_ROOT } from './scratch-paths.ts';

const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]{1,500})[">]/gm;

function includeFolders({ commands, cwd }: EvidenceRecord): string[] {
  const folders = commands.flatMap((command) =>
    groupOptions(command.argv).flatMap((option) => {
      const include = includeOf(option);
      return include?.role === 'search' ? [resolve(command.cwd ?? cwd, include.path)] : [];
    }),
  );
  return [...new Set(folders)];
}

/** Headers are found by their text, so one behind a false #if comes too. Only the project's own are taken. */
function addHeaders(ctx: Context<unknown>, record: EvidenceRecord, file: string, files: Map<string, Buffer>): void {
  const folders = includeFolders(record);
  const here = (path: string) => realPathOf(ctx.ledger.localPath(record, path));
  const allowed = [dirname(file), record.cwd, ...(record.imported ? ['/'] : [ctx.host.projectRoot])].map(here);
  const pending = [file];
  for (const includer of pending) {
    for (const [, name = ''] of files.get(includer)?.toString('latin1').matchAll(INCLUDE) ?? []) {
      const header = [dirname(includer), ...folders]
        .map((folder) => resolve(folder, name))
        .find((path) => isFile(here(path)));
      if (!header || files.has(header) || !allowed.some((folder) => isInside(here(header), folder))) continue;
      files.set(header, readFileSync(here(header)));
      pending.push(header);
    }
  }
}

/** The records' source files by path, with their local headers, and the paths that are no longer as they were. */
export function gatherSources(
  ctx: Context<unknown>,
  records: EvidenceRecord[],
): { files: Map<string, Buffer>; changed: string[] } {
  const files = new Map<string, Buffer>();
  const changed = new Set<string>();
  const scanned = new Set<string>();
  for (const record of records) {
    // A file in scratch space came from the input or from a view, and both are in the bundle.
    for (const file of record.inputFiles.filter(({ path }) => !SCRATCH_ROOT.test(path))) {
      const key = JSON.stringify([file, includeFolders(record)]);
      if (scanned.has(key)) continue;
      scanned.add(key);
      const bytes = ctx.ledger.unchangedInput(record, file);
      if (!bytes) changed.add(file.path);
      else addHeaders(ctx, record, file.path, files.set(file.path, Buffer.from(bytes)));
    }
  }
  return { files, changed: [...changed] };
}
