import { createReadStream } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { createUnzip } from 'node:zlib';
import { messageOf } from 'ce-kit/plugin';
import { isFile } from '../../../src/util/signature.ts';
import type { Details } from './reader.ts';
import type { RecordedRun } from './run.ts';

const CUT_BY_CTEST =
  /(The rest of the test output was removed|This part of the test output was removed) since it exceeds/;
/** Enough of the end to see whether ctest cut it. */
const LEAST_KEPT = 400;

export interface Output {
  output: string;
  outputBytes: number;
  truncated: boolean;
  /** Why this may not be the true end. */
  doubt?: string;
}

/** Keeps the end of what it is given. */
class Tail {
  total = 0;
  readonly #size: number;
  #pieces: Buffer[] = [];
  #held = 0;

  constructor(size: number) {
    this.#size = Math.max(size, LEAST_KEPT);
  }

  add(bytes: Buffer): void {
    this.total += bytes.length;
    this.#held += bytes.length;
    this.#pieces.push(bytes);
    if (this.#held > 2 * this.#size) [this.#pieces, this.#held] = [[this.last(this.#size)], this.#size];
  }

  last(count: number): Buffer {
    const all = Buffer.concat(this.#pieces);
    return all.subarray(Math.max(all.length - count, 0));
  }

  output(maxBytes: number, doubt?: string): Output {
    const truncated = this.total > maxBytes;
    const text = this.last(maxBytes).toString();
    // The cut may fall inside a character.
    return { output: truncated ? text.replace(/^\uFFFD+/, '') : text, outputBytes: this.total, truncated, doubt };
  }
}

/** The label says gzip where the bytes are zlib. This takes either. */
async function decode({ output, encoding, compression }: Details, tail: Tail): Promise<string | undefined> {
  const bytes = Buffer.from(output, encoding === 'base64' ? 'base64' : 'utf8');
  try {
    for await (const piece of compression ? createUnzip().end(bytes) : [bytes]) tail.add(piece as Buffer);
    return undefined;
  } catch (error) {
    return `The compressed output is damaged: ${messageOf(error)}.`;
  }
}

/** The log of the same run has all that a test printed. */
async function fromLog(run: RecordedRun, name: string, maxBytes: number): Promise<Tail | undefined> {
  const path = run.original ?? run.path;
  const log = join(dirname(dirname(path)), 'Temporary', `LastTest_${basename(dirname(path))}.log`);
  if (!isFile(log)) return undefined;
  const tail = new Tail(maxBytes);
  const input = createReadStream(log);
  let state: 'searching' | 'heading' | 'rule' | 'output' = 'searching';
  try {
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      if (state === 'output' && line === '<end of output>') return tail;
      if (state === 'output') tail.add(Buffer.from(`${line}\n`));
      else if (state === 'rule') state = 'output';
      else if (state === 'heading' && line === 'Output:') state = 'rule';
      else if (/^\d+\/\d+ Test: (.*)$/.exec(line)?.[1] === name) state = 'heading';
    }
    return undefined;
  } finally {
    input.destroy();
  }
}

/** The end of what a test printed, which is where the failure usually is. */
export async function outputOf(run: RecordedRun, name: string, details: Details, maxBytes: number): Promise<Output> {
  const tail = new Tail(maxBytes);
  const damage = await decode(details, tail);
  if (!CUT_BY_CTEST.test(tail.last(LEAST_KEPT).toString())) return tail.output(maxBytes, damage);
  const isUnique = run.entries.filter(({ result }) => result.name === name).length === 1;
  const whole = isUnique ? await fromLog(run, name, maxBytes) : undefined;
  const doubt = 'ctest cut off the end of this output. Its option --test-output-truncation middle keeps it.';
  return whole?.output(maxBytes) ?? tail.output(maxBytes, doubt);
}
