import { tell } from '../lab/outcome.ts';
import { HAZARDS, type Hazard } from '../source/hazards.ts';
import type { Conclusion } from './conclusion.ts';
import { CURE_RULES } from './cure-rules.ts';
import { doubtsAbout } from './doubts.ts';
import { EARLY_RULES } from './early-rules.ts';
import { FLOATING_POINT_RULES, PERTURBATION_RULES } from './experiment-rules.ts';
import { bothFamiliesBreak, type Facts } from './facts.ts';
import { MEND_FIRST, type Rule, type RuleMatch } from './rule.ts';

const hazardAsCause = ({ uses }: Facts, hazard: Hazard): RuleMatch => ({
  cause: `the program uses ${HAZARDS[hazard].what}`,
  location: uses[hazard],
  fix: HAZARDS[hazard].fix,
});

// What a program may do with addresses is disputed, and there the two families do share bugs, so it is not among these.
const HAZARD_RULES = (
  [
    ['undefined_behavior', ['asm', 'setjmp', 'signal', 'promise', 'constCast']],
    ['flag_semantics', ['fenv', 'complex']],
    ['unspecified_behavior', ['introspection', 'allocator']],
  ] as const
).map(
  ([verdict, hazards]): Rule => ({
    name: 'hazard-in-both-families',
    gives: [verdict, 'unlikely'],
    reason:
      'Two independent optimisers change the behaviour, and the program uses something whose misuse no detector sees.',
    when(facts) {
      const hazard = facts.complete && bothFamiliesBreak(facts) && hazards.find((name) => facts.uses[name]);
      return hazard && hazardAsCause(facts, hazard);
    },
  }),
);

const LAST_RULES: Rule[] = [
  {
    name: 'warning-in-both-families',
    gives: ['undefined_behavior', 'unlikely'],
    reason:
      "A compiler warns of a fault that sanitizers can miss, and the other family's optimiser changes the behaviour too.",
    when: (facts) =>
      facts.complete &&
      bothFamiliesBreak(facts) &&
      facts.warnings.suspicious && {
        cause: facts.warnings.suspicious.detail,
        location: facts.warnings.suspicious.location,
        fix: MEND_FIRST,
      },
  },
  {
    name: 'faults-unoptimised',
    gives: ['undefined_behavior', 'unlikely'],
    reason: "Both families' unoptimised builds die of the same fault, which the optimiser happens to remove.",
    when: ({ complete, reference, opinion }) =>
      complete &&
      /^SIG(SEGV|BUS|FPE)$/.test(reference.run?.signal ?? '') &&
      opinion?.unoptimised === reference.behaviour && {
        cause: `${tell(reference)}, as does the build by ${opinion.compiler}; deep recursion is a common reason`,
        fix: 'Run the unoptimised build in a debugger.',
      },
  },
  {
    name: 'doubt',
    gives: ['unresolved', 'unknown'],
    reason: 'Nothing convicts the program, but a clean check does not convict the compiler while a doubt stands.',
    when(facts) {
      const doubts = facts.complete ? doubtsAbout(facts) : [];
      const [first] = doubts;
      return first && { cause: first.text, location: first.location, doubts: doubts.map(({ text }) => text) };
    },
  },
  {
    name: 'optimiser',
    gives: ['miscompile', 'likely'],
    reason:
      'The program is stable, the detectors find nothing, no experiment finds it at fault, and only optimising changes it.',
    when({ complete, suspect, reference, cures, culpritFile }) {
      const [cure] = Object.values(cures).filter(({ detail }) => detail.startsWith('-f'));
      return (
        complete && {
          cause: `${tell(suspect, reference)}, but ${tell(reference, suspect)}`,
          location: culpritFile ? { file: culpritFile } : undefined,
          fix: cure && `${cure.detail} hides it, though the program was not seen to break that rule.`,
        }
      );
    },
  },
];

/** The first rule that holds decides. */
export const RULES = [
  ...EARLY_RULES,
  ...FLOATING_POINT_RULES,
  ...PERTURBATION_RULES,
  ...CURE_RULES,
  ...HAZARD_RULES,
  ...LAST_RULES,
];

/** Nothing until the facts suffice; always something once they are complete. */
export function decide(facts: Facts): Conclusion | undefined {
  for (const { name, gives, reason, when } of RULES) {
    const finding = when(facts);
    if (finding) return { verdict: gives[0], compilerBug: gives[1], rule: name, reason, ...finding };
  }
  return undefined;
}
