import { basename } from 'node:path';
import { describeBuild, isGnuC } from 'ce-kit/toolchain';
import { describeOutcome } from '../lab/outcome.ts';
import { HAZARDS, type Hazard } from '../source/hazards.ts';
import type { Location } from '../source/sources.ts';
import { type Assumption, bothFamiliesBreak, type Facts, familiesSplit, needsOptimiser } from './facts.ts';

/** How many times the reference's time a run must take to count as a hang. */
const HANG_FACTOR = 5;

interface Doubt {
  text: string;
  location?: Location;
}

const at = (location: Location | undefined): string =>
  location ? ` (${basename(location.file)}:${location.line})` : '';

const hazardsIn = ({ uses }: Facts): Hazard[] => (Object.keys(HAZARDS) as Hazard[]).filter((name) => uses[name]);

/** Whether a cure by -fno-strict-aliasing is known not to be the program's doing. */
function aliasingIsLawful({ accesses, uses, warnings }: Facts): boolean {
  if (!accesses?.complete) return false;
  if (accesses.clashes.some(({ kind }) => kind === 'read' || (kind === 'write' && !uses.retyping))) return false;
  // It does not see the types in a copy of a whole structure, so a cast must be accounted for by a lawful change of type.
  if (uses.pointerCast && !accesses.clashes.some(({ kind }) => kind !== 'overlap')) return false;
  // It holds the program to clang's own type facts, and gcc also reasons about unions and arrays.
  return accesses.isOwnView || (!uses.union && !warnings.punning);
}

/** For each assumption: what a program may have done to break it unseen, unless the facts rule that out. */
export const UNSEEN_BREACHES: Record<Assumption, (facts: Facts) => string | false> = {
  aliasing: (facts) => !aliasingIsLawful(facts) && 'it may read memory as a type that it does not have',
  restrict: () => 'two of its restrict pointers may reach the same memory',
  const: ({ warnings }) => warnings.constDropped !== undefined && 'it may write to a const object',
  // UBSan sees every scalar overflow that runs, but gcc folds some away before it instruments them.
  overflow: ({ opinion, foldsAtO0, uses }) =>
    uses.vector
      ? 'it may overflow in a vector, where UBSan does not look'
      : !opinion && foldsAtO0 === true && "it may overflow where its compiler's own UBSan does not look",
  nullChecks: () => 'it may test a pointer or reference that it has promised is not null',
  loopBounds: () => 'it may index past an array that lies inside a larger object',
  finiteLoops: () => 'it may have a loop without side effects that does not end',
  lifetime: () => "it may rely on an object's memory before its constructor or after its destructor",
  allocation: () => 'it may rely on an allocation that the compiler is allowed to leave out',
  dynamicType: () => 'it may use an old pointer to an object that it has replaced with one of another type',
  mathCalls: () => 'it may rely on the last digit, or the sign of a zero, that a mathematical function gives',
  comparisons: () => 'it may rely on more than the sign of what strcmp or memcmp gives',
  sharedConstants: () => 'it may compare the addresses of equal constants',
  ownFlags: () => 'it may break a promise that its own flags make to the optimiser',
};

/** Each is a way in which the program could still be at fault, though nothing has shown that it is. */
const DOUBTS: ((facts: Facts) => Doubt[] | string | false | undefined)[] = [
  (facts) =>
    hazardsIn(facts).map((name) => ({
      text: `The program uses ${HAZARDS[name].what}${at(facts.uses[name])}.`,
      location: facts.uses[name],
    })),
  (facts) =>
    (Object.keys(UNSEEN_BREACHES) as Assumption[]).flatMap((name) => {
      const breach = facts.cures[name] && UNSEEN_BREACHES[name](facts);
      const location = name === 'restrict' || name === 'allocation' ? facts.uses[name] : undefined;
      return breach ? [{ text: `${facts.cures[name]?.detail} cures the program, so ${breach}.`, location }] : [];
    }),
  ({ warnings: { suspicious } }) =>
    suspicious && [
      { text: `A compiler warns: ${suspicious.detail}${at(suspicious.location)}.`, location: suspicious.location },
    ],
  ({ ub }) =>
    ub?.proof && [
      {
        text: `A warning proves a statement undefined, and it may run: ${ub.proof.detail}${at(ub.proof.location)}.`,
        location: ub.proof.location,
      },
    ],
  ({ uses: { objectBytes }, warnings: { padded } }) =>
    objectBytes &&
    padded &&
    `The program reads objects as bytes${at(objectBytes)}, and has a structure whose padding may hold anything${at(padded.location)}.`,
  ({ uses: { vector, shift } }) =>
    vector &&
    shift &&
    `The program has vectors and shifts${at(shift)}, and no detector checks the count of a vector shift.`,
  ({ readsNanBits }) =>
    readsNanBits && 'The program has a NaN and may read its sign or bits, which arithmetic does not define.',
  (facts) =>
    !needsOptimiser(facts) &&
    `${describeBuild(facts.unoptimised?.program ?? facts.suspect.program)} already differs from the reference. That is a bug in a front end or code generator, or a choice that the language leaves to the compiler.`,
  (facts) =>
    needsOptimiser(facts) &&
    familiesSplit(facts) &&
    `${facts.opinion?.compiler} -O0 does not agree with the reference, so the right behaviour is not established.`,
  (facts) =>
    bothFamiliesBreak(facts) &&
    `Optimising changes the behaviour with ${facts.opinion?.compiler} too, and two families seldom share a bug.`,
  ({ reference }) =>
    Boolean(reference.run?.stoppedBy ?? reference.run?.signal) &&
    `The reference itself ${describeOutcome(reference)}, so it is no model of the right behaviour.`,
  ({ suspect, reference }) =>
    suspect.run?.stoppedBy === 'timeout' &&
    suspect.run.durationMs < (reference.run?.durationMs ?? 0) * HANG_FACTOR &&
    'The suspect was stopped too soon to tell a hang from slowness; raise runTimeoutS.',
  ({ movesUnderAsan }) =>
    movesUnderAsan &&
    'The program may compare or subtract pointers to different objects: it behaves otherwise when ASan moves and checks them.',
  ({ intermittent }) =>
    intermittent && 'The suspect build misbehaves on some runs only, as a program with a rare race does.',
  ({ suspect: { run, program } }) =>
    run?.signal === 'SIGILL' &&
    program.units[0].flags.some((flag) => flag.startsWith('-m')) &&
    'This processor may lack instructions that the -m flags allow.',
  ({ suspect }) =>
    !isGnuC(suspect.program) && 'The experiments that clear a program exist for C and C++ with gcc and clang only.',
  ({ ub }) => ub?.clean !== true && 'The check for undefined behaviour did not run to its end.',
  ({ ub }) =>
    ub?.clean === true &&
    !ub.seesUninitialised &&
    'Nothing here can see an uninitialised read: that needs valgrind, or clang with MemorySanitizer.',
];

export function doubtsAbout(facts: Facts): Doubt[] {
  return DOUBTS.flatMap((find) => {
    const found = find(facts) || [];
    return typeof found === 'string' ? [{ text: found }] : found;
  });
}
