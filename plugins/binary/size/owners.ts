import { readdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Binary, type Context, isFailure } from 'ce-kit/plugin';
import type { ElfSymbol } from '../elf/contents.ts';
import { type DebugUnit, follow, textOf } from '../elf/debug-entries.ts';
import { readLineTables, readParts, visitUnits } from '../elf/file.ts';

/** What a build knows of the files that went into a binary. */
export interface Provenance {
  sources: string[];
  /** Where their objects may lie. */
  folders: string[];
}

const [OBJECTS_AT_ONCE, MOST_OBJECTS] = [200, 20_000];
/** Reading every debug entry is slow, so it is done only when this share of the bytes has no file yet. */
const WORTH_A_FULL_READ = 0.02;

const sourceOf = ({ root }: DebugUnit): string => resolve(textOf(root, 'comp_dir') ?? '/', textOf(root, 'name') ?? '');

const sum = (symbols: ElfSymbol[]): number => symbols.reduce((total, { bytes }) => total + bytes, 0);

function* objectsUnder(folder: string): Generator<string> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory() && !entry.name.startsWith('.git')) yield* objectsUnder(join(folder, entry.name));
    else if (entry.isFile() && /\.(o|obj)$/.test(entry.name)) yield join(folder, entry.name);
  }
}

/** Code belongs to the unit whose line table covers its address. Gives every unit's source. */
async function byLineTables(ctx: Context<unknown>, readelf: Binary, path: string, symbols: ElfSymbol[]) {
  const tableOf = await readLineTables(ctx, readelf, path);
  const ranges: { start: number; end: number; file: string }[] = [];
  const sources: string[] = [];
  const note = (unit: DebugUnit) => {
    const file = sourceOf(unit);
    sources.push(file);
    for (const [start, end] of tableOf(unit)?.ranges ?? []) ranges.push({ start, end, file });
  };
  await visitUnits(ctx, readelf, path, note, true);
  ranges.sort((a, b) => a.start - b.start);
  let next = 0;
  for (const symbol of symbols.toSorted((a, b) => a.address - b.address)) {
    while ((ranges[next]?.end ?? Infinity) <= symbol.address) next++;
    const range = ranges[next];
    if (range && range.start <= symbol.address && symbol.section.kind === 'text') symbol.file = range.file;
  }
  return sources;
}

async function byVariables(ctx: Context<unknown>, readelf: Binary, path: string, symbols: ElfSymbol[]) {
  const byName = new Map(symbols.map((symbol) => [symbol.symbol, symbol]));
  await visitUnits(ctx, readelf, path, (unit) => {
    for (const entry of unit.entries.values()) {
      if (entry.tag !== 'variable' || !/DW_OP_(addr|form_tls|GNU_push_tls)/.test(entry.values.location ?? '')) continue;
      const entries = [entry, follow(unit, entry, 'specification')];
      const [name = ''] = (['linkage_name', 'name'] as const).flatMap((key) =>
        entries.flatMap((each) => textOf(each, key) ?? []),
      );
      const symbol = entry.parent?.tag === 'subprogram' && !entry.values.linkage_name ? undefined : byName.get(name);
      if (symbol) symbol.file ??= sourceOf(unit);
    }
  });
}

/** Without debug information, a symbol belongs to the object that defines it. */
async function byObjects(
  ctx: Context<unknown>,
  readelf: Binary,
  { sources, folders }: Provenance,
  symbols: ElfSymbol[],
) {
  const names = new Set(sources.map((source) => basename(source)));
  const byName = new Map(symbols.map((symbol) => [symbol.symbol, symbol]));
  const objects = [...new Set(folders.flatMap((folder) => [...objectsUnder(folder)]))].sort().slice(0, MOST_OBJECTS);
  for (let start = 0; start < objects.length; start += OBJECTS_AT_ONCE) {
    // Objects for link-time optimisation may be no ELF files at all.
    const parts = await readParts(ctx, readelf, ...objects.slice(start, start + OBJECTS_AT_ONCE)).catch((error) => {
      if (isFailure(error) && !ctx.signal.aborted) return [];
      throw error;
    });
    for (const { symbol: name, file, bytes, isLocal } of parts.flatMap((part) => part.symbols)) {
      const symbol = byName.get(name);
      if (symbol?.bytes === bytes && file && !isLocal && names.has(basename(file))) symbol.file ??= file;
    }
  }
}

/** Gives each symbol the source file that it was compiled in, as far as that can be told. */
export async function findOwners(
  ctx: Context<unknown>,
  readelf: Binary,
  path: string,
  symbols: ElfSymbol[],
  { isLinkedWithDebug, provenance }: { isLinkedWithDebug: boolean; provenance?: Provenance },
): Promise<void> {
  const orphans = () => symbols.filter(({ file }) => !file);
  const described = isLinkedWithDebug ? await byLineTables(ctx, readelf, path, symbols) : [];
  if (provenance && orphans().length > 0) await byObjects(ctx, readelf, provenance, orphans());
  if (isLinkedWithDebug && sum(orphans()) > WORTH_A_FULL_READ * sum(symbols))
    await byVariables(ctx, readelf, path, orphans());
  // A symbol table has only the last part of a path.
  const paths = new Map<string, string | undefined>();
  for (const source of new Set([...described, ...(provenance?.sources ?? [])]))
    paths.set(basename(source), paths.has(basename(source)) ? undefined : source);
  for (const symbol of symbols) symbol.file = paths.get(symbol.file ?? '') ?? symbol.file;
}
