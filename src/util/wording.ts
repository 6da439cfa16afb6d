export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`;

export const isSameName = (a: string | undefined, b: string | undefined): boolean =>
  a?.toLowerCase() === b?.toLowerCase();

export const describeCounts = (counts: Record<string, number>): string =>
  Object.entries(counts)
    .flatMap(([outcome, count]) => (count > 0 ? `${count} ${outcome}` : []))
    .join(', ') || 'no results';
