import { readFileSync } from 'node:fs';
import { isFile } from '../../../src/util/signature.ts';
import { type Statement, splitStatements } from './statements.ts';

/** The index of the last item whose start is at or before `offset`. */
function lastAtOrBefore(count: number, startOf: (index: number) => number, offset: number): number {
  let [low, high] = [0, count - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (startOf(middle) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** A source file addressed in bytes, as compilers address it. */
export class SourceText {
  /** One character for each byte. */
  readonly #text: string;
  readonly #lineStarts = [0];
  #statements: Statement[] | undefined;

  constructor(bytes: Uint8Array) {
    this.#text = Buffer.from(bytes).toString('latin1');
    for (const { 0: end, index } of this.#text.matchAll(/\r\n?|\n/g)) this.#lineStarts.push(index + end.length);
  }

  placeOf(offset: number): { line: number; column: number } {
    const starts = this.#lineStarts;
    const index = lastAtOrBefore(starts.length, (at) => starts[at] ?? 0, offset);
    return { line: index + 1, column: offset - (starts[index] ?? 0) + 1 };
  }

  line(line: number): string {
    const text = this.#text.slice(this.#lineStarts[line - 1] ?? this.#text.length, this.#lineStarts[line]);
    return Buffer.from(text, 'latin1').toString().trimEnd();
  }

  get statements(): Statement[] {
    this.#statements ??= splitStatements(this.#text);
    return this.#statements;
  }

  /** An index into `statements`. With no column, the statement is the line's first. */
  statementAt(line: number, column = Math.max(0, this.line(line).search(/\S/)) + 1): number {
    const { statements } = this;
    const offset = (this.#lineStarts[line - 1] ?? 0) + column - 1;
    return lastAtOrBefore(statements.length, (at) => statements[at]?.start ?? 0, offset);
  }
}

export type Sources = (file: string) => SourceText;

/** Reads each file once. A name such as `<built-in>` reads as empty. */
export function openSources(): Sources {
  const known = new Map<string, SourceText>();
  return (file) => {
    const source = known.get(file) ?? new SourceText(isFile(file) ? readFileSync(file) : new Uint8Array());
    known.set(file, source);
    return source;
  };
}
