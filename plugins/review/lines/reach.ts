import { readFileSync } from 'node:fs';
import type { Context } from 'ce-kit/plugin';
import type { Compiler, ReadyAnalyzer, Unit } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { realPathOf } from '../../../src/util/paths.ts';
import type { Span } from './changed.ts';
import { type Branch, firstRenumbered, type Outline, outlineOf, withCode } from './outline.ts';
import { type FileRead, type Preprocessed, preprocess } from './preprocessed.ts';

export interface Command {
  compiler: Compiler;
  unit: Unit;
}

/** A command, and the analyzers that went through all that it compiles. */
export interface Pass {
  command: Command;
  analyzers: ReadyAnalyzer[];
}

/** From the least that a command did with a line to the most. */
const OUTCOMES = ['unread', 'skipped', 'unseen', 'silenced', 'checked'] as const;
export type Outcome = (typeof OUTCOMES)[number];
export type Miss = Exclude<Outcome, 'checked'>;

const SILENCING = /^# pragma (GCC|clang) system_header/;

export const preprocessed = (ctx: Context<unknown>, command: Command): Promise<Preprocessed | undefined> =>
  once(command, 'preprocessed', () => preprocess(ctx, command.compiler, command.unit));

/** Output from a line inside it shows that a branch was taken. */
function takenBranches(outline: Outline, read: FileRead | undefined): Set<Branch> {
  if (!read) return new Set();
  const limit = firstRenumbered(outline);
  const lines = [...read.lines].filter((line) => line < limit).sort((a, b) => a - b);
  let next = 0;
  const taken = outline.lines.flatMap(({ opens }) => {
    while (opens && (lines[next] ?? Infinity) <= opens.from) next++;
    return opens && (lines[next] ?? Infinity) < opens.to ? opens : [];
  });
  return new Set([outline.whole, ...taken]);
}

/** Says what one pass did with each of some branches of a file. */
async function judge(
  ctx: Context<unknown>,
  { command, analyzers }: Pass,
  file: string,
  outline: Outline,
  branches: Branch[],
): Promise<(branch: Branch) => Outcome> {
  const isMain = realPathOf(command.unit.file) === file;
  if (isMain && branches.every((branch) => branch === outline.whole)) return () => 'checked';
  const read = (await preprocessed(ctx, command))?.files.get(file);
  const taken = takenBranches(outline, read);
  if (!read) return (branch) => (isMain && branch === outline.whole ? 'checked' : 'unread');

  const seen = analyzers.some(({ viewOf }) => !viewOf) ? taken : new Set<Branch>();
  for (const [index, analyzer] of analyzers.entries()) {
    if (branches.every((branch) => seen.has(branch) || !taken.has(branch))) break;
    const view = await once(command, `view ${index}`, async () =>
      preprocess(ctx, command.compiler, (await analyzer.viewOf?.(command.unit)) ?? command.unit),
    );
    for (const branch of takenBranches(outline, view?.files.get(file))) seen.add(branch);
  }
  const isSilenced =
    !isMain && (read.isSystem || outline.lines.some(({ text, branch }) => SILENCING.test(text) && taken.has(branch)));
  return (branch) => {
    if (!taken.has(branch)) return 'skipped';
    return seen.has(branch) ? (isSilenced ? 'silenced' : 'checked') : 'unseen';
  };
}

/** Those of a file's lines that no pass checked, by the nearest that any came. Passes are asked only while some are left. */
export async function missedLines(
  ctx: Context<unknown>,
  passes: Pass[],
  file: string,
  outline: Outline,
  lines: Span[],
): Promise<Map<Miss, Span[]>> {
  const left = new Map<Branch, Miss>(lines.map(({ branch }) => [branch, 'unread']));
  for (const pass of passes.filter(({ analyzers }) => analyzers.length > 0)) {
    if (left.size === 0) break;
    const outcomeOf = await judge(ctx, pass, file, outline, [...left.keys()]);
    for (const [branch, best] of left) {
      const outcome = outcomeOf(branch);
      if (outcome === 'checked') left.delete(branch);
      else if (OUTCOMES.indexOf(outcome) > OUTCOMES.indexOf(best)) left.set(branch, outcome);
    }
  }
  return new Map(
    [...new Set(left.values())].map((miss) => [miss, lines.filter(({ branch }) => left.get(branch) === miss)]),
  );
}

/** The code of a whole source that no pass checked. `isAll` when nothing but directives is left of it. */
export async function missedInSource(
  ctx: Context<unknown>,
  passes: Pass[],
  file: string,
): Promise<{ lines: Span[]; isAll: boolean }> {
  const outline = outlineOf(readFileSync(file, 'utf8'));
  const code = withCode(outline.lines).filter(({ text }) => !text.startsWith('#'));
  const lines = [...(await missedLines(ctx, passes, realPathOf(file), outline, code)).values()].flat();
  return { lines, isAll: lines.length > 0 && lines.length === code.length };
}
