import { originOf, type Remark } from 'ce-kit/toolchain';

const indentOf = (line: string): number => line.replaceAll('\t', '        ').search(/\S/);

/** Whether the statement that starts at line `head` reaches line `inner`, going by indentation. */
export function encloses(source: string[], head: number, inner: number): boolean {
  const depth = indentOf(source[head - 1] ?? '');
  const isInside = (line: string) => /^\s*(\{?$|#)/.test(line.trimEnd()) || indentOf(line) > depth;
  return head < inner && inner <= source.length && source.slice(head, inner).every(isInside);
}

/** The remarks on a line, and the verdicts on the loops that hold it or that it holds up. */
export function aboutLine<Item extends Remark>(remarks: Item[], line: number, source: string[]): Item[] {
  return remarks.filter(
    (remark) =>
      remark.line === line ||
      (remark.vectorized !== undefined &&
        (remark.reasons?.some((reason) => reason.line === line) || encloses(source, remark.line ?? line, line))),
  );
}

/** Compilers repeat a remark for each run of a pass, each copy of a loop and each clone of a function. */
export function withCounts<Item extends Remark>(remarks: Item[]): (Item & { count?: number })[] {
  const distinct = new Map<string, Item & { count?: number }>();
  for (const made of remarks) {
    const remark = { ...made, symbol: made.symbol && originOf(made.symbol) };
    const key = JSON.stringify(remark);
    const earlier = distinct.get(key);
    distinct.set(key, earlier ? { ...earlier, count: (earlier.count ?? 1) + 1 } : remark);
  }
  return [...distinct.values()];
}

/** Verdicts on loops first, since they are what people come for; then by place. */
export const inReadingOrder = <Item extends Remark>(remarks: Item[]): Item[] =>
  remarks.toSorted(
    (a, b) =>
      Number(a.vectorized === undefined) - Number(b.vectorized === undefined) ||
      Number(a.file === undefined) - Number(b.file === undefined) ||
      (a.file ?? '').localeCompare(b.file ?? '') ||
      (a.line ?? 0) - (b.line ?? 0),
  );
