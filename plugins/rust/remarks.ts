import { readFileSync } from 'node:fs';
import {
  functionsOfIr,
  isLibraryFile,
  type LoopRemedy,
  type Remark,
  type Subject,
  withLoopVerdicts,
} from 'ce-kit/toolchain';
import { addTo } from '../../src/util/collections.ts';
import { placesOfIr, type Use } from './remark-places.ts';

const REMARK = /^note: (.+?):(\d+):(\d+):? ([\w-]*) ?\((\w+)\): (.*)$/gm;
const KINDS: Record<string, Remark['kind']> = { success: 'done', missed: 'missed', failure: 'missed' };
/** With `all`, the counts of instructions that each pass leaves would swamp the rest. */
const PASSES = [
  'loop-vectorize',
  'slp-vectorizer',
  'inline',
  'loop-unroll',
  'licm',
  'gvn',
  'loop-idiom',
  'tailcallelim',
];

/** Reads what `-C remark` prints. It names a function only in the inliner's messages. */
export function parseRemarks(stderr: string): Remark[] {
  return [...stderr.matchAll(REMARK)].map(([, file = '', line, column, pass, kind = '', message = '']) => {
    const [, callee, symbol] = /^'([^']+)' (?:not )?inlined into '([^']+)'/.exec(message) ?? [];
    const place = Number(line) > 0 ? { file, line: Number(line), column: Number(column) } : {};
    return {
      kind: KINDS[kind] ?? 'analysis',
      pass: pass || 'loop-vectorize',
      message: message.replace(/ at callsite .*/, ''),
      callee,
      symbol,
      ...place,
    };
  });
}

/** Which of a place's uses a verdict is on. Functions are optimised in the order in which the IR lists them. */
function useOf(verdict: Remark, alike: Remark[], uses: Use[]): Use | undefined {
  const fitting = uses.filter(({ isVector }) => isVector === verdict.vectorized);
  const isAllOne = alike.every(({ cause, message }) => cause === verdict.cause && message === verdict.message);
  const choices = [fitting.filter(({ place }) => place), fitting, uses];
  const matched = choices.find((choice) => choice.length === alike.length);
  const isOrdered = new Set(matched?.map(({ symbol }) => symbol)).size === alike.length;
  return isAllOne || isOrdered ? matched?.[alike.indexOf(verdict)] : undefined;
}

/**
 * Gives each remark its function, from the optimised IR. A loop over an iterator is reported in the standard library,
 * so its verdict moves to the user's line that it was inlined at. Where that is in doubt, the verdict has no place.
 */
export function placeRemarks(remarks: Remark[], ir: string): Remark[] {
  const usesOf = placesOfIr(ir, functionsOfIr(ir));
  const keyOf = ({ file, line, column, vectorized }: Remark) => `${file}:${line}:${column} ${vectorized}`;
  const verdicts = new Map<string, Remark[]>();
  for (const remark of remarks) if (remark.vectorized !== undefined) addTo(verdicts, keyOf(remark), remark);
  return remarks.map((remark) => {
    const [uses, alike] = [usesOf(remark), verdicts.get(keyOf(remark))];
    if (!alike) return { ...remark, symbol: remark.symbol ?? uses[0]?.symbol };
    const use = useOf(remark, alike, uses);
    // The lines of its reasons may be the library's.
    const verdict = { ...remark, symbol: use?.symbol, reasons: remark.reasons?.map(({ message }) => ({ message })) };
    if (!isLibraryFile(remark.file ?? '')) return { ...verdict, symbol: (use ?? uses[0])?.symbol };
    const nowhere = { file: undefined, line: undefined, column: undefined };
    return { ...verdict, ...(use ? use.place : uses.some(({ place }) => place) && nowhere) };
  });
}

async function remarks(subject: Subject): Promise<Remark[]> {
  const flags = ['-Cdebuginfo=1', '-Ccodegen-units=1', ...PASSES.map((pass) => `-Cremark=${pass}`)];
  const { path, process } = await subject.compile('ir', flags);
  return placeRemarks(withLoopVerdicts(parseRemarks(process.stderr)), readFileSync(path, 'utf8'));
}

const WIDER: Record<string, string> = { amd64: '+avx2', x86: '+avx2', aarch64: '+sve' };

/** References already exclude aliasing, and no flag lets rustc reorder a floating-point sum. */
function loopRemedies(instructionSet: string): LoopRemedy[] {
  const features = WIDER[instructionSet];
  const wider: LoopRemedy[] = features ? [{ name: 'wider-target', flags: [`-Ctarget-feature=${features}`] }] : [];
  return [{ name: 'O3', flags: ['-Copt-level=3'] }, ...wider];
}

export const remarkSupport = { remarks, loopRemedies };
