import { addFlags, atLevel, isGnuC, type Program, REGISTRY } from 'ce-kit/toolchain';
import { isC } from '../lab/flags.ts';
import { observe } from '../lab/outcome.ts';
import { withoutConstObjects } from '../source/rewrites.ts';
import { sourceAt, withText } from '../source/sources.ts';
import { type Dependence, needsOptimiser, type Sighting } from '../verdict/facts.ts';
import { findOrderedArguments, findOrderedOperand } from './evaluation-order.ts';
import { type Change, type Inquiry, type Stage, unitsInQuestion } from './inquiry.ts';
import { mayReadNanBits } from './nans.ts';
import { secondOpinionOn } from './reproduce.ts';
import { warningsOn } from './warnings.ts';

async function changes({ ctx }: Inquiry, program: Program, change: Change): Promise<boolean> {
  const [before, after] = await Promise.all([observe(ctx, program), observe(ctx, change(program))]);
  // Running out of time may be the change's own cost.
  return Boolean(before.run && after.run && !after.run.stoppedBy && before.behaviour !== after.behaviour);
}

const withOtherGarbage: Change = (program) => ({
  ...addFlags(program, '-ftrivial-auto-var-init=pattern', '-fstack-protector-all'),
  run: { ...program.run, env: { ...program.run.env, MALLOC_PERTURB_: '165' } },
});

const underAsan = (program: Program, checks: string): Program => ({
  ...addFlags(program, `-fsanitize=${checks}`),
  run: {
    ...program.run,
    env: { ...program.run.env, ASAN_OPTIONS: 'detect_leaks=0:detect_invalid_pointer_pairs=1:symbolize=0' },
  },
});

const withRedZones: Change = (program) => underAsan(program, 'address');
const withPointerChecks: Change = (program) => underAsan(program, 'address,pointer-compare,pointer-subtract');

const withoutConst =
  (inquiry: Inquiry): Change =>
  (program) =>
    isC(program)
      ? addFlags(program, '-Dconst=')
      : unitsInQuestion(inquiry).reduce(
          (edited, { file }) => withText(inquiry.ctx, edited, file, withoutConstObjects(sourceAt(file))),
          program,
        );

async function findConstWrite(inquiry: Inquiry, good: Program): Promise<Sighting | undefined> {
  const { ctx, facts, pair } = inquiry;
  const location = facts.warnings.constDropped?.location ?? facts.uses.constCast;
  if (!location) return undefined;
  // One family folds a const local even at -O0, and the other does not.
  for (const program of [good, atLevel(pair.suspect, '-O0'), await secondOpinionOn(ctx, pair.suspect)])
    if (program && (await changes(inquiry, program, withoutConst(inquiry)))) return { detail: '', location };
  return undefined;
}

async function findLayoutDependence(inquiry: Inquiry, good: Program): Promise<Sighting | undefined> {
  const { uses, ub } = inquiry.facts;
  // A split between the families would not show it, since a bug at -O0 splits them too.
  const { reorderFlags } = await (await inquiry.ctx.use(REGISTRY)).familyOf(good.compiler);
  const reordered: Change = (side) => addFlags(side, ...(reorderFlags ?? []));
  const moves = [...(reorderFlags ? [reordered] : []), ...(uses.address && ub?.clean ? [withRedZones] : [])];
  for (const move of moves) if (await changes(inquiry, good, move)) return { detail: '', location: uses.address };
  return undefined;
}

type Experiment = (inquiry: Inquiry, good: Program) => Promise<Sighting | false | undefined>;

// A compiler keeps its order of evaluation at every level, so that explains no symptom which needs the optimiser.
const EXPERIMENTS: [Dependence, string, Experiment][] = [
  ['constObject', 'const', findConstWrite],
  [
    'argumentOrder',
    'the order of arguments',
    async (inquiry, good) => !needsOptimiser(inquiry.facts) && findOrderedArguments(inquiry, good),
  ],
  [
    'operandOrder',
    'the order of operands',
    async (inquiry) => !needsOptimiser(inquiry.facts) && findOrderedOperand(inquiry),
  ],
  ['layout', 'where its objects lie', findLayoutDependence],
  [
    'linkOrder',
    'link order',
    async (inquiry, good) =>
      good.units.length > 1 &&
      (await changes(inquiry, good, (side) => ({ ...side, units: side.units.toReversed() as Program['units'] }))) && {
        detail: '',
      },
  ],
  [
    'memoryContents',
    'what fresh memory holds',
    async (inquiry, good) => (await changes(inquiry, good, withOtherGarbage)) && { detail: '' },
  ],
];

/** Changes, in the unoptimised good build, things that cannot matter to a program with one meaning. */
export const perturbReference: Stage = async (inquiry) => {
  const { ctx, facts, pair, trail } = inquiry;
  if (!isGnuC(pair.suspect)) return;
  facts.warnings = await warningsOn(ctx, pair.suspect, unitsInQuestion(inquiry));
  const good = atLevel(pair.reference, '-O0');
  for (const [name, subject, experiment] of EXPERIMENTS) {
    const sighting = await experiment(inquiry, good);
    if (!sighting) continue;
    facts.dependsOn[name] = sighting;
    return trail.note('perturb', `Unoptimised, the program depends on ${subject}.`);
  }
  facts.readsNanBits = await mayReadNanBits(inquiry, good);
  // The C++ library itself compares unrelated pointers, as it is entitled to.
  facts.movesUnderAsan = isC(good) && facts.ub?.clean === true && (await changes(inquiry, good, withPointerChecks));
  const seen = facts.movesUnderAsan
    ? "ASan's check of pointer pairs changes"
    : 'Nothing that should not matter was seen to change';
  trail.note('perturb', `${seen} the unoptimised program.`);
};
