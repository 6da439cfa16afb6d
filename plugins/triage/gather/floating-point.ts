import { addFlags, type CompilerFamily, FAST_MATH, isGnuC, type Program, REGISTRY } from 'ce-kit/toolchain';
import { withoutFastMath } from '../lab/flags.ts';
import type { Dependence, Facts } from '../verdict/facts.ts';
import { behaviourWith, type Change, type Inquiry, type Stage, unitsInQuestion } from './inquiry.ts';
import { warningsOn } from './warnings.ts';

/** A few units in the last place of a float. */
const TOLERANCE = 1e-6;

/** The same text, but for the last digits of decimal fractions. */
function nearlyEqual(a: string, b: string): boolean {
  const [left = [], right = []] = [a, b].map((text) => text.split(/[^\w.+-]+/));
  const close = (x: string, y = '') =>
    x === y || (x.includes('.') && Math.abs(Number(x) - Number(y)) <= Math.abs(Number(x)) * TOLERANCE);
  return left.length === right.length && left.every((word, index) => close(word, right[index]));
}

const outputs = ({ suspect, reference }: Facts): [string, string] => [
  suspect.run?.stdout ?? '',
  reference.run?.stdout ?? '',
];
const usesX87 = ({ compiler, units }: Program): boolean =>
  compiler.instructionSet === 'x86' || units[0].flags.some((flag) => /^-m(32|fpmath=.*(387|both))/.test(flag));

/** Each freedom that a compiler has with floating point, when to suspect it, and the flags that take it away. */
const FREEDOMS: { name: Dependence; applies(facts: Facts): unknown; flags(family: CompilerFamily): string[] }[] = [
  { name: 'contraction', applies: ({ uses }) => uses.floatingPoint, flags: () => ['-ffp-contract=off'] },
  {
    name: 'excessPrecision',
    applies: ({ suspect }) => usesX87(suspect.program),
    flags: () => ['-msse2', '-mfpmath=sse'],
  },
  {
    name: 'rounding',
    applies: ({ uses }) => uses.fenv,
    flags: ({ withdraws }) => withdraws?.rounding ?? [],
  },
  {
    name: 'mathLibrary',
    applies: (facts) =>
      facts.uses.mathLibrary && outputs(facts)[0] !== outputs(facts)[1] && nearlyEqual(...outputs(facts)),
    flags: () => ['-fno-builtin'],
  },
];

/** Either side may have used the freedom, so both lose it. */
async function agreeWith(inquiry: Inquiry, change: Change): Promise<boolean> {
  const { suspect, reference } = inquiry.pair;
  const [a, b] = await Promise.all([suspect, reference].map((side) => behaviourWith(inquiry, side, change)));
  return a !== undefined && a === b;
}

export const tryFloatingPoint: Stage = async (inquiry) => {
  const { ctx, facts, pair, trail } = inquiry;
  if (!isGnuC(pair.suspect)) return;
  const tried: string[] = [];
  const found = (name: Dependence, detail: string, summary: string) => {
    facts.dependsOn[name] = { detail, location: facts.warnings.nonFinite?.location };
    trail.note('floating point', summary);
  };
  const fast = [
    ...new Set(pair.suspect.units.flatMap(({ flags }) => flags.filter((flag) => FAST_MATH.test(flag)))),
  ].join(' ');
  if (fast && facts.uses.floatingPoint && (await agreeWith(inquiry, withoutFastMath))) {
    facts.warnings = await warningsOn(ctx, pair.suspect, unitsInQuestion(inquiry));
    return found('fastMath', fast, `Without ${fast} the builds agree.`);
  }
  const registry = await ctx.use(REGISTRY);
  const [suspects, references] = await Promise.all([
    registry.familyOf(pair.suspect.compiler),
    registry.familyOf(pair.reference.compiler),
  ]);
  for (const { name, flags } of FREEDOMS.filter(({ applies }) => applies(facts))) {
    const detail = flags(suspects).join(' ');
    if (await agreeWith(inquiry, (side) => addFlags(side, ...flags(side === pair.suspect ? suspects : references))))
      return found(name, detail, `With ${detail} the builds agree.`);
    tried.push(detail);
  }
  const [bad, good] = outputs(facts);
  const unsigned = (text: string) => text.replace(/-(?=nan\b)| /gi, '');
  if (bad !== good && /nan/i.test(good) && unsigned(bad) === unsigned(good))
    return found('nanSign', '', 'Only the sign of a NaN differs.');
  if (tried.length > 0) trail.note('floating point', `The builds still differ with ${tried.join(', or with ')}.`);
};
