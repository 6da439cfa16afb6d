/** No line of a report is longer, and cutting first keeps every pattern cheap on a program's own output. */
const LONGEST_LINE = 2000;

export const boundedLines = (text: string): string[] =>
  text.split('\n').map((line) => line.slice(0, LONGEST_LINE).trimEnd());

/** Splits `file:line:column`, where the numbers may be missing. */
export function splitPosition(text: string): { file: string; line?: number; column?: number } {
  const match = /:(\d{1,9})(?::(\d{1,9}))?$/.exec(text);
  if (!match) return { file: text };
  return { file: text.slice(0, match.index), line: Number(match[1]), column: Number(match[2]) || undefined };
}

export const nulSeparated = (output: string): string[] => output.split('\0').filter(Boolean);

export const oneLine = (text: string): string => text.replace(/[\r\n]/g, ' ');
