import { toolFailure } from '../plugin/failure.ts';

const PLAIN = /[^ \t\r\n'"\\]+/y;
/** Inside double quotes a backslash escapes only these. */
const ESCAPED_IN_QUOTES = /\\([$`"\\])|\\\n/g;

/** Where the quotation that opens at `start` closes, or -1. */
function closingQuote(text: string, start: number): number {
  if (text[start] === "'") return text.indexOf("'", start + 1);
  for (let at = start + 1; at < text.length; at += text[at] === '\\' ? 2 : 1) if (text[at] === '"') return at;
  return -1;
}

/** The piece of a word that starts at `at`, and where the next begins. Nothing if it has no end. */
function pieceAt(text: string, at: number): [piece: string, next: number] | undefined {
  if (text[at] === '\\') return at + 1 < text.length ? [text.charAt(at + 1), at + 2] : undefined;
  PLAIN.lastIndex = at;
  const plain = PLAIN.exec(text)?.[0];
  if (plain) return [plain, at + plain.length];
  const end = closingQuote(text, at);
  const quoted = text.slice(at + 1, end);
  return end === -1 ? undefined : [text[at] === '"' ? quoted.replace(ESCAPED_IN_QUOTES, '$1') : quoted, end + 1];
}

/** Splits as a POSIX shell would, expanding nothing. `origin` names the text in the error. */
export function shellWords(text: string, origin: string): string[] {
  const words: string[] = [];
  let inWord = false;
  for (let at = 0; at < text.length; ) {
    if (text.startsWith('\\\n', at)) at += 2;
    else if (' \t\r\n'.includes(text.charAt(at))) [inWord, at] = [false, at + 1];
    else {
      const [piece, next] = pieceAt(text, at) ?? [];
      if (next === undefined) {
        const message = `${origin} has a quote that is not closed, or ends in a backslash.`;
        throw toolFailure('INVALID_INPUT', message, 'Write it as you would in a shell.');
      }
      words.push(`${inWord ? words.pop() : ''}${piece}`);
      [inWord, at] = [true, next];
    }
  }
  return words;
}

export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** A command line that a shell reads back as these very words. */
export const shellLine = (words: string[]): string => words.map(shellWord).join(' ');

/** CMake writes a `$` as its build tool needs it, doubled. Run as written, that would change a macro's value. */
export function commandWords(command: string, origin: string): string[] {
  if (!/["'\\]/.test(command)) return command.split(/\s+/).filter(Boolean);
  const unescaped = command.replace(/\\(?:\$\$|.)/gs, (found) => (found === '\\$$' ? '$' : found));
  return shellWords(unescaped, origin);
}
