export interface Lexeme {
  /** A `splice` is a backslash at the end of a line. A `string` is a character or a string, with its prefix. */
  kind: 'space' | 'splice' | 'comment' | 'string' | 'number' | 'word' | 'mark';
  text: string;
  start: number;
}

/** Every alternative that can run on also accepts the end of the text, so that nothing is scanned twice. */
const PATTERNS: Record<Lexeme['kind'], RegExp> = {
  space: /[ \t\r\n\f\v]+/y,
  splice: /\\\r?\n/y,
  comment: /\/\/[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/y,
  string:
    /(?:u8|[uUL])?(?:R"([^\s()\\]{0,16})\([\s\S]*?(?:\)\1"|$)|"(?:\\[\s\S]|[^"\\\n])*"?|'(?:\\.[^'\n]{0,8}|[^'\\\n]{1,4})')/y,
  number: /\.?\d(?:[eEpP][+-]|'\w|[\w.])*/y,
  word: /[\w$\x80-\uffff]+/y,
  mark: /\.\.\.|<=>|<<=|>>=|->|::|\+\+|--|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|[\s\S]/y,
};
const KINDS = Object.entries(PATTERNS) as [Lexeme['kind'], RegExp][];

/** Cuts C, C++ and their like into lexemes that add up to the text again. Any text is accepted, and none is preprocessed. */
export function* lexC(text: string): Generator<Lexeme> {
  for (let start = 0; start < text.length; ) {
    for (const [kind, pattern] of KINDS) {
      pattern.lastIndex = start;
      if (!pattern.test(text)) continue;
      const end = pattern.lastIndex;
      yield { kind, text: text.slice(start, end), start };
      start = end;
      break;
    }
  }
}
