/** Probes at once. Fixed, so that the path of a search, and with it the answer, is the same on any machine. */
const WIDTH = 2;
const MOST_BROKEN = 24;

export interface Flip {
  good: number;
  bad: number;
}

/** Evenly spaced points inside the gap, each moved to the nearest one not yet tried. */
function nextPoints({ good, bad }: Flip, broken: Set<number>): number[] {
  const points = new Set<number>();
  const isOpen = (point: number) => point > good && point < bad && !broken.has(point) && !points.has(point);
  // Broken points come in runs, so the longer the search has met them, the further it steps aside.
  const stride = Math.max(1, [...broken].filter((point) => point > good && point < bad).length >> 1);
  for (let part = 1; part <= WIDTH; part++) {
    const ideal = good + Math.round(((bad - good) * part) / (WIDTH + 1));
    const around = (step: number) =>
      Array.from({ length: broken.size + WIDTH + 1 }, (_, index) => [
        ideal - index * step,
        ideal + index * step,
      ]).flat();
    const point = [...around(stride), ...around(1)].find(isOpen);
    if (point !== undefined) points.add(point);
  }
  return [...points].sort((a, b) => a - b);
}

/**
 * Narrows a good point and a later bad one until they are neighbours, or only broken points lie between them.
 * Both ends of the answer were judged, or were given.
 */
export async function findFlip(
  start: Flip,
  judge: (point: number) => Promise<'good' | 'bad' | 'broken'>,
): Promise<Flip> {
  const flip = { ...start };
  const broken = new Set<number>();
  for (let points = nextPoints(flip, broken); points.length > 0; points = nextPoints(flip, broken)) {
    const outcomes = await Promise.all(points.map(judge));
    for (const [index, point] of points.entries()) {
      if (outcomes[index] === 'broken') broken.add(point);
      else if (point < flip.bad) flip[outcomes[index] === 'good' ? 'good' : 'bad'] = point;
    }
    if (broken.size >= MOST_BROKEN) break;
  }
  return flip;
}
