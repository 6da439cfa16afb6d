import { appendFileSync, closeSync, fstatSync, openSync, readFileSync, readSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LedgerQuery } from '../plugin/context.ts';
import { entriesOf, inFolder, removeQuietly, writeAtomically } from '../util/store.ts';
import { evidenceIdOf, randomHex } from './ids.ts';

// One line a record: when it was stored (14 hex digits of microseconds), then the 16 digits of its id.
const LINE = /[0-9a-f]{30}\n/g;
const LINE_BYTES = 31;

/**
 * The order of the records, in one append-only file for each operation and status. Lines have one width, so a
 * count is a file size and the newest are a read from the end, however long the ledger grows.
 */
export class Listing {
  readonly #folder: string;
  #lastStamp = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  append(operation: string, status: string, hex: string): void {
    this.#lastStamp = Math.max(Date.now() * 1000, this.#lastStamp + 1);
    const line = `${this.#lastStamp.toString(16).padStart(14, '0')}${hex}\n`;
    inFolder(this.#folder, () => appendFileSync(join(this.#folder, `${operation}.${status}.list`), line));
  }

  #files(): { path: string; operation: string; status: string }[] {
    return entriesOf(this.#folder)
      .filter((name) => name.endsWith('.list'))
      .map((name) => {
        const [operation = '', status = ''] = name.split('.');
        return { path: join(this.#folder, name), operation, status };
      });
  }

  newest({ operation, status, limit = 50, offset = 0 }: LedgerQuery): { total: number; evidenceIds: string[] } {
    let total = 0;
    const entries = this.#files()
      .filter((file) => (operation ?? file.operation) === file.operation && (status ?? file.status) === file.status)
      .flatMap((file) => {
        const { count, lines } = readTail(file.path, offset + limit);
        total += count;
        return lines.map((line) => ({ line, operation: file.operation }));
      });
    entries.sort((a, b) => (a.line < b.line ? 1 : -1));
    return {
      total,
      evidenceIds: entries.slice(offset, offset + limit).map((entry) => idOf(entry.operation, entry.line)),
    };
  }

  /** Files are moved aside first, so that writers start new ones and no line of theirs is lost. */
  async drop(evidenceIds: ReadonlySet<string>): Promise<void> {
    const moved = this.#files().map(({ path, operation, status }) => {
      const aside = join(this.#folder, `${operation}.${status}.${randomHex()}.list`);
      renameSync(path, aside);
      return { aside, operation };
    });
    // Lets a writer that had a file open finish its line.
    await sleep(100);
    for (const { aside, operation } of moved) {
      const kept = (readFileSync(aside, 'latin1').match(LINE) ?? []).filter(
        (line) => !evidenceIds.has(idOf(operation, line)),
      );
      if (kept.length > 0) writeAtomically(aside, kept.join(''));
      else removeQuietly(aside);
    }
  }
}

const idOf = (operation: string, line: string): string => evidenceIdOf(operation, line.slice(14, 30));

function readTail(path: string, wanted: number): { count: number; lines: string[] } {
  let descriptor: number;
  try {
    descriptor = openSync(path, 'r');
  } catch {
    return { count: 0, lines: [] };
  }
  try {
    const { size } = fstatSync(descriptor);
    // One line more than wanted covers a line that a full disk cut short.
    const tail = Buffer.alloc(Math.min(size, (wanted + 1) * LINE_BYTES));
    readSync(descriptor, tail, 0, tail.length, size - tail.length);
    return { count: Math.floor(size / LINE_BYTES), lines: tail.toString('latin1').match(LINE) ?? [] };
  } finally {
    closeSync(descriptor);
  }
}
