import { percentOf, shortened } from '../../../src/util/figures.ts';
import { CHARACTER_WIDTH, drawing, element, FAINT_INK, label, tooltip } from '../../../src/util/svg.ts';
import type { Stack } from './stacks.ts';

const [WIDTH, MARGIN, TOP, ROW] = [1200, 16, 60, 18];
const NARROWEST = 1;

interface Box {
  name: string;
  own: boolean;
  weight: number;
  children: Map<string, Box>;
}

function treeOf(stacks: Stack[]): Box {
  const root: Box = { name: 'all', own: false, weight: 0, children: new Map() };
  for (const { levels, weight } of stacks) {
    let box = root;
    root.weight += weight;
    for (const { name, own } of levels.toReversed()) {
      const child = box.children.get(name) ?? { name, own, weight: 0, children: new Map() };
      box.children.set(name, child);
      child.weight += weight;
      box = child;
    }
  }
  return root;
}

/** The shade follows the name, so that a function keeps its colour from one profile to the next. */
function colourOf({ name, own }: Box): string {
  const shade = [...name].reduce((hash, character) => (hash * 31 + character.charCodeAt(0)) % 1009, 0) % 20;
  return own ? `hsl(${18 + shade},95%,68%)` : `hsl(${198 + shade},55%,${76 + shade / 2}%)`;
}

export function flameGraph(stacks: Stack[], title: string): string {
  const root = treeOf(stacks);
  const scale = (WIDTH - 2 * MARGIN) / (root.weight || 1);
  const placed = [{ box: root, x: MARGIN, depth: 0 }];
  for (const { box, x, depth } of placed) {
    let next = x;
    for (const child of [...box.children.values()].sort((a, b) => b.weight - a.weight)) {
      if (child.weight * scale >= NARROWEST) placed.push({ box: child, x: next, depth: depth + 1 });
      next += child.weight * scale;
    }
  }
  const bottom = TOP + ((placed.at(-1)?.depth ?? 0) + 1) * ROW;
  const boxes = placed.map(({ box, x, depth }) => {
    const [y, width] = [bottom - (depth + 1) * ROW, box.weight * scale];
    const text = `${box.name} ${percentOf(box.weight, root.weight)}%`;
    const room = Math.floor((width - 6) / CHARACTER_WIDTH);
    const shape = element('rect', {
      x,
      y,
      width: Math.max(0.5, width - 0.5),
      height: ROW - 1,
      rx: 2,
      fill: colourOf(box),
    });
    const name = room < 4 ? '' : label(x + 3, y + 13, text.length <= room ? text : shortened(box.name, room));
    return element('g', {}, tooltip(text), shape, name);
  });
  const key =
    'Width is share; callers lie below. Orange is your code, blue is library code. Inlined calls have boxes too.';
  return drawing(WIDTH, bottom + MARGIN, title, [label(MARGIN, 46, key, { fill: FAINT_INK }), ...boxes]);
}
