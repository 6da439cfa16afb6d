const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

function endOfString(bytes: Buffer, opening: number): number {
  for (
    let end = bytes.indexOf(QUOTE as number, opening + 1);
    end !== -1;
    end = bytes.indexOf(QUOTE as number, end + 1)
  ) {
    let before = end - 1;
    while (bytes[before] === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return -1;
}

/** Cuts a JSON list that arrives in pieces into its objects, without ever holding the whole. */
export class ListSplitter {
  /** `other` means that the text is something else than a list. */
  state: 'before' | 'inside' | 'closed' | 'other' = 'before';
  #rest: Buffer = Buffer.alloc(0);
  #restOffset = 0;

  /** `onItem` gets an object's bytes and where they start in the whole text. */
  push(piece: Buffer, onItem: (bytes: Buffer, offset: number) => void): void {
    const bytes = this.#rest.length > 0 ? Buffer.concat([this.#rest, piece]) : piece;
    let depth = 0;
    let consumed = 0;
    let start = 0;
    for (let at = 0; at < bytes.length && this.state !== 'closed' && this.state !== 'other'; at++) {
      const byte = bytes[at];
      if (this.state === 'before') {
        if (byte === OPEN_LIST) this.state = 'inside';
        else if (byte === OPEN_OBJECT || byte === QUOTE) this.state = 'other';
      } else if (byte === QUOTE) {
        at = endOfString(bytes, at);
        if (at === -1) break;
      } else if (byte === OPEN_OBJECT) {
        if (depth++ === 0) start = at;
      } else if (byte === CLOSE_OBJECT && depth > 0) {
        if (--depth === 0) onItem(bytes.subarray(start, at + 1), this.#restOffset + start);
      } else if (byte === CLOSE_LIST && depth === 0) this.state = 'closed';
      if (depth === 0) consumed = at + 1;
    }
    // A copy, since the caller may fill `piece` again.
    this.#rest = Buffer.from(this.state === 'inside' ? bytes.subarray(consumed) : []);
    this.#restOffset += consumed;
  }
}
