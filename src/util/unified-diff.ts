import { structuredPatch } from 'diff';

const CONTEXT = 3;
/** The search takes time by the square of this. Past it the texts have little in common anyway. */
const MOST_EDITS = 3000;

export interface Diff {
  /** Hunks, without file headers. Empty when the texts are equal. */
  text: string;
  added: number;
  removed: number;
}

const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\n$/, '').split('\n'));

function replaceAll(before: string[], after: string[]) {
  const lines = [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)];
  return { oldStart: 1, oldLines: before.length, newStart: 1, newLines: after.length, lines };
}

export function unifiedDiff(before: string, after: string): Diff {
  const patch = structuredPatch('', '', before, after, '', '', { context: CONTEXT, maxEditLength: MOST_EDITS });
  const hunks = patch?.hunks ?? [replaceAll(linesOf(before), linesOf(after))];
  const count = (sign: string) => hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  const text = hunks.map(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join('\n')}\n`,
  );
  return { text: text.join(''), added: count('+'), removed: count('-') };
}

/** The start of a long text, cut at a line, for a result whose view holds the whole. */
export function headOf(text: string, maxLines: number): { text: string; truncated?: true } {
  const lines = linesOf(text);
  return lines.length <= maxLines ? { text } : { text: `${lines.slice(0, maxLines).join('\n')}\n`, truncated: true };
}
