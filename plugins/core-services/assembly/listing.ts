import { isAbsolute, join } from 'node:path';
import type { AsmBlock, AsmLine, Listing, SourceLine } from 'ce-kit/toolchain';
import { Sections } from './sections.ts';
import { namesIn, readStatements, unquoted } from './statement.ts';

const LOCATION = /^\.loc\s+(\d+)\s+(\d+)/;
const FILE = /^\.file\s+(\d+)\s+"((?:[^"\\]|\\.)*)"(?:\s+"((?:[^"\\]|\\.)*)")?/;
const DECLARATION = /^\.(globa?l|weak\w*|type|size)\s+("[^"]+"|[^\s,\d][^\s,]*)/;
const NEXT_SECTION = /^[ \t]*\.(?:(?:push|pop)?section|text|data|bss|previous)\b/gm;

/** Assemblers write bytes outside ASCII in octal. */
function pathFrom(quoted: string): string {
  if (!quoted.includes('\\')) return quoted;
  const bytes = Buffer.from(quoted)
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : code,
    );
  return Buffer.from(bytes, 'latin1').toString();
}

class Reader {
  readonly sections = new Sections();
  private readonly files = new Map<string, string>();
  private readonly typed = new Map<string, boolean>();
  private place: SourceLine | undefined;
  readonly listing: Listing;

  constructor(machO: boolean) {
    this.listing = { lines: [], functions: [], data: new Map(), exported: new Set(), machO };
  }

  take(line: AsmLine): void {
    const section = this.sections.current;
    if (line.kind === 'label') this.label(line.name as string);
    else if (line.kind === 'instruction') {
      line.source = this.place;
      // Top-level inline assembly may have no label at all.
      if (!section.function) this.openFunction(section.data?.label ?? '', section.data?.lines);
    } else if (line.kind === 'alias') {
      this.alias(line);
      return;
    } else if (line.kind === 'directive' && this.directive(line.code)) return;
    (section.function ?? section.data)?.lines.push(line);
  }

  private openFunction(label: string, lines: AsmLine[] = []): void {
    const { functions, data, machO } = this.listing;
    const symbol = machO ? label.replace(/^_/, '') : label;
    const opened = { label, symbol, name: symbol, lines, places: [] };
    functions.push(opened);
    data.delete(label);
    Object.assign(this.sections.current, { function: opened, data: undefined });
    this.place = undefined;
  }

  private label(label: string): void {
    const section = this.sections.current;
    const isLocal = (this.listing.machO ? /^[Ll\d]/ : /^(\.L|\$|\d)/).test(label);
    // Where symbols have types, an untyped label inside a function is one of its inline assembly.
    const startsFunction = this.typed.get(label) ?? (!isLocal && (this.typed.size === 0 || !section.function));
    if (section.isCode && startsFunction) this.openFunction(label);
    else if (!section.function) {
      // Labels with nothing between them name the same bytes.
      if (section.data?.lines.every(({ kind }) => kind !== 'data')) section.data.covers = [label];
      section.data = { label, lines: [] };
      section.anchor?.covers?.push(label);
      this.listing.data.set(label, section.data);
    }
  }

  private alias(line: AsmLine): void {
    const block: AsmBlock = { label: line.name as string, lines: [line] };
    this.listing.data.set(block.label, block);
    if (!namesIn(line).includes('.')) return;
    // gcc reaches the variables of a section by their distance from an anchor.
    const section = this.sections.current;
    block.covers = [];
    section.anchor?.covers?.push(block.label);
    section.anchor = block;
  }

  /** True for a directive that belongs to no block. */
  private directive(code: string): boolean {
    const location = LOCATION.exec(code);
    if (location) {
      const [file, line] = [this.files.get(location[1] as string), Number(location[2])];
      if (file === this.place?.file && line === this.place?.line) return false;
      this.place = file !== undefined && line > 0 ? { file, line } : undefined;
      if (this.place) this.sections.current.function?.places.push(this.place);
      return false;
    }
    if (code.startsWith('.cfi')) return false;
    const [, number, first = '', second] = FILE.exec(code) ?? [];
    if (number) {
      const name = pathFrom(second ?? first);
      this.files.set(number, second === undefined || isAbsolute(name) ? name : join(pathFrom(first), name));
      return true;
    }
    const [, word, quoted] = DECLARATION.exec(code) ?? [];
    if (!quoted) return this.sections.follow(code);
    const name = unquoted(quoted);
    if (word === 'type') this.typed.set(name, /[@%#]function|STT_FUNC/.test(code));
    else if (word === 'size') this.sections.close(name);
    else this.listing.exported.add(name);
    return true;
  }
}

/** Reads the assembly that gcc, clang and rustc write, for any target, in one pass. */
export function parseListing(text: string): Listing {
  const machO = /^\s*\.section\s+__TEXT,/m.test(text.slice(0, 2000)) || text.includes('\n.subsections_via_symbols');
  const semicolons = text.includes('; -- Begin function') || (machO && !text.includes('## '));
  const reader = new Reader(machO);
  const { lines } = reader.listing;
  for (let start = 0; start < text.length; ) {
    let end = text.indexOf('\n', start);
    if (end === -1) end = text.length;
    let next = lines.length;
    readStatements(text.slice(start, text[end - 1] === '\r' ? end - 1 : end), semicolons, lines);
    while (next < lines.length) reader.take(lines[next++] as AsmLine);
    start = end + 1;
    if (!reader.sections.current.isDebug) continue;
    // Most of a listing is debug information, in which nothing needs to be understood.
    NEXT_SECTION.lastIndex = start;
    end = NEXT_SECTION.exec(text)?.index ?? text.length;
    if (end > start) lines.push({ kind: 'directive', text: text.slice(start, end).trimEnd(), code: '' });
    start = Math.max(start, end);
  }
  return reader.listing;
}
