import { type Binary, type Context, toolFailure } from 'ce-kit/plugin';
import { CONTENTS, ContentsReader, type Part } from './contents.ts';
import { DEBUG_ENTRIES, DebugEntryReader, type DebugUnit, numberOf } from './debug-entries.ts';
import { LINE_TABLES, type LineTable, LineTableReader, tableKey } from './line-tables.ts';
import { readElf } from './readelf.ts';

/** The sections and symbols of each file, or of each member of an archive. */
export async function readParts(ctx: Context<unknown>, readelf: Binary, ...paths: string[]): Promise<Part[]> {
  const reader = new ContentsReader();
  await readElf(ctx, readelf, CONTENTS, paths, reader);
  if (reader.parts.length > 0) return reader.parts;
  throw toolFailure('INVALID_INPUT', `${paths[0]} holds no built code.`, 'Give an executable, a library or an object.');
}

export async function readLineTables(ctx: Context<unknown>, readelf: Binary, path: string) {
  const reader = new LineTableReader();
  await readElf(ctx, readelf, LINE_TABLES, [path], reader);
  return (unit: DebugUnit): LineTable | undefined =>
    reader.tables.get(tableKey(unit.member, numberOf(unit.root, 'stmt_list') ?? -1));
}

/** Gives each unit of the debug information in turn. With `shallow`, a unit has only its root. */
export async function visitUnits(
  ctx: Context<unknown>,
  readelf: Binary,
  path: string,
  visit: (unit: DebugUnit) => void,
  shallow = false,
): Promise<void> {
  const reader = new DebugEntryReader(visit);
  await readElf(ctx, readelf, [...DEBUG_ENTRIES, ...(shallow ? ['--dwarf-depth=1'] : [])], [path], reader);
  reader.finish();
}
