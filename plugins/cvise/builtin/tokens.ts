import { type Lexeme, lexC } from 'ce-kit/toolchain';

export interface Token {
  /** Stays with the token through every edit, so that an edit that failed is known again. */
  id: number;
  text: string;
  /** A `line` is printed on its own: a preprocessor directive, or any line of a file that is reduced by lines. */
  kind: 'name' | 'keyword' | 'number' | 'string' | 'mark' | 'line';
  /** White space came before it. */
  spaced: boolean;
}

export const setOf = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

export const TYPE_WORDS = setOf('void char short int long float double signed unsigned bool _Bool auto __int128');
export const ATTRIBUTE_WORDS = setOf('__attribute__ __attribute __declspec alignas _Alignas __asm__ __asm asm');
/** What follows one of these is an expression or a label, and never the name being declared. */
export const ACTION_WORDS = setOf('return else case goto sizeof new delete throw do co_return co_await co_yield');
const KEYWORDS = new Set([
  ...TYPE_WORDS,
  ...ATTRIBUTE_WORDS,
  ...ACTION_WORDS,
  ...setOf(`if for while switch default break continue try catch struct class union enum typedef using namespace template
    typename const volatile restrict __restrict __restrict__ static extern inline __inline __inline__ register constexpr
    consteval constinit mutable virtual explicit friend public private protected operator noexcept decltype typeof
    __typeof__ requires concept static_assert _Static_assert __extension__ _Noreturn _Atomic _Complex thread_local
    _Thread_local __thread alignof _Alignof static_cast reinterpret_cast const_cast dynamic_cast override final`),
]);

const LINE_MARKER = /^# ?(line )?\d/;

let nextId = 0;
export const newToken = (text: string, kind: Token['kind'], spaced = true): Token => ({
  id: nextId++,
  text,
  kind,
  spaced,
});

function kindOf({ kind, text }: Lexeme): Token['kind'] {
  if (kind === 'word') return KEYWORDS.has(text) ? 'keyword' : 'name';
  return kind === 'string' || kind === 'number' ? kind : 'mark';
}

/** The tokens of C, C++ and their like, without comments and line markers. Any text is accepted. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  let [spaced, startsLine] = [false, true];
  let directiveStart: number | undefined;
  const endDirective = (end: number) => {
    const line = directiveStart === undefined ? '' : text.slice(directiveStart, end).trimEnd();
    if (line && !LINE_MARKER.test(line)) tokens.push(newToken(line, 'line'));
    directiveStart = undefined;
  };
  for (const lexeme of lexC(text)) {
    const { kind, start } = lexeme;
    if (kind === 'space' && lexeme.text.includes('\n')) endDirective(start);
    if (directiveStart !== undefined) continue;
    if (kind === 'space' || kind === 'splice' || kind === 'comment') {
      spaced = true;
      startsLine ||= lexeme.text.includes('\n');
      continue;
    }
    if (startsLine && lexeme.text === '#') directiveStart = start;
    else tokens.push(newToken(lexeme.text, kindOf(lexeme), spaced));
    [spaced, startsLine] = [false, false];
  }
  endDirective(text.length);
  return tokens;
}

/** A token for each line, for text whose layout matters. */
export const tokenizeLines = (text: string): Token[] =>
  text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => newToken(line, 'line'));

export const isWord = (token: Token | undefined): boolean => token?.kind === 'name' || token?.kind === 'keyword';

const HUGS_LEFT = setOf('; , ) ]');
const FOLLOWS_BRACE = setOf('; , ) ( else');
const OPERATOR = /^[-+*/%&|^<>=!:.#]/;

function needsSpace(left: Token, right: Token): boolean {
  if (HUGS_LEFT.has(right.text) || left.text === '(' || left.text === '[') return false;
  if (right.spaced) return true;
  // Tokens that an edit has brought together must not be read as one.
  if (right.id === left.id + 1) return false;
  return (left.kind !== 'mark' && right.kind !== 'mark') || (OPERATOR.test(left.text) && OPERATOR.test(right.text));
}

/** The opening braces that hold statements. The others hold initialisers, which stay on one line. */
function blockBraces(tokens: Token[]): Set<number> {
  const blocks = new Set<number>();
  const open: number[] = [];
  for (const [index, { text }] of tokens.entries()) {
    if (text === '{') open.push(index);
    const endsBlock = text === '}' && blocks.has(open.pop() ?? -1);
    if ((text === ';' || endsBlock) && open.length > 0) blocks.add(open.at(-1) as number);
  }
  return blocks;
}

/** Lays tokens out with a statement on each line. */
export function print(tokens: Token[]): string {
  const blocks = blockBraces(tokens);
  const open: ('block' | 'inline')[] = [];
  let [text, depth, breaks] = ['', 0, false];
  for (const [index, token] of tokens.entries()) {
    const previous = tokens[index - 1];
    const closesBlock = (token.text === '}' || token.text === ')') && open.pop() === 'block';
    if (closesBlock) depth--;
    if (token.kind === 'line') text += previous ? '\n' : '';
    else if (breaks || closesBlock) text += `\n${'  '.repeat(Math.min(depth, 20))}`;
    else if (previous && needsSpace(previous, token)) text += ' ';
    text += token.text;

    if (token.text === '{' || token.text === '(') open.push(blocks.has(index) ? 'block' : 'inline');
    if (blocks.has(index)) depth++;
    const endsStatement =
      token.text === ';' ||
      ((closesBlock || (token.text === '}' && previous?.text === '{')) &&
        !FOLLOWS_BRACE.has(tokens[index + 1]?.text ?? ''));
    breaks = token.kind === 'line' || blocks.has(index) || (endsStatement && open.at(-1) !== 'inline');
  }
  return `${text}\n`;
}

function weightOf({ kind, text }: Token): number {
  if (kind === 'name') return 5;
  if (kind === 'keyword') return text === 'int' ? 2 : 3;
  if (kind === 'number') return text === '0' || text === '1' ? 1 : 2;
  return kind === 'mark' ? 1 : 3 + text.length;
}

/** Every accepted edit lowers this, so a reduction ends. The length of names only breaks ties. */
export function complexity(tokens: Token[]): number {
  let sum = 0;
  for (const token of tokens) sum += weightOf(token) + token.text.length / 1024;
  return sum;
}
