import type { Context } from 'ce-kit/plugin';
import { addFlags, groupOptions, isGnuC, mapFlags, type Pair, type Program } from 'ce-kit/toolchain';
import { MEANING } from '../lab/flags.ts';
import { observe } from '../lab/outcome.ts';
import { callSites, lineAt } from '../source/code.ts';
import { type Location, sourceAt, withText } from '../source/sources.ts';
import { differs } from '../verdict/facts.ts';
import { bisectFiles, counterpartsIn } from './files.ts';
import type { Stage } from './inquiry.ts';
import { warningsOn } from './warnings.ts';

const optionsIn = (flags: string[]): string[] => groupOptions(flags).map((group) => group.join(''));

/** The flags that change meaning and that some file has on one side only. */
function differingOptions({ suspect, reference }: Pair): string[] {
  const suspectOf = counterpartsIn(suspect);
  const lopsided = reference.units.flatMap((unit) => {
    const [good, bad] = [optionsIn(unit.flags), optionsIn((suspectOf(unit) ?? unit).flags)];
    return [...bad.filter((option) => !good.includes(option)), ...good.filter((option) => !bad.includes(option))];
  });
  return [...new Set(lopsided)].filter((option) => MEANING.test(option) && option !== '-Ofast');
}

/** The reference, with these options as the suspect has them. */
function aligned({ suspect, reference }: Pair, options: string[]): Program {
  const suspectOf = counterpartsIn(suspect);
  const isChosen = (group: string[]) => options.includes(group.join(''));
  return mapFlags(reference, (flags, unit) => [
    ...groupOptions(flags).flatMap((group) => (isChosen(group) ? [] : group)),
    ...groupOptions((suspectOf(unit) ?? unit).flags).flatMap((group) => (isChosen(group) ? group : [])),
  ]);
}

/** The assert whose removal first changes the good build, found by removing more and more of a file's asserts. */
async function findAssert(ctx: Context<unknown>, reference: Program, file: string): Promise<Location | undefined> {
  const { text, code } = sourceAt(file);
  const asserts = callSites(code).filter(({ name }) => name === 'assert');
  const good = (await observe(ctx, reference)).behaviour;
  const changesWithout = async (count: number) => {
    const edited = asserts
      .slice(0, count)
      .reduceRight(
        (rest, { open, close }) =>
          `${rest.slice(0, open)}(1||(${rest.slice(open + 1, close)}))${rest.slice(close + 1)}`,
        text,
      );
    const { run, behaviour } = await observe(ctx, withText(ctx, reference, file, edited));
    return run !== undefined && behaviour !== good;
  };
  if (asserts.length === 0 || !(await changesWithout(asserts.length))) return undefined;
  let [harmless, enough] = [0, asserts.length];
  while (enough - harmless > 1) {
    const middle = (harmless + enough) >> 1;
    if (await changesWithout(middle)) enough = middle;
    else harmless = middle;
  }
  return { file, line: lineAt(code, asserts[harmless]?.open ?? 0) };
}

async function locate(ctx: Context<unknown>, pair: Pair, options: string): Promise<Location | undefined> {
  const { suspect, reference } = pair;
  const { behaviour } = await observe(ctx, reference);
  const file = suspect.units.length === 1 ? suspect.units[0].file : await bisectFiles(ctx, pair, behaviour);
  if (!file) return undefined;
  if (options.includes('NDEBUG')) return (await findAssert(ctx, reference, file)) ?? { file };
  if (!/char|math/.test(options)) return { file };
  const warnings = await warningsOn(
    ctx,
    suspect,
    suspect.units.filter((unit) => unit.file === file),
  );
  return warnings[options.includes('char') ? 'charRange' : 'nonFinite']?.location ?? { file };
}

/**
 * Gives the reference each flag that differs and changes meaning. Taking the flag from the suspect instead would prove
 * less, since any change to the code can hide a real bug.
 */
export const tryMeaningFlags: Stage = async ({ ctx, facts, pair, trail }) => {
  const options = differs(facts) ? differingOptions(pair) : [];
  if (options.length === 0) return;
  const explains = async (chosen: string[]) =>
    (await observe(ctx, aligned(pair, chosen))).behaviour === facts.suspect.behaviour;
  if (!(await explains(options))) return trail.note('flags', `${options.join(' ')} does not explain the difference.`);
  let guilty = options;
  for (const option of options) {
    const rest = guilty.filter((other) => other !== option);
    if (rest.length > 0 && (await explains(rest))) guilty = rest;
  }
  const detail = guilty.join(' ');
  const location = await locate(ctx, { ...pair, suspect: aligned(pair, guilty) }, detail);
  facts.dependsOn.meaningFlag = { detail, location };
  trail.note('flags', `${detail} alone makes the reference behave as the suspect.`);
};

/** Asked before the detectors are, since each of them would wait for the same loop. */
export const tryEndlessLoop: Stage = async ({ ctx, facts, pair, trail }) => {
  if (facts.reference.run?.stoppedBy !== 'timeout' || facts.suspect.run?.stoppedBy || !isGnuC(pair.suspect)) return;
  const detail = '-fno-finite-loops';
  const hangs = (await observe(ctx, addFlags(pair.suspect, detail))).run?.stoppedBy === 'timeout';
  if (hangs) facts.dependsOn.endlessLoop = { detail };
  trail.note('loops', `With ${detail} the suspect ${hangs ? 'does not end either' : 'still differs'}.`);
};
