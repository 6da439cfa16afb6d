const partsOf = (version: string): number[] => version.match(/\d+/g)?.map(Number) ?? [];

export function compareVersions(a: string, b: string): number {
  const [left, right] = [partsOf(a), partsOf(b)];
  return left.map((part, index) => part - (right[index] ?? 0)).find(Boolean) ?? left.length - right.length;
}

/** 3.1 is a prefix of 3.1.4, but not of 3.10 or 13.1. */
export const hasVersionPrefix = (version: string, prefix: string): boolean => `${version}.`.startsWith(`${prefix}.`);
