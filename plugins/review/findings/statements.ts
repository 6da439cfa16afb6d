import { lexC } from 'ce-kit/toolchain';

/** A run of tokens up to `;` or a brace, or a preprocessor line. Layout and comments leave no trace in it. */
export interface Statement {
  start: number;
  /** Its tokens, with a space between each two. */
  text: string;
  /** How many braces are open. */
  depth: number;
  /** The function that it lies in or begins, or '' outside any. */
  scope: string;
}

const NOT_A_FUNCTION = /^(__attribute__|__declspec|alignas|decltype)$/;

/** Words, literals, single marks and line ends. Findings' fingerprints rest on this very way of cutting. */
function* piecesOf(source: string): Generator<[piece: string, index: number]> {
  for (const { kind, text, start } of lexC(source)) {
    if (kind === 'space' && text.includes('\n')) yield ['\n', start];
    if (kind === 'space' || kind === 'splice' || kind === 'comment') continue;
    const cuts = kind === 'string' ? /^\w+|[\s\S]+/g : /\w+|\S/g;
    if (text.length === 1 && kind === 'mark') yield [text, start];
    else for (const { 0: piece, index } of text.matchAll(cuts)) yield [piece, start + index];
  }
}

function functionNamedBy(tokens: string[]): string {
  const open = tokens.findIndex(
    (token, index) =>
      token === '(' && /^\w/.test(tokens[index - 1] ?? '') && !NOT_A_FUNCTION.test(tokens[index - 1] ?? ''),
  );
  return tokens[open - 1] ?? '';
}

/** Splits C or C++ roughly, with no preprocessing. It serves to recognise a place again, not to understand it. */
export function splitStatements(source: string): Statement[] {
  const statements: Statement[] = [];
  const scopes: string[] = [];
  let tokens: string[] = [];
  let start = 0;
  let inDirective = false;
  const finish = (scope = scopes.at(-1) ?? '') => {
    if (tokens.length > 0) statements.push({ start, text: tokens.join(' '), depth: scopes.length, scope });
    tokens = [];
  };
  const add = (token: string, index: number) => {
    if (tokens.length === 0) start = index;
    tokens.push(token);
  };

  for (const [token, index] of piecesOf(source)) {
    if (token === '\n') {
      if (inDirective) finish();
      inDirective = false;
    } else if (inDirective) add(token, index);
    else if (token === '#') {
      finish();
      add(token, index);
      inDirective = true;
    } else if (token === '{') {
      const scope = scopes.at(-1) || functionNamedBy(tokens);
      finish(scope);
      scopes.push(scope);
    } else if (token === '}') {
      finish();
      add(token, index);
      finish();
      scopes.pop();
    } else if (token === ';') finish();
    else add(token, index);
  }
  finish();
  return statements;
}
