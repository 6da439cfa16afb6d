import { describeBuild, describeFailure } from 'ce-kit/toolchain';
import { type Observation, tell } from '../lab/outcome.ts';
import { HAZARDS } from '../source/hazards.ts';
import { differs, type Facts } from './facts.ts';
import { MEND_FIRST, type Rule, type RuleMatch } from './rule.ts';

function firstError({ build }: Observation): RuleMatch {
  const { file, line } = build.diagnostics.find(({ severity }) => severity === 'error') ?? {};
  return { cause: describeFailure(build), location: file && line ? { file, line } : undefined };
}

function instability({ uses, reference }: Facts): RuleMatch {
  const source = (['clock', 'threads', 'address'] as const).find((name) => uses[name]);
  const cause = `runs of ${describeBuild(reference.program)} differ from each other`;
  if (!source) return { cause, fix: 'Look for printed addresses, unordered input and state kept between runs.' };
  return { cause: `${cause}, and it uses ${HAZARDS[source].what}`, location: uses[source], fix: HAZARDS[source].fix };
}

function proven({ ub }: Facts): RuleMatch | undefined {
  if (!ub?.proof) return undefined;
  const { detail, kind, detector, location } = ub.proof;
  const fix =
    kind === 'signed-integer-overflow'
      ? 'Test before the operation, or use unsigned or wider arithmetic; -fwrapv works around it.'
      : MEND_FIRST;
  return { cause: `${detail} (${detail.includes(kind) ? '' : `${kind}, `}seen by ${detector})`, location, fix };
}

/** Rules that need no more than the two builds, the detectors and a rerun. */
export const EARLY_RULES: Rule[] = [
  {
    name: 'crash',
    gives: ['compiler_crash', 'yes'],
    reason: 'A compiler must not crash, whether the program is valid or not.',
    when({ suspect, reference }) {
      const crashed = [suspect, reference].find(({ build }) => build.crash);
      if (!crashed) return undefined;
      const { program, build } = crashed;
      const location = firstError(crashed).location ?? (build.failedUnit && { file: build.failedUnit.file });
      return { cause: `${describeBuild(program)} crashes: ${build.crash}`, location };
    },
  },
  {
    name: 'compiler-stopped',
    gives: ['unresolved', 'unknown'],
    reason: 'A compiler that was stopped may be stuck, or only slow or short of memory.',
    when({ suspect, reference }) {
      const stopped = [suspect, reference].find(({ build: { process } }) => process.stoppedBy ?? process.signal);
      return stopped && { cause: tell(stopped), fix: 'Raise limits.processS in the config to see whether it ends.' };
    },
  },
  {
    name: 'rejected',
    gives: ['invalid_program', 'no'],
    reason: 'Both builds reject the program, and so does the other compiler family.',
    when: ({ suspect, reference, secondBuild }) =>
      !suspect.run && !reference.run && secondBuild && !secondBuild.run && firstError(suspect),
  },
  {
    name: 'rejected-by-one-family',
    gives: ['invalid_program', 'unknown'],
    reason: 'Both builds reject the program, but no second family confirms that they are right to.',
    when: ({ suspect, reference, secondBuild }) =>
      !suspect.run &&
      !reference.run && {
        ...firstError(suspect),
        doubts: [
          secondBuild ? `${describeBuild(secondBuild.program)} accepts it.` : 'No other compiler family is installed.',
        ],
      },
  },
  {
    name: 'one-side-rejects',
    gives: ['unresolved', 'unknown'],
    reason:
      'Only one side builds. -Werror, an inline function with no definition and a wrong rejection all look like this.',
    when({ suspect, reference }) {
      const failed = [suspect, reference].find(({ run }) => !run);
      return failed && { ...firstError(failed), cause: tell(failed) };
    },
  },
  {
    name: 'meaning-flag',
    gives: ['flag_semantics', 'no'],
    reason: "The reference, given only the suspect's setting of this flag, behaves as the suspect does.",
    when: ({ stable, dependsOn: { meaningFlag } }) =>
      stable &&
      meaningFlag && {
        cause: `${meaningFlag.detail} changes what the program means`,
        location: meaningFlag.location,
        fix: meaningFlag.detail.includes('NDEBUG')
          ? 'Move side effects out of assert, and do not rely on it to stop the program; -UNDEBUG works around it.'
          : `Give both builds the same setting of ${meaningFlag.detail}, or write the code so that it does not matter.`,
      },
  },
  {
    name: 'endless-loop',
    gives: ['undefined_behavior', 'unlikely'],
    reason:
      'The reference does not end, and the suspect ends only because it may take loops without side effects to be finite.',
    when: ({ dependsOn: { endlessLoop } }) =>
      endlessLoop && {
        cause: 'a loop without side effects does not end, and the optimiser removed it',
        fix: `Give the loop a way out; ${endlessLoop.detail} works around it.`,
      },
  },
  {
    name: 'detector',
    gives: ['undefined_behavior', 'no'],
    reason: 'A detector saw it in the unoptimised program, where no optimiser can be at fault.',
    when: (facts) => facts.ub?.proof?.witnessed && proven(facts),
  },
  {
    name: 'warning',
    gives: ['undefined_behavior', 'unlikely'],
    reason: 'A warning proves this statement undefined, and the good build reaches it on this input.',
    when: (facts) => differs(facts) && facts.ub?.proof?.runs && proven(facts),
  },
  {
    name: 'unstable-with-one-family',
    gives: ['nondeterministic', 'unknown'],
    reason: 'The reference varies from run to run, but the other family does not, so the reference may be miscompiled.',
    when: (facts) => facts.stable === false && facts.stableElsewhere && instability(facts),
  },
  {
    name: 'unstable-and-different',
    gives: ['nondeterministic', 'unknown'],
    reason:
      'The good build varies, but the suspect also differs in what does not vary. Remove the variation and ask again.',
    when: (facts) => facts.differsBeyondNoise && instability(facts),
  },
  {
    name: 'unstable',
    gives: ['nondeterministic', 'no'],
    reason: 'The good build does not repeat itself, so a difference between builds means nothing.',
    when: (facts) => facts.stable === false && instability(facts),
  },
  {
    name: 'no-difference',
    gives: ['not_reproduced', 'unknown'],
    reason: 'The builds behave alike on this input, which says nothing of other inputs.',
    when: (facts) =>
      facts.stable &&
      !differs(facts) && {
        cause: `${tell(facts.suspect)}, and so did ${describeBuild(facts.reference.program)}`,
        fix: 'Give the compiler, options, args and stdin of the failing run, and have the program print what goes wrong.',
      },
  },
];
