import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { LoopObstacle, Remark, Subject } from 'ce-kit/toolchain';
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { isObject } from '../../src/util/text.ts';

/** These count instructions and bytes, and say nothing of an optimisation. */
const STATISTICS = /^Pass: +(asm-printer|size-info|prologepilog|stack-frame-layout|annotation-remarks)$/m;
const KINDS = new Map<string, Remark['kind']>([
  ['Passed', 'done'],
  ['Missed', 'missed'],
  ['Failure', 'missed'],
]);
const CAUSES: [RegExp, LoopObstacle][] = [
  [/array bounds|reorder memory operations|cannot check memory dependencies|runtime pointer checks|alias/i, 'aliasing'],
  [/dependent memory|dependence|identified as reduction|invariant address/i, 'dependence'],
  [/floating-point/i, 'float_order'],
  [/\bcall\b/i, 'call'],
  [/loop iterations|uncountable|induction variable/i, 'trip_count'],
  [/control flow|switch|early exit|exiting block|faulting load/i, 'control_flow'],
  [/cost-model|beneficial|trip count is|optimizing for size/i, 'cost'],
];
const LOAD_STAYS = /^failed to move load with loop-invariant address because the loop may invalidate/;

function readDocument(text: string): Record<string, unknown> | undefined {
  try {
    const fields = load(text, { schema: FAILSAFE_SCHEMA });
    return isObject(fields) ? fields : undefined;
  } catch {
    return undefined;
  }
}

function remarkOf(document: string): Remark[] {
  const end = document.indexOf('\n');
  const fields = STATISTICS.test(document) ? undefined : readDocument(document.slice(end + 1));
  if (typeof fields?.Pass !== 'string') return [];
  const place = isObject(fields.DebugLoc) ? fields.DebugLoc : {};
  const pieces = (Array.isArray(fields.Args) ? fields.Args : [])
    .filter(isObject)
    .map((piece) => Object.values(piece)[0]);
  const message = pieces.filter((piece) => typeof piece === 'string').join('');
  if (fields.Pass === 'regalloc' && !/spill|reload/.test(message)) return [];
  return [
    {
      kind: KINDS.get(document.slice(0, end).trim()) ?? 'analysis',
      // A loop with a pragma reports under no name.
      pass: fields.Pass || 'loop-vectorize',
      message: message.replace(/\s+/g, ' ').trim(),
      symbol: typeof fields.Function === 'string' ? fields.Function : undefined,
      file: typeof place.File === 'string' ? place.File : undefined,
      line: Number(place.Line) || undefined,
      column: Number(place.Column) || undefined,
    },
  ];
}

function scalarLoop(verdict: Remark, details: Remark[], staying: Set<string>): Remark {
  const reasons = details.map(({ message, line }) => ({
    message: message.replace(/^loop not vectorized: /, ''),
    line,
  }));
  const stated = CAUSES.find(([pattern]) => reasons.some(({ message }) => pattern.test(message)))?.[1] ?? 'unsupported';
  const loop = { ...verdict, kind: 'missed' as const, message: 'loop not vectorized', vectorized: false };
  if (stated !== 'trip_count' || !staying.has(placeOf(verdict))) return { ...loop, cause: stated, reasons };
  const bound = {
    message: 'a load in its condition stays in the loop, since a store may change the value',
    line: loop.line,
  };
  return { ...loop, cause: 'aliasing', reasons: [...reasons, bound] };
}

const placeOf = ({ symbol, file, line }: Remark): string => `${symbol} ${file}:${line}`;

/** The vectoriser's remarks, a group for each loop. It gives its reasons first, and mostly ends with a verdict. */
function byLoop(remarks: Remark[]): Remark[][] {
  const groups: Remark[][] = [];
  for (const remark of remarks) {
    const last = groups.at(-1)?.at(-1);
    const refusedThenDone = last?.message.startsWith('loop not vectorized') && remark.message.startsWith('vectorized');
    // A loop's reasons lie inside it, and so never above its verdict.
    const isPastIt =
      remark.kind !== 'analysis' && remark.file === last?.file && (remark.line ?? 0) > (last?.line ?? Infinity);
    if (last?.kind === 'analysis' && last.symbol === remark.symbol && !refusedThenDone && !isPastIt)
      groups.at(-1)?.push(remark);
    else groups.push([remark]);
  }
  return groups;
}

function verdictOf(group: Remark[], staying: Set<string>): Remark[] {
  const [last, details] = [group.at(-1) as Remark, group.slice(0, -1)];
  if (last.message.startsWith('vectorized '))
    return [{ ...last, vectorized: true, reasons: details.map(({ message }) => ({ message })) }];
  if (/^loop not vectorized( \(|$)/.test(last.message)) return [scalarLoop(last, details, staying)];
  if (last.message.startsWith('interleaved loop')) return [scalarLoop(last, details, staying), last];
  const isRefusal = last.kind !== 'done' && /^loop not vectorized|vectorization is not beneficial/.test(last.message);
  return isRefusal ? [scalarLoop(last, group, staying)] : group;
}

function withLoopVerdicts(all: Remark[]): Remark[] {
  const staying = new Set(all.filter(({ message }) => LOAD_STAYS.test(message)).map(placeOf));
  const isOnLoop = ({ pass }: Remark) => pass === 'loop-vectorize';
  return [
    ...byLoop(all.filter(isOnLoop)).flatMap((group) => verdictOf(group, staying)),
    ...all.filter((remark) => !isOnLoop(remark)),
  ];
}

/** Reads the YAML of `-fsave-optimization-record`. A document that does not parse is passed over. */
export const parseRemarks = (yaml: string): Remark[] =>
  withLoopVerdicts(
    yaml
      .split(/^--- !/m)
      .slice(1)
      .flatMap(remarkOf),
  );

export async function remarks(subject: Subject): Promise<Remark[]> {
  // clang would cut from each path whatever start it shares with the real working folder.
  const { path } = await subject.compile('asm', ['-fsave-optimization-record=yaml', '-fdebug-compilation-dir=.']);
  const folder = dirname(path);
  const records = readdirSync(folder).filter((name) => name.endsWith('.opt.yaml'));
  return records.flatMap((name) => parseRemarks(readFileSync(join(folder, name), 'utf8')));
}
