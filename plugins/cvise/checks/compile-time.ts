import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { type Context, messageOf, toolFailure } from 'ce-kit/plugin';
import {
  addFlags,
  type Build,
  describeBuild,
  describeFailure,
  lineageOf,
  type Program,
  portProgram,
  REGISTRY,
} from 'ce-kit/toolchain';
import { shellLine } from '../../../src/util/shell-words.ts';
import { Builder } from './builder.ts';
import { type Check, firstRefusal, type Refusal, type Test, type Trial } from './check.ts';

/** A message, as against the source lines that are quoted under it. */
const MESSAGE = '^\\S.*(error|warning|note|remark): ';
const OWN_ERROR = ':[0-9]+: (fatal )?error: ';

function regexOf(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'm');
  } catch (error) {
    throw toolFailure(
      'INVALID_INPUT',
      `"pattern" is no regular expression: ${messageOf(error)}`,
      'Escape ( [ * and the like.',
    );
  }
}

/** Perl reads nearly all patterns as JavaScript does, which grep does not. */
const shellMatch = (pattern: string): string =>
  `PATTERN=${shellLine([pattern])} perl -e 'local $/; exit(<STDIN> !~ /$ENV{PATTERN}/m)' || fail`;

const hasOwnError = ({ process }: Build): boolean => new RegExp(OWN_ERROR).test(process.stderr);

/** A crash on valid code is the more urgent report, so what another compiler accepted must stay acceptable to it. */
async function validity(ctx: Context<unknown>, program: Program, original: Trial): Promise<Check[]> {
  const { language } = program.units[0];
  const registry = await ctx.use(REGISTRY);
  const others = (await registry.nativeByLineage(language)).flatMap(([newest]) => newest ?? []);
  const other = others.find((compiler) => lineageOf(compiler) !== lineageOf(program.compiler));
  if (!other || (language !== 'c' && language !== 'c++')) return [];
  const builder = new Builder(ctx, 'valid', portProgram(program, other, 'meaning'), 'syntax');
  const check: Check = {
    name: `${other.id} accepts it`,
    async objection(trial) {
      const build = await builder.build(trial);
      return build.success ? undefined : describeFailure(build);
    },
    shell: () => builder.shellOrFail(),
  };
  return (await check.objection(original)) ? [] : [check];
}

/** A signature is normalised, so the script looks for those of its words that the compiler really prints. */
function shellCrash(builder: Builder, first: Build): string[] {
  const { crash = '', process } = first;
  const { setUp, command } = builder.shell();
  const words = process.stderr.includes(crash) ? [crash] : crash.split(' ').filter((word) => word.length > 3);
  const status = process.signal ? 128 + constants.signals[process.signal as NodeJS.Signals] : process.exitCode;
  return [
    ...setUp,
    `${command}; [ $? = ${status} ] || fail`,
    ...words
      .filter((word) => process.stderr.includes(word))
      .map((word) => `grep -Fq -e ${shellLine([word])} ${builder.shellLog} || fail`),
    ...(hasOwnError(first) ? [] : [`grep -Eq ${shellLine([OWN_ERROR])} ${builder.shellLog} && fail`]),
  ];
}

export async function crashTest(
  ctx: Context<unknown>,
  program: Program,
  original: Trial,
  pattern?: string,
): Promise<Test | Refusal> {
  const wanted = pattern === undefined ? undefined : regexOf(pattern);
  const { quickCrashFlags = [] } = await (await ctx.use(REGISTRY)).familyOf(program.compiler);
  const quiet = addFlags(program, ...quickCrashFlags);
  const builder = new Builder(ctx, 'suspect', quiet, 'object');
  let first: Build | undefined;
  const check: Check = {
    name: `${describeBuild(program)} crashes in the same way`,
    async objection(trial) {
      const build = await builder.build(trial);
      first ??= build;
      if (!build.crash) return build.success ? 'it compiles' : `it does not crash: ${describeFailure(build)}`;
      if (build.crash !== first.crash || wanted?.test(`${build.crash}\n${build.process.stderr}`) === false)
        return `the crash is another: ${build.crash}`;
      return hasOwnError(build) && !hasOwnError(first) ? 'an error comes before the crash' : undefined;
    },
    shell: () => [
      ...shellCrash(builder, first as Build),
      ...(pattern && wanted?.test(first?.process.stderr ?? '') ? [`<${builder.shellLog} ${shellMatch(pattern)}`] : []),
    ],
  };
  const refusal = await firstRefusal([check], original);
  if (refusal) return refusal;
  const guards = await validity(ctx, program, original);
  return {
    shows: `crashes ${describeBuild(program)}: ${first?.crash}`,
    quick: [check],
    guards,
    limitations:
      guards.length > 0 ? [] : ['No other compiler accepted the original, so the result may be invalid code.'],
  };
}

/** A message of the compiler's, or its assembly, matches. Code that compiled goes on compiling. */
export async function patternTest(
  ctx: Context<unknown>,
  program: Program,
  original: Trial,
  kind: 'diagnostic' | 'assembly',
  pattern: string,
): Promise<Test | Refusal> {
  const wanted = regexOf(pattern);
  const builder = new Builder(ctx, 'suspect', program, 'asm');
  const isMessage = new RegExp(MESSAGE);
  const shows = `${kind === 'assembly' ? 'compiles to assembly' : 'draws a message'} that matches /${pattern}/ with ${describeBuild(program)}`;
  let mustCompile: boolean | undefined = kind === 'assembly' || undefined;
  const check: Check = {
    name: `it ${shows}`,
    async objection(trial) {
      const build = await builder.build(trial);
      mustCompile ??= build.success;
      if (mustCompile && !build.success) return describeFailure(build);
      const messages = build.process.stderr.split('\n').filter((line) => isMessage.test(line.slice(0, 2000)));
      const text = kind === 'assembly' ? readFileSync(build.path, 'utf8') : messages.join('\n');
      return wanted.test(text) ? undefined : 'nothing matches';
    },
    shell: () => [
      ...builder.shell().setUp,
      `${builder.shell().command}${mustCompile ? ' || fail' : ''}`,
      kind === 'assembly'
        ? `<${builder.shellOutput} ${shellMatch(pattern)}`
        : `grep -E ${shellLine([MESSAGE.replace('\\S', '[^ ]')])} ${builder.shellLog} | ${shellMatch(pattern)}`,
    ],
  };
  return (await firstRefusal([check], original)) ?? { shows, quick: [check], guards: [], limitations: [] };
}
