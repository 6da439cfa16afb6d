import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ContentsReader } from '../../../plugins/binary/elf/contents.ts';
import { DebugEntryReader } from '../../../plugins/binary/elf/debug-entries.ts';
import { LineTableReader } from '../../../plugins/binary/elf/line-tables.ts';
import { isRecord, Shapes } from '../../../plugins/binary/layout/shapes.ts';
import { tile } from '../../../plugins/binary/size/treemap.ts';
import { fixtureReader, survivesDamage } from '../optimizer/mangled-text.js';

const fixture = fixtureReader(import.meta.url);
function feed(reader, text) {
  for (const line of text.split('\n')) reader.take(line);
  return reader;
}

function shapesIn(text) {
  const found = [];
  const visit = (unit) => {
    const shapes = new Shapes(unit, { machine: 'ARM', isBigEndian: false }, () => undefined);
    found.push(...[...unit.entries.values()].filter(isRecord).map((entry) => shapes.shapeOf(entry)));
  };
  feed(new DebugEntryReader(visit), text).finish();
  return found;
}

test('a Thumb function starts at an even address', () => {
  const [{ symbols }] = feed(new ContentsReader(), fixture('arm-contents.txt')).parts;
  expect(symbols.find(({ symbol }) => symbol === 'level')).toMatchObject({
    address: 0,
    file: 'arm.c',
    section: { kind: 'text' },
  });
});

test("DWARF 2's bit offsets and member locations are read", () => {
  const [{ fields }] = shapesIn(fixture('arm-entries.txt'));
  expect(fields.map(({ name, offset, bits }) => `${name} ${offset} ${bits}`)).toEqual([
    'tag 0 8',
    'on 8 1',
    'level 9 5',
    'wide 64 64',
  ]);
});

test.each([
  ['arm-contents.txt', (text) => feed(new ContentsReader(), text)],
  ['arm-entries.txt', shapesIn],
  ['arm-lines.txt', (text) => feed(new LineTableReader(), text)],
])('damaged %s is survived', (name, parse) => survivesDamage(parse, [fixture(name)]));

test("a treemap's boxes have their weights' areas, and stay inside it", () => {
  const check = (weights) => {
    const sorted = weights.toSorted((a, b) => b - a);
    const total = sorted.reduce((sum, weight) => sum + weight);
    for (const [index, { x, y, width, height }] of tile(sorted, { x: 0, y: 0, width: 80, height: 50 }).entries()) {
      expect(width * height).toBeCloseTo((4000 * sorted[index]) / total);
      expect(Math.max(x + width - 80, y + height - 50)).toBeLessThan(1e-6);
    }
  };
  fc.assert(fc.property(fc.array(fc.integer({ min: 1, max: 1e6 }), { minLength: 1 }), check), { seed: 7 });
});
