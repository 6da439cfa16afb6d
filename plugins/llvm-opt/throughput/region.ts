import { didYouMean, toolFailure } from 'ce-kit/plugin';
import {
  type AsmFunction,
  type AsmLine,
  type Assembly,
  isSameFile,
  type Listing,
  type SourceLine,
} from 'ce-kit/toolchain';
import { findLoops, type Loop } from './loops.ts';

const PACKED =
  /[yz]mm\d|^v?(p(?!xor|ush|op|refetch|ause|ext\b|dep)|(add|sub|mul|div|min|max|sqrt|fn?m\w{1,12})p[sd])\w{0,12}\s.*xmm|\bv\d{1,2}\.\d{1,2}[bhsd]\b|\bz\d{1,2}\.[bhsd]|^v\w{1,12}\.v/;

export interface Region {
  kind: 'loop' | 'function' | 'marked';
  owner: AsmFunction;
  lines: AsmLine[];
  loop?: Loop;
  /** All the loops of the functions that were looked at. */
  loops: Loop[];
}

export const instructionsIn = (lines: AsmLine[]): AsmLine[] => lines.filter(({ kind }) => kind === 'instruction');
export const isVectorised = ({ lines }: Loop): boolean => lines.some(({ code }) => PACKED.test(code.slice(0, 200)));

/** The first and last line of `file` that this code came from. */
export function spanOf(lines: AsmLine[], file: string): [number, number] | undefined {
  const numbers = lines
    .flatMap(({ source }) => (source && isSameFile(source.file, file) ? source.line : []))
    .sort((a, b) => a - b);
  return numbers.length > 0 ? [numbers[0] as number, numbers.at(-1) as number] : undefined;
}

/** A compiler makes several loops of one. The vector loop, not its remainder or fallback, does most of the work. */
const byPromise = (a: Loop, b: Loop): number =>
  Number(b.innermost) - Number(a.innermost) ||
  b.depth - a.depth ||
  Number(isVectorised(b)) - Number(isVectorised(a)) ||
  b.lines.length - a.lines.length;

function loopsAt(loops: Loop[], body: AsmLine[], { file, line }: SourceLine): Loop[] {
  // Code inlined from another file is taken to belong to the last line of this file before it.
  const here = new Set<AsmLine>();
  let current = 0;
  for (const statement of instructionsIn(body)) {
    if (statement.source && isSameFile(statement.source.file, file)) current = statement.source.line;
    if (current === line) here.add(statement);
  }
  const holding = loops.filter(({ lines }) => lines.some((statement) => here.has(statement)));
  if (holding.length > 0) return holding;
  return loops.filter(({ lines }) => {
    const [first, last] = spanOf(lines, file) ?? [0, 0];
    return first <= line && line <= last;
  });
}

function markedIn(owner: AsmFunction): Region | undefined {
  const [begin = -1, end = -1] = ['BEGIN', 'END'].map((word) =>
    owner.lines.findIndex(({ text }) => text.includes(`LLVM-MCA-${word}`)),
  );
  if (begin < 0) return undefined;
  const lines = owner.lines
    .slice(begin, end > begin ? end : undefined)
    .filter(({ kind, name }) => kind === 'instruction' || /^\d/.test(name ?? ''));
  return { kind: 'marked', owner, lines, loops: [] };
}

/** The loop labelled `wanted`, else what llvm-mca's markers enclose, else the likeliest loop, else a whole function. */
export function chooseRegion(
  assembly: Assembly,
  listing: Listing,
  functions: [AsmFunction, ...AsmFunction[]],
  place: SourceLine | undefined,
  wanted: string | undefined,
): Region {
  const marked = wanted === undefined ? functions.map(markedIn).find(Boolean) : undefined;
  if (marked) return marked;
  const bodies = functions.map((owner) => {
    const kept = assembly.filterFunctions(listing, [owner]);
    const own = new Set(owner.lines);
    const lines = kept.filter((line) => own.has(line) && line.kind !== 'data');
    const loops = findLoops(lines, new Set(kept.filter(({ kind }) => kind === 'data').flatMap(assembly.namesIn)));
    return { owner, lines, loops };
  });
  const loops = bodies.flatMap((body) => body.loops);
  const labels = [...loops.map(({ label }) => label), 'none'];
  if (wanted !== undefined && !labels.includes(wanted))
    throw toolFailure(
      'NOT_FOUND',
      `There is no loop "${wanted.slice(0, 80)}".`,
      `${didYouMean(wanted, labels)}"loop" takes: ${labels.join(', ')}.`,
    );

  const near = place ? bodies.flatMap((body) => loopsAt(body.loops, body.lines, place)) : loops;
  const [loop] = wanted === undefined ? near.toSorted(byPromise) : loops.filter(({ label }) => label === wanted);
  const { owner, lines } =
    bodies.find((body) => loop && body.loops.includes(loop)) ?? (bodies[0] as (typeof bodies)[number]);
  return { kind: loop ? 'loop' : 'function', owner, lines: loop?.lines ?? lines, loop, loops };
}
