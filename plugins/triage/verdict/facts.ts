import type { Clash } from '../aliasing/trace.ts';
import type { Observation } from '../lab/outcome.ts';
import type { Feature, Hazard } from '../source/hazards.ts';
import type { Location } from '../source/sources.ts';

/** An assumption of the optimiser's that a flag switches off. */
export type Assumption =
  | 'aliasing'
  | 'restrict'
  | 'const'
  | 'overflow'
  | 'nullChecks'
  | 'loopBounds'
  | 'finiteLoops'
  | 'lifetime'
  | 'allocation'
  | 'sharedConstants'
  | 'dynamicType'
  | 'mathCalls'
  | 'comparisons'
  | 'ownFlags';

/** What an experiment showed the program's behaviour to depend on. */
export type Dependence =
  | 'meaningFlag'
  | 'endlessLoop'
  | 'fastMath'
  | 'contraction'
  | 'excessPrecision'
  | 'rounding'
  | 'mathLibrary'
  | 'nanSign'
  | 'memoryContents'
  | 'linkOrder'
  | 'constObject'
  | 'argumentOrder'
  | 'operandOrder'
  | 'layout'
  | 'asmConstraints'
  | 'signalFlag';

export interface Sighting {
  /** The flags that showed it, or the message that was given. */
  detail: string;
  location?: Location;
}

/** What the compilers' warnings point at. None of them is a proof. */
export type Warning =
  'clobbered' | 'punning' | 'constDropped' | 'charRange' | 'nonFinite' | 'noReturn' | 'padded' | 'suspicious';

/** All that is known about a symptom. Stages add to it, and an absent field means that its stage has not run. */
export interface Facts {
  suspect: Observation;
  reference: Observation;
  /** When a build fails: what the other family made of the program. */
  secondBuild?: Observation;
  ub?: {
    clean: boolean | null;
    /** A finding that proves the behaviour undefined: `witnessed` in a run, or else by a warning of a line that may not run. */
    proof?: Sighting & { kind: string; detector: string; witnessed: boolean; runs: boolean };
    /** The program asked for more memory than there is. */
    allocationFailed: boolean;
    seesUninitialised: boolean;
    /** The checks that did not run to their end. */
    lacked: string[];
  };
  /** Whether the reference repeats itself, and if not, whether the other family's unoptimised build does. */
  stable?: boolean;
  stableElsewhere?: boolean;
  /** The reference varies, yet the suspect differs from it in something that does not. */
  differsBeyondNoise?: boolean;
  /** The suspect build sometimes behaves as the reference does. */
  intermittent?: boolean;
  /** Of several files, the one whose suspect build brings the symptom. */
  culpritFile?: string;
  /** The suspect compiler and flags at -O0. */
  unoptimised?: Observation;
  /** The other family's behaviours. Absent when there is none, or it cannot build the program. */
  opinion?: { compiler: string; unoptimised: string; optimised?: string };
  dependsOn: Partial<Record<Dependence, Sighting>>;
  /** Each alone makes the suspect build behave as the reference. */
  cures: Partial<Record<Assumption, Sighting>>;
  warnings: Partial<Record<Warning, Sighting>>;
  /** Where the source first uses each. */
  uses: Partial<Record<Hazard | Feature, Location>>;
  /** From the access tracer; `complete` when its run ended as the reference's did. */
  accesses?: { clashes: Clash[]; complete: boolean; isOwnView: boolean };
  /** The suspect's family rewrites expressions even at -O0, before its own sanitizer sees them. */
  foldsAtO0?: boolean;
  /** The good build ends otherwise under ASan with its check of pointer pairs, which also moves every object. */
  movesUnderAsan?: boolean;
  /** The program has a NaN, and a way to see its sign or bits. */
  readsNanBits?: boolean;
  /** Every stage has run. */
  complete?: boolean;
}

export const differs = ({ suspect, reference }: Facts): boolean => suspect.behaviour !== reference.behaviour;

/** The suspect compiler gets it right until it optimises. */
export const needsOptimiser = (facts: Facts): boolean =>
  differs(facts) && facts.unoptimised?.behaviour === facts.reference.behaviour;

export const familiesSplit = ({ opinion, unoptimised }: Facts): boolean =>
  opinion !== undefined && opinion.unoptimised !== unoptimised?.behaviour;

/** The other family's optimiser changes the behaviour as well. */
export const bothFamiliesBreak = (facts: Facts): boolean =>
  facts.opinion?.optimised !== undefined &&
  facts.opinion.optimised !== facts.opinion.unoptimised &&
  facts.suspect.behaviour !== facts.unoptimised?.behaviour;
