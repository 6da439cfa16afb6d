import type { Context } from 'ce-kit/plugin';
import { type Compiler, groupOptions, type Unit, withoutOptions } from 'ce-kit/toolchain';
import { crossHeaderFlags } from './cross-headers.ts';

export const USUAL_WARNINGS = ['-Wall', '-Wextra'];

/** They hide warnings, stop at them, or change how they are printed. One error turns clang's analyzer off. */
const IN_THE_WAY =
  /^(-w$|--no-warnings$|-Werror|-Wfatal-errors$|-fanalyzer$|-fsyntax-only$|-f(max-errors|error-limit|message-length|diagnostics-)|-fno-(show-column|diagnostics-)|-g(\d|gdb|dwarf.*)?$)/;

/** With one of these a compiler ends well without having compiled, or without a word. */
const SILENCER =
  /^(-(E|MM?|###)|--(preprocess|(user-)?dependencies|syntax-only|version|(target-)?help.*)|-dump(\w*version|machine|specs)|--?print-.*|-Wno-everything|-Wp,-w|-X(clang|preprocessor)[ =]-w)$/;

export const withoutSilencers = (flags: string[]): string[] =>
  groupOptions(flags)
    .filter((option) => !SILENCER.test(option.join(' ')))
    .flat();

/** Newer clangs reject what gcc only warns of. */
const CLANG_LENIENCE = [
  '-Wno-unknown-warning-option',
  '-Wno-ignored-optimization-argument',
  '-Qunused-arguments',
  ...[
    'implicit-function-declaration',
    'implicit-int',
    'int-conversion',
    'incompatible-function-pointer-types',
    'return-type',
    'register',
  ].map((name) => `-Wno-error=${name}`),
];

/** The build's flags, with warnings left as warnings. */
export function analysisFlags(flags: string[]): string[] {
  const errorsAsWarnings = flags.map((flag) =>
    flag.replace(/^-Werror[=-](?=.)/, '-W').replace(/^--?pedantic-errors$/, '-pedantic'),
  );
  return withoutOptions(withoutSilencers(errorsAsWarnings), IN_THE_WAY);
}

/** The same for a clang front end that reads what `builder` compiles. */
export async function clangFlags(ctx: Context<unknown>, builder: Compiler, unit: Unit): Promise<string[]> {
  const flags = withoutOptions(analysisFlags(unit.flags), /^-f(modules-ts$|module-mapper=)/);
  const target = builder.native ? [] : [`--target=${builder.target}`];
  return [...target, ...flags, ...CLANG_LENIENCE, ...(await crossHeaderFlags(ctx, builder, unit))];
}

const REJECTION =
  /^(unknown|unsupported|invalid) (argument|option|value|target|integral)|^the clang compiler does not support/;
const MAX_TRIES = 6;

/** The options among `flags` that these errors of clang's driver complain of. */
export function rejectedOptions(errors: string[], flags: string[]): string[][] {
  const quoted = errors
    .filter((message) => REJECTION.test(message))
    .flatMap((message) =>
      [...(message.split('; did you mean')[0]?.matchAll(/'([^']+)'/g) ?? [])].map(([, word]) => word),
    );
  return groupOptions(flags).filter(([name = '']) => {
    const value = /^-[mf][\w-]+=(.+)/.exec(name)?.[1];
    return quoted.includes(name) || (value !== undefined && quoted.includes(value));
  });
}

/** Runs a clang front end, and again without each flag of another compiler's that it rejects. */
export async function droppingRejected<Attempt extends { errors: string[] }>(
  flags: string[],
  attempt: (flags: string[]) => Promise<Attempt>,
): Promise<Attempt & { limitations: string[] }> {
  const dropped = new Set<string>();
  for (let tries = 1; ; tries++) {
    const kept = groupOptions(flags)
      .filter((option) => !dropped.has(option.join(' ')))
      .flat();
    const outcome = await attempt(kept);
    const rejected = rejectedOptions(outcome.errors, kept);
    if (rejected.length === 0 || tries === MAX_TRIES) {
      const list = [...dropped].join(' ');
      return {
        ...outcome,
        limitations: list ? [`clang does not take these flags, and ran without them: ${list}.`] : [],
      };
    }
    for (const option of rejected) dropped.add(option.join(' '));
  }
}
