/** An argument that needs no more work is a string. Others still hold their escapes and variables. */
export type Argument = string | { text: string; quoted: boolean };

export interface Command {
  /** In lower case. */
  name: string;
  args: Argument[];
  line: number;
}

export interface Script {
  commands: Command[];
  /** Where the text stops being CMake. */
  errorLine?: number;
}

const OPENING = /[A-Za-z_]\w*[ \t]*\(/y;
const BRACKET = /\[=*\[/y;
const UNQUOTED = /[^ \t\r\n()#"\\]*/y;
const NEEDS_WORK = /[\\$]/;

class Parser {
  at = 0;
  readonly #text: string;
  #line = 1;
  #nextBreak: number;

  constructor(text: string) {
    this.#text = text;
    this.#nextBreak = text.indexOf('\n');
  }

  line(): number {
    for (; this.#nextBreak !== -1 && this.#nextBreak < this.at; this.#line++)
      this.#nextBreak = this.#text.indexOf('\n', this.#nextBreak + 1);
    return this.#line;
  }

  /** Where a match that starts here ends. It builds no match object, since collecting garbage is most of a parse. */
  #endOf(pattern: RegExp): number | undefined {
    pattern.lastIndex = this.at;
    return pattern.test(this.#text) ? pattern.lastIndex : undefined;
  }

  /** Nothing if no bracket opens here. One that never closes takes the rest, which leaves its command open. */
  #bracket(): string | undefined {
    const start = this.#endOf(BRACKET);
    if (start === undefined) return undefined;
    const length = start - this.at;
    const end = this.#text.indexOf(`]${'='.repeat(length - 2)}]`, start);
    this.at = end === -1 ? this.#text.length : end + length;
    return this.#text.slice(this.#text[start] === '\n' ? start + 1 : start, end);
  }

  /** Moves past space and comments, and gives the next character. */
  peek(): string | undefined {
    for (;;) {
      const next = this.#text[this.at];
      if (next !== ' ' && next !== '\n' && next !== '\t' && next !== '\r' && next !== '#') return next;
      this.at++;
      if (next === '#' && this.#bracket() === undefined)
        this.at = this.#text.indexOf('\n', this.at) + 1 || this.#text.length;
    }
  }

  #skipQuoted(): void {
    for (let end = this.#text.indexOf('"', this.at + 1); end !== -1; end = this.#text.indexOf('"', end + 1)) {
      let before = end - 1;
      while (this.#text[before] === '\\') before--;
      this.at = end + 1;
      if ((end - before) % 2 === 1) return;
    }
    this.at = this.#text.length;
  }

  #argument(first: string): Argument {
    const start = this.at;
    const bracketed = first === '[' ? this.#bracket() : undefined;
    if (bracketed !== undefined) return bracketed;
    if (first === '"') {
      this.#skipQuoted();
      const text = this.#text.slice(start + 1, this.at - 1);
      return NEEDS_WORK.test(text) ? { text, quoted: true } : text;
    }
    for (;;) {
      this.at = this.#endOf(UNQUOTED) ?? this.#text.length;
      // As in -DNAME="a b", quotes inside a word stay in it.
      if (this.#text[this.at] === '"') this.#skipQuoted();
      else if (this.#text[this.at] === '\\') this.at += 2;
      else return { text: this.#text.slice(start, this.at), quoted: false };
    }
  }

  command(): Command | undefined {
    const line = this.line();
    const opened = this.#endOf(OPENING);
    if (opened === undefined) return undefined;
    const name = this.#text
      .slice(this.at, opened - 1)
      .trimEnd()
      .toLowerCase();
    this.at = opened;
    const args: Argument[] = [];
    for (let depth = 0, next = this.peek(); next !== undefined; next = this.peek()) {
      if (next === '(' || next === ')') {
        this.at++;
        depth += next === '(' ? 1 : -1;
        // A copy has no spare room.
        if (depth < 0) return { name, args: args.slice(), line };
        args.push({ text: next, quoted: false });
      } else args.push(this.#argument(next));
    }
    return undefined;
  }
}

export function parseScript(text: string): Script {
  const parser = new Parser(text.replaceAll('\r\n', '\n'));
  const commands: Command[] = [];
  while (parser.peek() !== undefined) {
    const errorLine = parser.line();
    const command = parser.command();
    if (!command) return { commands, errorLine };
    commands.push(command);
  }
  return { commands };
}
