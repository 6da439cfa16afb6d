import type { AsmLine, Listing } from 'ce-kit/toolchain';

const STRING_OR_WORD = /"(?:[^"\\]|\\.)*"?|[\w.][\w.$]*|,\s*|\s+/g;
/** Spellings of one directive that differ between compilers. */
const SAME_DIRECTIVE: Record<string, string> = { '.asciz': '.string', '.value': '.short', '.xword': '.quad' };

/**
 * A function and the data that it uses, without what differs between two builds of the same code: comments, spacing,
 * and the numbers in labels. Labels are numbered afresh, code as .L1 and data as .D1.
 */
export function normalised(lines: AsmLine[], listing: Listing): string {
  const renamed = new Map<string, string>();
  const counts = { L: 0, D: 0 };
  for (const { name } of lines) {
    if (!name || renamed.has(name) || !(listing.machO ? /^[Ll]/ : /^\.L/).test(name)) continue;
    const kind = listing.data.has(name) ? 'D' : 'L';
    renamed.set(name, `.${kind}${++counts[kind]}`);
  }
  const rewrite = (token: string) =>
    token.startsWith(',') ? ', ' : /^\s/.test(token) ? ' ' : (renamed.get(token) ?? token);
  const text = lines.map(({ kind, code }) => {
    const tidy = code.replace(STRING_OR_WORD, rewrite).replace(/^\.\w+/, (word) => SAME_DIRECTIVE[word] ?? word);
    return kind === 'label' ? tidy : `  ${tidy}`;
  });
  return `${text.join('\n')}\n`;
}
