import { percentOf } from '../../../src/util/figures.ts';
import type { Hotspot, Share } from './result.ts';
import { type Frame, type Stack, Tally, totalOf } from './stacks.ts';

const LEAST_PERCENT = 0.5;
const DETAILS = 3;

export function addLine(tally: Tally<Frame>, frame: Frame | undefined, weight: number): void {
  if (frame) tally.add(`${frame.file}:${frame.line} ${frame.name}`, frame, weight);
}

export function sharesOf(tally: Tally<Frame>, total: number, limit = DETAILS): Share[] {
  return tally
    .ranked()
    .slice(0, limit)
    .map(({ item: { name, file, line }, weight }) => ({
      function: name,
      file,
      line,
      percent: percentOf(weight, total),
    }))
    .filter(({ percent }) => percent >= LEAST_PERCENT);
}

/** The user's lines, each charged with the library code under it. */
export function hotLinesOf(stacks: Stack[], limit: number): Share[] {
  const tally = new Tally<Frame>();
  for (const { levels, weight } of stacks)
    addLine(
      tally,
      levels.find(({ own }) => own),
      weight,
    );
  return sharesOf(tally, totalOf(stacks), limit);
}

/** Every function that matters, inlined ones too, by the time in its own code. */
export function hotspotsOf(stacks: Stack[]): Hotspot[] {
  const start = (frame: Frame) => ({ frame, self: 0, all: 0, lines: new Tally<Frame>(), callers: new Tally<Frame>() });
  const functions = new Map<string, ReturnType<typeof start>>();
  for (const { levels, weight } of stacks) {
    const seen = new Set<string>();
    for (const [depth, frame] of levels.entries()) {
      // Static functions of two files may share a name. A recursive one counts once.
      const key = frame.own ? `${frame.name} ${frame.file}` : frame.name;
      if (seen.has(key)) continue;
      seen.add(key);
      const entry = functions.get(key) ?? start(frame);
      functions.set(key, entry);
      entry.all += weight;
      if (depth === 0) entry.self += weight;
      if (frame.line) addLine(entry.lines, frame, weight);
      addLine(
        entry.callers,
        levels.find(({ own, name }, above) => above > depth && own && name !== frame.name),
        weight,
      );
    }
  }
  const total = totalOf(stacks);
  return [...functions.values()]
    .filter(({ frame, self, all }) => percentOf(frame.own ? all : self, total) >= LEAST_PERCENT)
    .sort((a, b) => b.self - a.self || b.all - a.all)
    .map(({ frame, self, all, lines, callers }) => {
      const hotLines = sharesOf(lines, total).map(({ file, line, percent }) => ({ file, line, percent }));
      return {
        function: frame.name,
        file: hotLines[0]?.file,
        line: hotLines[0]?.line,
        library: !frame.own || undefined,
        selfPercent: percentOf(self, total),
        totalPercent: percentOf(all, total),
        hotLines: frame.own ? hotLines : [],
        callers: sharesOf(callers, total),
      };
    });
}
