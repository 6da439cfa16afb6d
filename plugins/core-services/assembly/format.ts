import type { AsmLine } from 'ce-kit/toolchain';

const TAB = 8;

function expandTabs(text: string): string {
  let expanded = '';
  for (const [index, part] of text.split('\t').entries())
    expanded += index === 0 ? part : ' '.repeat(TAB - (expanded.length % TAB)) + part;
  return expanded;
}

const squeeze = (text: string): string =>
  text.replace(/"(?:[^"\\]|\\.)*"?|\s+/g, (part, at: number) => (part[0] === '"' ? part : at === 0 ? '  ' : ' '));

/** A line for a reader: tabs as spaces, or with `trim` as little space as will do. */
export function formatLine({ kind, text }: AsmLine, trim = false): string {
  // Inline assembly comes with whatever indent its author gave it.
  const indented = kind === 'instruction' ? `\t${text.trim()}` : text.trimEnd();
  return indented.includes('\n')
    ? indented.split('\n').map(expandTabs).join('\n')
    : (trim ? squeeze : expandTabs)(indented);
}

export const formatLines = (lines: AsmLine[], trim = false): string =>
  lines.map((line) => formatLine(line, trim)).join('\n');
