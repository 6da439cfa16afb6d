import { normalize } from 'node:path';
import { toolFailure } from '../plugin/failure.ts';
import { didYouMean } from '../plugin/suggest.ts';

/** A function of a listing, of IR, or of a symbol table. */
export interface NamedFunction {
  symbol: string;
  /** Demangled. Default: the symbol. */
  name?: string;
  /** Where it starts, then any other places that it has code for. Needed only to choose by `file:line`. */
  places?: SourceLine[];
}

/** A compiler dates a function from its opening brace, which may be this far below its name. */
const LINES_TO_BRACE = 3;
/** Libraries put their version in an inline namespace, which nobody writes: `fmt::v12::print`. */
const VERSION_NAMESPACE = /::(_*[vV]\d\w*|__\d|__cxx\d+|lts_\w+)(?=::)/g;
const TOKEN = /\boperator(?:\(\)|\[\]|[-+*/%^&|~!=<>,]{1,3}| [\w ]+(?:\[\])?)|->|[<>()[\]]|\w+|[^<>()[\]\w]/g;

/** The symbol that a cold part or a clone came from: `f` for `f.part.0`. */
export const originOf = (symbol: string): string =>
  /^_ZN.*17h[\da-f]{16}E/.exec(symbol)?.[0] ?? /^.?[^.]*/.exec(symbol)?.[0] ?? symbol;

/** A demangled name as the source spells it: `ns::f` for `int ns::f<long>(long) [clone .cold]`. */
export function sourceNameOf(name: string): string {
  const plain = name.replaceAll('(anonymous namespace)::', '').replace(/^<([\w:]+)[^ ]{0,200} as /, '$1<');
  let depth = 0;
  let kept = '';
  for (const [token] of plain.matchAll(TOKEN)) {
    if ('<(['.includes(token)) depth++;
    else if ('>)]'.includes(token)) depth = Math.max(0, depth - 1);
    else if (depth === 0) kept += token.replace(/(?<=\w) /g, '\0');
  }
  const words = kept.split(' ').filter((word) => !/^(const|volatile|&&?|)$/.test(word));
  return originOf(words.at(-1) ?? '').replaceAll('\0', ' ');
}

export function parsePlace(text: string): SourceLine | undefined {
  const [, file, line] = /^(.*[^:]):(\d+)$/.exec(text) ?? [];
  return file ? { file, line: Number(line) } : undefined;
}

/** Whether two paths can name one file, when either may be only the end of its path. */
export function isSameFile(a: string, b: string): boolean {
  if (a === b) return true;
  const [left = '', right = ''] = [a, b].map((path) =>
    `/${normalize(path).replaceAll('\\', '/')}`.replace(/^(\/\.\.)+|^\/(?=\/)/, ''),
  );
  return left.endsWith(right) || right.endsWith(left);
}

function byName<Item extends NamedFunction>(all: readonly Item[], wanted: string): Item[] {
  const exact = all.filter(({ symbol }) => symbol === wanted || originOf(symbol) === wanted);
  if (exact.length > 0 || wanted.includes('.')) return exact;
  const compact = (text: string) => text.replace(/\[abi:\w+\]|\s/g, '');
  const base = sourceNameOf(wanted).replace(/^::/, '');
  // Parameters or template arguments, where given, tell overloads apart.
  const detail = compact(wanted) === compact(base) ? '' : compact(wanted).replace(/^::/, '');
  const named = all
    .filter(({ symbol, name = symbol }) => compact(name).includes(detail))
    .map((item) => ({ item, name: sourceNameOf(item.name ?? item.symbol) }));
  const whole = named.filter(({ name }) => name === base);
  const endsAlike = (name: string) =>
    [name, name.replace(VERSION_NAMESPACE, '')].some((spelt) => `::${spelt}`.endsWith(`::${base}`));
  return (whole.length > 0 ? whole : named.filter(({ name }) => endsAlike(name))).map(({ item }) => item);
}

function byPlace<Item extends NamedFunction>(all: readonly Item[], { file, line }: SourceLine): Item[] {
  const verdicts = new Map<string, boolean>();
  const isHere = (place: SourceLine) =>
    verdicts.get(place.file) ?? verdicts.set(place.file, isSameFile(place.file, file)).get(place.file);
  const spans = all.map((item) => {
    const [first] = item.places ?? [];
    const lines = (item.places ?? []).filter(isHere).map((place) => place.line);
    return { item, lines, start: first && isHere(first) ? first.line : Number.NaN };
  });
  const starts = spans.map(({ start }) => start);
  const above = starts.reduce((best, start) => (start <= line ? Math.max(best, start) : best), 0);
  const below = starts.reduce((best, start) => (start > line ? Math.min(best, start) : best), Infinity);
  const holders = spans.filter(({ lines }) => lines.includes(line));
  const nearestAbove = spans.filter(({ start }) => start === above);
  const choices = [
    holders.filter(({ start }) => start === above),
    holders,
    nearestAbove.filter(({ lines }) => lines.some((own) => own > line && own < below)),
    spans.filter(({ start }) => start === below && below - line <= LINES_TO_BRACE),
    // Where only starts are known, a function is taken to reach the next one.
    spans.every(({ item }) => (item.places?.length ?? 0) <= 1) ? nearestAbove : [],
  ];
  return (choices.find((choice) => choice.length > 0) ?? []).map(({ item }) => item);
}

/**
 * The functions that a user means by a symbol, a source name (`f`, `ns::f`), a demangled name (`f(int)`) or
 * `file:line`: every overload and instance that fits, with their cold parts and clones. Empty when none does.
 */
export function chooseFunctions<Item extends NamedFunction>(all: readonly Item[], wanted: string): Item[] {
  const text = wanted.trim();
  const place = parsePlace(text);
  const chosen = place ? byPlace(all, place) : byName(all, text);
  if (!place && text.includes('.')) return chosen;
  const origins = new Set(chosen.map(({ symbol }) => originOf(symbol)));
  return all.filter(({ symbol }) => origins.has(originOf(symbol)));
}

const NAMES_SHOWN = 12;

export function noSuchFunction(wanted: string, all: { name: string }[], where: string) {
  const names = [...new Set(all.map(({ name }) => sourceNameOf(name)))];
  const some = `${names.slice(0, NAMES_SHOWN).join(', ')}${names.length > NAMES_SHOWN ? ' and more' : ''}`;
  return toolFailure(
    'NOT_FOUND',
    `There is no function ${wanted} in ${where}.`,
    `${didYouMean(wanted, names)}An unused static or inline function, or a template with no instance, is never compiled. There ${some ? `are: ${some}` : 'are none'}.`,
  );
}

/** A place in a source file. `file` is as the compiler named it, joined to its folder where it gave one. */
export interface SourceLine {
  file: string;
  line: number;
}
