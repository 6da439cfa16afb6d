import { pageFields, z } from 'ce-kit/plugin';
import { type Item, keyAmong, sharedNames } from './measure.ts';

const delta = z.int().optional().describe('Bytes more than in "against"');
const rowSchema = z.object({ name: z.string(), bytes: z.int(), delta });

export const sizeSchema = z.object({
  file: z.string(),
  bytes: z.int().describe('Of the whole file'),
  delta,
  text: z.int().describe('This, data and bss are as size(1) counts them'),
  data: z.int(),
  bss: z.int(),
  sections: z.array(rowSchema).describe('They add up to bytes. What is no section is named in brackets'),
  zeroFilled: z.array(rowSchema).optional().describe('Sections that take memory, and no room in the file'),
  files: z.array(rowSchema).describe('Loaded bytes by the source file that they were compiled in'),
  symbols: z.array(rowSchema.extend({ file: z.string().optional() })).describe("A function's clones count with it"),
  unnamed: rowSchema
    .omit({ name: true })
    .describe('Loaded bytes that no symbol covers, such as strings and unwind tables'),
  templates: z.array(rowSchema.extend({ instances: z.int() })).optional(),
  tried: z
    .array(z.object({ change: z.string(), bytes: z.int() }))
    .optional()
    .describe('The size of the file after each change'),
  ...pageFields,
});

export type SizeResult = z.output<typeof sizeSchema>;
export type Row = Item & { delta?: number };

/** Largest first, or with `before` the largest change first. */
export function ranked(now: Item[], before?: Item[]): Row[] {
  const byName = (a: Row, b: Row) => (a.name < b.name ? -1 : 1);
  if (!before) return now.toSorted((a, b) => b.bytes - a.bytes || byName(a, b));
  const keyOf = keyAmong(new Set([...sharedNames(now), ...sharedNames(before)]));
  const old = new Map(before.map((item) => [keyOf(item), item]));
  const rows = now.map((item) => {
    const delta = item.bytes - (old.get(keyOf(item))?.bytes ?? 0);
    old.delete(keyOf(item));
    return { ...item, delta };
  });
  for (const item of old.values()) rows.push({ ...item, bytes: 0, instances: item.instances && 0, delta: -item.bytes });
  return rows.sort(
    (a, b) => Math.abs(b.delta) - Math.abs(a.delta) || b.delta - a.delta || b.bytes - a.bytes || byName(a, b),
  );
}

/** The first `count`, and one row for the rest, so that the sum stays whole. */
export function withRest(rows: Row[], count: number, noun: string): Row[] {
  const rest = rows.slice(count);
  if (rest.length < 2) return rows;
  const sum = (key: 'bytes' | 'delta') => rest.reduce((total, row) => total + (row[key] ?? 0), 0);
  const delta = rest[0]?.delta === undefined ? undefined : sum('delta');
  return [...rows.slice(0, count), { name: `[${rest.length} other ${noun}]`, bytes: sum('bytes'), delta }];
}
