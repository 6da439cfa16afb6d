import { detached } from '../../../src/util/file-memo.ts';
import type { LineReader } from './readelf.ts';

export interface Section {
  name: string;
  /** What size(1) counts it as, or else what it is for. */
  kind: 'text' | 'data' | 'bss' | 'debug' | 'symbols' | 'other';
  offset: number;
  bytes: number;
  /** It takes no room in the file. */
  isVirtual: boolean;
}

export interface ElfSymbol {
  symbol: string;
  address: number;
  bytes: number;
  section: Section;
  isLocal: boolean;
  /** The source that the symbol table names for it. A linked file does so only for local symbols. */
  file?: string;
}

/** An ELF file, or one member of an archive. */
export interface Part {
  /** Set when several were read at once. */
  name?: string;
  isObject: boolean;
  machine: string;
  isBigEndian: boolean;
  /** Of the file header and the tables of segments and sections. */
  headerBytes: number;
  sections: Map<number, Section>;
  /** Those that are defined and have a size. */
  symbols: ElfSymbol[];
  /** False when it is stripped, and so names at most what it exports. */
  hasSymbolTable: boolean;
}

export const CONTENTS = ['--file-header', '--section-headers', '--symbols'];

const SECTION = /^ {2}\[ *(\d+)\] (.*)/;
const SYMBOL =
  /^ *\d+: ([\da-f]+) +(\w+) (\w+|<[^>]*>: \d+) +(\w+|<[^>]*>: \d+) +\w+(?: +\[[^\]]*\])? +(\d+|ABS) ?(.*)$/;
const HEADER = /^ {2}([A-Z][a-z ]+): +(.*)/;

function kindOf(name: string, isVirtual: boolean, flags: string): Section['kind'] {
  if (flags.includes('A')) return flags.includes('X') || !flags.includes('W') ? 'text' : isVirtual ? 'bss' : 'data';
  if (/^(\.rela?)?\.(z?debug|gdb_index|stab)/.test(name)) return 'debug';
  return name === '.symtab' || name === '.strtab' ? 'symbols' : 'other';
}

/** Reads what readelf prints for `CONTENTS`. */
export class ContentsReader implements LineReader {
  readonly parts: Part[] = [];
  #name: string | undefined;
  #file: string | undefined;
  #entryBytes = 0;

  take(line: string): void {
    const part = this.parts.at(-1);
    if (line.startsWith('File: ')) this.#name = detached(line.slice(6));
    else if (line === 'ELF Header:') this.#open();
    else if (!part) return;
    else if (line.startsWith('Symbol table ')) this.#openTable(part, line.includes("'.symtab'"));
    else if (line.startsWith('  [')) this.#section(part, line);
    else if (part.sections.size === 0) this.#header(part, line);
    else this.#symbol(part, line);
  }

  #open(): void {
    const empty = { isObject: false, machine: '', isBigEndian: false, headerBytes: 0, hasSymbolTable: false };
    this.parts.push({ ...empty, name: this.#name, sections: new Map(), symbols: [] });
  }

  /** The full table repeats the dynamic one. */
  #openTable(part: Part, isFull: boolean): void {
    this.#file = undefined;
    if (isFull) Object.assign(part, { hasSymbolTable: true, symbols: [] });
  }

  #header(part: Part, line: string): void {
    const [, key = '', value = ''] = HEADER.exec(line) ?? [];
    // A count too large for its field follows in brackets.
    const number = Number.parseInt(/\((\d+)\)/.exec(value)?.[1] ?? value, 10) || 0;
    if (key === 'Type') part.isObject = value.startsWith('REL');
    else if (key === 'Machine') part.machine = detached(value);
    else if (key === 'Data') part.isBigEndian = value.includes('big');
    else if (key === 'Size of this header') part.headerBytes += number;
    else if (key.startsWith('Size of ')) this.#entryBytes = number;
    else if (key.startsWith('Number of ')) part.headerBytes += number * this.#entryBytes;
  }

  /** From the right, since a name may hold spaces. The column of flags may be empty. */
  #section(part: Part, line: string): void {
    const [, index, rest = ''] = SECTION.exec(line) ?? [];
    const columns = rest.trim().split(/ +/).slice(0, -3);
    const flags = (columns.at(-2)?.length ?? 0) < 6 ? (columns.pop() ?? '') : '';
    const [offset = 0, size = 0] = columns.slice(-3).map((column) => Number.parseInt(column, 16));
    if (!index || columns.length < 5) return;
    const words = columns.slice(0, -4);
    const type = words.splice(words.at(-1) === 'INDICES' ? -3 : words.at(-1) === '<unknown>' ? -2 : -1)[0];
    const [name, isVirtual] = [detached(words.join(' ')), type === 'NOBITS'];
    const kind = kindOf(name, isVirtual, flags);
    part.sections.set(Number(index), { name, kind, offset, bytes: type === 'NULL' ? 0 : size, isVirtual });
  }

  #symbol(part: Part, line: string): void {
    const [, value = '', size = '0', type, binding, index, name = ''] = SYMBOL.exec(line) ?? [];
    if (type === 'FILE') this.#file = detached(name) || undefined;
    const [section, bytes] = [part.sections.get(Number(index)), Number(size)];
    if (!section || !(bytes > 0) || type === 'SECTION') return;
    const address = Number.parseInt(value, 16);
    const isLocal = binding === 'LOCAL';
    part.symbols.push({
      symbol: detached(name.replace(/@.*/, '')),
      // The lowest bit marks Thumb code.
      address: type === 'FUNC' && part.machine === 'ARM' ? address - (address % 2) : address,
      bytes,
      section,
      isLocal,
      file: isLocal || part.isObject ? this.#file : undefined,
    });
  }
}
