import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { type Compiler, DEMANGLER, originOf, sourceNameOf } from 'ce-kit/toolchain';
import { displayPath, realPathOf } from '../../../src/util/paths.ts';
import type { ElfSymbol, Part, Section } from '../elf/contents.ts';
import { readParts } from '../elf/file.ts';
import { readelfFor, requireElf } from '../elf/readelf.ts';
import { findOwners, type Provenance } from './owners.ts';

export interface BuiltFile {
  path: string;
  /** Source files are named from here, so that two checkouts can be compared. */
  root: string;
  provenance?: Provenance;
  compiler?: Compiler;
}

export interface Item {
  name: string;
  bytes: number;
  section?: string;
  file?: string;
  /** The template that it is an instance of, or how many instances a template has. */
  template?: string;
  instances?: number;
}

export interface Sizes {
  bytes: number;
  /** By kind of section. */
  totals: Record<Section['kind'], number>;
  /** These add up to `bytes`. */
  sections: Item[];
  /** Those that take memory, and no room in the file. */
  zeroFilled: Item[];
  /** These two add up to the text, data and bss. */
  files: Item[];
  symbols: Item[];
  templates: Item[];
  isStripped: boolean;
}

const DEMANGLED_AT_ONCE = 10_000;
/** An object may give each symbol a section of its own. */
const PER_SYMBOL = /^((?:\.rela?)?\.(?:text|rodata|data\.rel\.ro|data|bss|tbss|tdata|gcc_except_table))\..*/;
/** What rustc adds to a crate's name for each piece that it cuts the crate into. */
const CODEGEN_UNIT = /\/@\/.*|\.[\da-f]{8,16}-cgu\.\d+$/;
const NO_FILE = '[no source file]';

const isLoaded = ({ kind }: Section): boolean => kind === 'text' || kind === 'data' || kind === 'bss';

/** Tells items apart by name, and by source file too where the name is one of these. */
export const keyAmong =
  (shared: Set<string>) =>
  ({ name, file = '' }: Item): string =>
    shared.has(name) ? `${name}\0${file}` : name;

/** The names that several source files use. */
export function sharedNames(items: Item[]): string[] {
  const firstFiles = new Map<string, string>();
  return items.flatMap(({ name, file }) => {
    if (!file) return [];
    if (!firstFiles.has(name)) firstFiles.set(name, file);
    return firstFiles.get(name) === file ? [] : name;
  });
}

/** Sums those of one name. */
function summed(items: Iterable<Item>, keyOf = ({ name }: Item) => name): Item[] {
  const byName = new Map<string, Item>();
  for (const item of items) {
    const known = byName.get(keyOf(item));
    if (!known) byName.set(keyOf(item), { ...item });
    else Object.assign(known, { bytes: known.bytes + item.bytes, instances: known.instances && known.instances + 1 });
  }
  return [...byName.values()].filter(({ bytes }) => bytes !== 0);
}

/** Each byte goes to one symbol: an alias or a folded twin gets none. */
export function withoutOverlaps({ symbols }: Pick<Part, 'symbols'>): ElfSymbol[] {
  const ends = new Map<Section, number>();
  // Of two names for the same bytes, the global one and then the plainer one is kept.
  const inOrder = symbols.toSorted(
    (a, b) =>
      a.address - b.address ||
      b.bytes - a.bytes ||
      +a.isLocal - +b.isLocal ||
      a.symbol.length - b.symbol.length ||
      (a.symbol < b.symbol ? -1 : 1),
  );
  return inOrder.flatMap((symbol) => {
    const [start, end] = [Math.max(symbol.address, ends.get(symbol.section) ?? 0), symbol.address + symbol.bytes];
    if (end <= start || !isLoaded(symbol.section)) return [];
    ends.set(symbol.section, end);
    return end - start === symbol.bytes ? symbol : { ...symbol, bytes: end - start };
  });
}

/** A compiler numbers its clones and local statics anew in each build, so they go by their origin. */
async function namesOf(ctx: Context<unknown>, symbols: ElfSymbol[]): Promise<string[]> {
  const demangler = await ctx.use(DEMANGLER);
  const names: string[] = [];
  for (let start = 0; start < symbols.length; start += DEMANGLED_AT_ONCE) {
    const origins = symbols
      .slice(start, start + DEMANGLED_AT_ONCE)
      .map(({ symbol }) => (/^(\.|DW\.)/.test(symbol) ? symbol : originOf(symbol)));
    const readable = await demangler.demangle(origins);
    for (const origin of origins) names.push(readable.get(origin) ?? origin);
  }
  return names;
}

/** `std::vector::push_back` for any instance of it. Angle brackets among the parameters make no template. */
function templateOf(symbol: string): string | undefined {
  // Rust puts a method's type in angle brackets, generic or not, and `::` before its arguments.
  const name = symbol.startsWith('<') ? symbol.slice(1).replace(/ as [\w:]+/, '') : symbol;
  const head = name.replaceAll('(anonymous namespace)', '').replace(/operator(<=>|<<=?|<=?(?=\()|\(\))/, 'operator');
  const template = /^[^(]*</.test(head) ? sourceNameOf(name.replaceAll('::<', '<')) : '';
  return /^\w/.test(template) ? template : undefined;
}

export async function measure(ctx: Context<unknown>, { path, root, provenance, compiler }: BuiltFile): Promise<Sizes> {
  requireElf(path);
  const readelf = await readelfFor(ctx, compiler);
  const parts = await readParts(ctx, readelf, path);
  const isLinked = parts.every(({ isObject }) => !isObject);
  const nameOf = ({ name }: Section) =>
    parts.length > 1 || name.includes('._') ? name.replace(PER_SYMBOL, '$1') : name;
  const all = parts.flatMap(({ sections }) => [...sections.values()]);
  const itemOf = (section: Section): Item => ({ name: nameOf(section), bytes: section.bytes });

  const { size: bytes } = statSync(path);
  const headers = parts.reduce((sum, { headerBytes }) => sum + headerBytes, 0);
  const stored = all.filter(({ isVirtual }) => !isVirtual).map(itemOf);
  const rest = stored.reduce((left, section) => left - section.bytes, bytes - headers);
  if (
    rest < 0 ||
    all.length === 0 ||
    all.some((section) => !section.isVirtual && section.bytes > 0 && section.offset + section.bytes > bytes)
  )
    throw toolFailure(
      'INVALID_INPUT',
      `${path} is cut short, or has no table of sections.`,
      'Build it again, or give the file as it was before packing.',
    );
  const totals = { text: 0, data: 0, bss: 0, debug: 0, symbols: 0, other: 0 };
  for (const section of all) totals[section.kind] += section.bytes;

  const owned = parts.flatMap(withoutOverlaps);
  const isLinkedWithDebug = isLinked && totals.debug > 0;
  await findOwners(ctx, readelf, path, owned, { isLinkedWithDebug, provenance });
  const shown = new Map<string, string>();
  for (const { file = '' } of owned)
    if (!shown.has(file)) {
      const source = file.replace(CODEGEN_UNIT, '');
      shown.set(file, isAbsolute(source) ? displayPath(realPathOf(source), realPathOf(root)) : source);
    }
  const names = await namesOf(ctx, owned);
  const unnamed = new Map(all.filter(isLoaded).map((section) => [section, section.bytes]));
  const named = owned.map(({ section, bytes, file = '' }, index): Item => {
    unnamed.set(section, (unnamed.get(section) ?? 0) - bytes);
    return { name: names[index] as string, bytes, section: nameOf(section), file: shown.get(file) || undefined };
  });
  const leftOver = [...unnamed].map(
    ([section, bytes]): Item => ({ name: `[${nameOf(section)}]`, bytes, section: nameOf(section) }),
  );
  // Two files may each have a static of one name. The copies of an inline function in an archive are still one symbol.
  const locals = new Set(names.filter((_, index) => owned[index]?.isLocal));
  const statics = new Set(sharedNames(named.filter(({ name }) => locals.has(name))));
  const symbols = summed([...named, ...leftOver], keyAmong(statics));
  for (const symbol of symbols) symbol.template = templateOf(symbol.name);
  return {
    bytes,
    totals,
    sections: summed([
      ...stored,
      { name: '[ELF headers]', bytes: headers },
      { name: parts[0]?.name ? '[archive index and padding]' : '[padding]', bytes: rest },
    ]),
    zeroFilled: summed(all.filter(({ isVirtual }) => isVirtual).map(itemOf)),
    files: summed([...named, ...leftOver].map(({ file = NO_FILE, bytes }) => ({ name: file, bytes }))),
    symbols,
    templates: summed(
      symbols.flatMap(({ template, bytes }) => (template ? { name: template, bytes, instances: 1 } : [])),
    ),
    isStripped: parts.every(({ hasSymbolTable }) => !hasSymbolTable),
  };
}
