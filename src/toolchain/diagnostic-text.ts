import type { Diagnostic } from './diagnostic.ts';

const SEVERITY = /(?:^|: )(fatal error|internal compiler error|sorry, unimplemented|error|warning|note|remark): /;
const PLACE = /:(\d+)(?::(\d+))?$/;
/** The quoted source under a message, which may itself hold text like "error: ". */
const QUOTED_SOURCE = /^\s*(\d+|\+\+\+)? \|/;
const CARET = /^[\s~]*\^[\s~^]*$/;
const LINK_ERROR = /: (undefined reference to .*|multiple definition of .*|cannot find -l.*)$/;

function parseLine(text: string): Diagnostic | undefined {
  const match = SEVERITY.exec(text);
  if (!match) {
    const message = LINK_ERROR.exec(text)?.[1];
    return message ? { severity: 'error', message } : undefined;
  }
  const origin = text.slice(0, match.index);
  const word = match[1] as string;
  const severity = word === 'warning' || word === 'note' || word === 'remark' ? word : 'error';
  let message = text.slice(match.index + match[0].length);
  const bracket = message.endsWith(']') ? message.lastIndexOf(' [-') : -1;
  // clang writes [-Werror,-Wname] and gcc [-Werror=name].
  const flag =
    bracket === -1
      ? undefined
      : message
          .slice(bracket + 2, -1)
          .split(',')
          .at(-1)
          ?.replace('-Werror=', '-W');
  if (bracket !== -1) message = message.slice(0, bracket);
  if (word === 'internal compiler error') message = `${word}: ${message}`;
  const place = PLACE.exec(origin);
  const where = place
    ? { file: origin.slice(0, place.index), line: Number(place[1]), column: place[2] ? Number(place[2]) : undefined }
    : {};
  return { severity, message, ...where, flag };
}

/** The messages of gcc, clang and their like, with each note under the message that it explains. */
export function parseDiagnostics(stderr: string): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  const lines = stderr.split(/\r?\n/);
  for (const [index, text] of lines.entries()) {
    const next = lines[index + 1] ?? '';
    if (QUOTED_SOURCE.test(text) || (next.length < 2000 && CARET.test(next))) continue;
    const diagnostic = parseLine(text);
    const last = diagnostics.at(-1);
    if (diagnostic?.severity === 'note' && last) {
      last.notes ??= [];
      last.notes.push(diagnostic);
    } else if (diagnostic) diagnostics.push(diagnostic);
  }
  return diagnostics;
}

export function formatDiagnostic({ file, line, column, severity, message, flag }: Diagnostic): string {
  const place = file ? `${[file, line, column].filter(Boolean).join(':')}: ` : '';
  return `${place}${severity}: ${message}${flag ? ` [${flag}]` : ''}`;
}
