import { isAbsolute, join } from 'node:path';
import { detached } from '../../../src/util/file-memo.ts';
import type { LineReader } from './readelf.ts';

export interface LineTable {
  /** By the number that debug entries use. A relative path starts where the compiler ran. */
  files: string[];
  /** The addresses of its code. */
  ranges: [start: number, end: number][];
}

export const LINE_TABLES = ['--debug-dump=rawline'];

/** What a table is found by. Offsets start again in each member of an archive. */
export const tableKey = (member: string, offset: number): string => `${offset} ${member}`;

const lastColumn = (columns: string[]): string => (columns.at(-1) ?? '').replace(/^\((?:indirect|offset)[^)]*\): /, '');

/** Reads what readelf prints for `LINE_TABLES`. */
export class LineTableReader implements LineReader {
  readonly tables = new Map<string, LineTable>();
  readonly #paths = new Map<string, string>();
  #table: LineTable = { files: [], ranges: [] };
  #member = '';
  #folders: string[] = [];
  #listing: 'folders' | 'files' | undefined;
  #start: number | undefined;
  /** The last statement that moved the address. Only the one that ends a sequence needs parsing. */
  #moved = '';

  take(line: string): void {
    if (line.startsWith('  [')) this.#statement(line);
    else if (line.startsWith('File: ')) this.#member = detached(line.slice(6));
    else if (line.startsWith('  Offset: ')) {
      this.#table = { files: [], ranges: [] };
      this.#folders = [];
      this.tables.set(tableKey(this.#member, Number(line.slice(9))), this.#table);
    } else if (line.startsWith(' The Directory Table')) this.#listing = 'folders';
    else if (line.startsWith(' The File Name Table')) this.#listing = 'files';
    else if (line === '') this.#listing = undefined;
    else if (this.#listing) this.#entry(line.split('\t'));
  }

  #entry(columns: string[]): void {
    const [number, name] = [Number(columns[0]), lastColumn(columns)];
    if (!Number.isInteger(number) || number < 0 || number > 1e6) return;
    if (this.#listing === 'folders') {
      this.#folders[number] = name;
      return;
    }
    const folder = this.#folders[Number(columns.slice(1).find((column) => /^\d+$/.test(column)))] ?? '';
    const path = isAbsolute(name) ? name : join(folder, name);
    if (!this.#paths.has(path)) this.#paths.set(detached(path), detached(path));
    this.#table.files[number] = this.#paths.get(path) ?? path;
  }

  #statement(line: string): void {
    const addressIn = (text: string) => Number(/ to (0x[\da-f]+|0)\b/.exec(text)?.[1]);
    if (line.endsWith('End of Sequence')) {
      const [start = 0, end] = [this.#start, addressIn(this.#moved)];
      // Code that the linker dropped is left at address zero.
      if (start > 0 && end > start) this.#table.ranges.push([start, end]);
      this.#start = undefined;
    } else if (line.includes(' Address ') || line.includes(' PC ')) {
      this.#moved = line;
      this.#start ??= addressIn(line);
    }
  }
}
