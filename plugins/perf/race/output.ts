import { createHash } from 'node:crypto';
import { runInNewContext } from 'node:vm';
import { toolFailure } from 'ce-kit/plugin';

const MATCHING_MS = 5000;
const KEPT_BYTES = 1024 ** 2;
const TAIL_BYTES = 40;
/** Output waits until this much has come, so that reading it seldom competes with the run that is being timed. */
const WAITING_BYTES = 64 * 1024 ** 2;
/** How GoogleTest and Rust's harness report their own durations. */
const TEST_DURATION = /\(\d{1,12} ms( total)?\)|; finished in [\d.]{1,12}s$/gm;

/** What is left out when outputs are compared. The same goes for every variant, so equal outputs stay equal. */
export interface Masks {
  ignored: RegExp[];
  /** Paths and names that differ only because each variant is another file, each with what stands for it. */
  places: [pattern: RegExp, standIn: string][];
}

function withoutLines(text: string, patterns: RegExp[]): string {
  const matches = (line: string) => patterns.some((pattern) => pattern.test(Buffer.from(line, 'latin1').toString()));
  const filter = () => text.split(/(?<=\n)/).filter((line) => !matches(line.replace(/\n$/, '')));
  try {
    // Only a script's time limit can interrupt a regular expression.
    return (runInNewContext('filter()', { filter }, { timeout: MATCHING_MS }) as string[]).join('');
  } catch {
    throw toolFailure('INVALID_INPUT', 'ignoreOutput takes too long to match.', 'Give a simpler regular expression.');
  }
}

/**
 * Output of any size as it is compared: its start, and a digest of the rest. Latin-1 keeps every byte as it was.
 */
export class ComparedOutput {
  /** As printed. */
  bytes = 0;
  readonly #masks: Masks;
  readonly #isTest: boolean;
  readonly #rest = createHash('sha256');
  #waiting: Uint8Array[] = [];
  #waitingBytes = 0;
  #start = '';
  #tail = '';
  #failure: unknown;

  constructor(masks: Masks, isTest: boolean) {
    this.#masks = masks;
    this.#isTest = isTest;
  }

  readonly add = (chunk: Uint8Array): void => {
    this.bytes += chunk.length;
    this.#waiting.push(chunk);
    this.#waitingBytes += chunk.length;
    if (this.#waitingBytes < WAITING_BYTES || this.#failure) return;
    const all = Buffer.concat(this.#waiting);
    const lineEnd = all.lastIndexOf('\n') + 1;
    const end = lineEnd > all.length / 2 ? lineEnd : all.length;
    [this.#waiting, this.#waitingBytes] = [[all.subarray(end)], all.length - end];
    try {
      this.#take(all.subarray(0, end));
    } catch (error) {
      // Nobody would catch it in a stream's handler.
      this.#failure = error;
    }
  };

  #take(lines: Buffer): void {
    const { ignored, places } = this.#masks;
    let text = lines.toString('latin1');
    if (ignored.length > 0) text = withoutLines(text, ignored);
    if (this.#isTest) text = text.replace(TEST_DURATION, '(ms)');
    for (const [pattern, standIn] of places) text = text.replace(pattern, standIn);
    const room = KEPT_BYTES - this.#start.length;
    this.#start += text.slice(0, room);
    this.#rest.update(text.slice(room), 'latin1');
    this.#tail = (this.#tail + text.slice(Math.max(room, text.length - TAIL_BYTES))).slice(-TAIL_BYTES);
  }

  finish(): Buffer {
    if (this.#failure) throw this.#failure;
    this.#take(Buffer.concat(this.#waiting));
    const ending = this.#tail.replaceAll('\n', ' ');
    const rest = this.#tail && `\n[more, ending in ${ending}; digest ${this.#rest.digest('hex').slice(0, 24)}]`;
    return Buffer.from(this.#start + rest, 'latin1');
  }
}
