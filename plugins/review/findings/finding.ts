import type { Place, StaticFinding } from 'ce-kit/toolchain';
import { keyOf } from '../../../src/util/signature.ts';
import type { Sources, SourceText } from './source-text.ts';

/** What recognises a finding after its line has moved. All but `scope` are hashes of statements, or '' at the edge of a function. */
export interface Anchor {
  statement: string;
  before: string;
  after: string;
  scope: string;
}

/** A finding as it is kept. Its paths no longer depend on where the checkout is. */
export interface KeptFinding extends StaticFinding {
  analyzer: string;
  /** The text of its line. */
  code: string;
  anchor: Anchor;
}

/** How the files that were analysed are named in a report. */
export interface Naming {
  nameOf(file: string): string;
  /** Whether a finding in this file is the user's to mend. */
  owns(file: string): boolean;
  /** Folders to take out of messages, which name an unnamed type by its path. */
  prefixes: string[];
}

const MAX_CODE = 240;
const MAX_NOTES = 60;

function anchorOf(source: SourceText, { line, column }: Place): Anchor {
  const { statements } = source;
  const at = source.statementAt(line, column);
  const scope = statements[at]?.scope ?? '';
  const hashAt = (index: number) =>
    statements[index]?.scope === scope ? keyOf(statements[index].text).slice(0, 12) : '';
  const neighbour = (step: number) => {
    let index = at + step;
    while (statements[index]?.text === '}') index += step;
    return index;
  };

  return {
    statement: hashAt(at),
    before: hashAt(neighbour(-1)),
    after: hashAt(neighbour(1)),
    scope,
  };
}

export const withoutPrefixes = (message: string, { prefixes }: Naming): string =>
  prefixes.reduce((text, prefix) => (prefix.length > 1 ? text.replaceAll(`${prefix}/`, '') : text), message);

/** Nothing when neither the finding nor any of its notes lies in the user's files. */
export function keepFinding(
  raw: StaticFinding,
  analyzer: string,
  naming: Naming,
  sources: Sources,
): KeptFinding | undefined {
  // A fault inside a library's header is shown where the user's code last led to it.
  const place = naming.owns(raw.file) ? raw : raw.notes?.findLast(({ file }) => naming.owns(file));
  if (!place) return undefined;
  const source = sources(place.file);
  return {
    analyzer,
    check: raw.check,
    message: withoutPrefixes(raw.message, naming),
    tier: raw.tier,
    file: naming.nameOf(place.file),
    line: place.line,
    column: place.column,
    notes: raw.notes
      ?.slice(-MAX_NOTES)
      .map((note) => ({ ...note, file: naming.nameOf(note.file), message: withoutPrefixes(note.message, naming) })),
    edits: raw.edits?.map((edit) => ({ ...edit, file: naming.nameOf(edit.file) })),
    code: source.line(place.line).slice(0, MAX_CODE),
    anchor: anchorOf(source, place),
  };
}

/** The message without the numbers and places that shift when code around it does. */
export const gistOf = ({ message }: KeptFinding): string =>
  message.replace(/ at [^:()]{1,1024}:\d+:\d+/g, '').replace(/\b_?\d+\b/g, '#');

export const placeKeyOf = ({ analyzer, check, message, file, line, column }: KeptFinding): string =>
  JSON.stringify([analyzer, check, message, file, line, column]);

const byPlace = (a: KeptFinding, b: KeptFinding): number =>
  Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line || (a.column ?? 0) - (b.column ?? 0);

/** In order of place. A header's finding counts once, however many sources include it. */
export const distinct = (findings: KeptFinding[]): KeptFinding[] =>
  [...new Map(findings.map((finding) => [placeKeyOf(finding), finding])).values()].sort(byPlace);

export function groupBy<Item>(items: Iterable<Item>, keyFor: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyFor(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
