import { toolFailure } from 'ce-kit/plugin';

/** An instance has no field for this. It ends a long output with one of these lines, or gives one in its place. */
const CUT_MARK = /^(\[truncated; too many lines\]|\[Truncated\]|<No output: generated assembly was too large.*>)$/;
const FUNCTION_END = /^(\}$|\s*\.(cfi_endproc|seh_endproc|size)\b|\S+\s+ENDP\b)/;

type Line = { text: string };

export const CUT_FIX = 'Send less source, or use an installed compiler.';

export const cutFailure = (what: string) => toolFailure('UNAVAILABLE', `The instance cut ${what}.`, CUT_FIX);

/** The lines that came before the instance's mark, and whether there was one. */
export function withoutCutMark<Item extends Line>(lines: Item[]): { lines: Item[]; isCut: boolean } {
  const last = lines.findLastIndex(({ text }) => text.trim());
  const isCut = CUT_MARK.test(lines[last]?.text.trim() ?? '');
  return { lines: isCut ? lines.slice(0, last) : lines, isCut };
}

/** Leaves out the function that a cut went through, so that a part is never shown as the whole. */
export const wholeFunctions = <Item extends Line>(lines: Item[]): Item[] =>
  lines.slice(0, lines.findLastIndex(({ text }) => FUNCTION_END.test(text)) + 1);
