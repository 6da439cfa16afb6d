import { lexC } from 'ce-kit/toolchain';

/** The lines between two directives of one conditional, or a whole file. The preprocessor takes all of them or none. */
export interface Branch {
  /** The lines of the directives on either side. */
  from: number;
  to: number;
  /** Its own lines. Those of the conditionals inside it are there, and not the code between them. */
  lines: CodeLine[];
}

/** A logical line that holds more than comments. */
export interface CodeLine {
  first: number;
  last: number;
  /** Its tokens, with one space between. */
  text: string;
  branch: Branch;
  /** Set for `#if`, `#else` and their like. */
  opens?: Branch;
}

export interface Outline {
  whole: Branch;
  lines: CodeLine[];
}

const STARTS = /^# if(n?def)?( |$)/;
const GOES_ON = /^# (else|elif(n?def)?)( |$)/;
const ENDS = /^# endif( |$)/;
/** Conditionals, and what only speaks to the compiler. */
const NO_CODE =
  /^#( (if(n?def)?|else|elif(n?def)?|endif|error|warning|pragma (once|message|warning|(end)?region|(push|pop)_macro|\w+ diagnostic))( |$)|$)/;
const LINKAGE_BRACE = /^(extern "C(\+\+)?" \{|\})$/;

function* logicalLines(source: string): Generator<Pick<CodeLine, 'first' | 'last' | 'text'>> {
  const whole = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  let [line, first, last, isCommentedOut] = [1, 1, 1, false];
  let tokens: string[] = [];
  for (const { kind, text, start } of lexC(`${whole}\n`)) {
    const breaks = text.split('\n').length - 1;
    if (kind === 'comment') isCommentedOut ||= text.startsWith('//') && text.endsWith('\\');
    else if (kind === 'space' && breaks > 0) {
      if (tokens.length > 0) yield { first, last, text: tokens.join(' ').replace(/^% :/, '#') };
      tokens = [];
      isCommentedOut &&= breaks === 1 && whole[start - 1] === '\\';
    } else if (kind !== 'space' && kind !== 'splice' && !isCommentedOut) {
      if (tokens.length === 0) first = line;
      last = line + breaks;
      // A space before this bracket would make it another kind of macro.
      const takesArguments = tokens.length === 2 && tokens[1] === 'define' && whole[start + text.length] === '(';
      tokens.push(takesArguments ? `${text}()` : text);
    }
    line += breaks;
  }
}

/** A source's code without its comments and layout, and the branch that each line is in. Any text is accepted. */
export function outlineOf(source: string): Outline {
  const whole: Branch = { from: 0, to: Infinity, lines: [] };
  const open: Branch[] = [];
  const lines: CodeLine[] = [];
  for (const logical of logicalLines(source)) {
    const goesOn = GOES_ON.test(logical.text);
    const closed = goesOn || ENDS.test(logical.text) ? open.pop() : undefined;
    if (closed) closed.to = logical.first;
    const line: CodeLine = { ...logical, branch: open.at(-1) ?? whole };
    if (goesOn || STARTS.test(logical.text)) {
      line.opens = { from: logical.last, to: Infinity, lines: [] };
      open.push(line.opens);
    }
    line.branch.lines.push(line);
    lines.push(line);
  }
  return { whole, lines };
}

export const textOf = ({ lines }: Branch): string => lines.map(({ text }) => text).join(' ');

/** False for a branch in which no analyzer could find anything, such as an `#error` or the brace of `extern "C"`. */
export const holdsCode = (branch: Branch): boolean =>
  branch.lines.some(({ text }) => !NO_CODE.test(text)) &&
  (branch.lines.length > 3 || !LINKAGE_BRACE.test(textOf(branch)));

/** Those of the lines that are worth a check. */
export function withCode<Line extends { branch: Branch }>(lines: Line[]): Line[] {
  const branches = new Set([...new Set(lines.map(({ branch }) => branch))].filter(holdsCode));
  return lines.filter(({ branch }) => branches.has(branch));
}

/** After `#line` the preprocessor counts otherwise, so only the numbers below this one are the file's own. */
export function firstRenumbered({ lines }: Outline): number {
  const numbers = lines.flatMap(({ text, first }) => {
    const [, given] = /^# (?:line |(?=\d))(\S+)/.exec(text) ?? [];
    return given ? [first, Number(given) || 0] : [];
  });
  return numbers.reduce((least, number) => Math.min(least, number), Infinity);
}
