import type { Context } from 'ce-kit/plugin';
import { addFlags, type Build, describeBuild, describeFailure, isGnuC, type Pair } from 'ce-kit/toolchain';
import { shellLine } from '../../../src/util/shell-words.ts';
import { pathsOfToolchain } from '../toolchain-paths.ts';
import { Builder } from './builder.ts';
import { type Check, firstRefusal, type Refusal, type Test, type Trial } from './check.ts';
import { WarningWatch } from './warnings.ts';

/** Names, types and numbers, which a reduction changes. */
const VARYING = /[‘`'][^’']*[’']|\d+/g;

/** The fixed words of the first error. What ce-kit adds after a semicolon is no part of it. */
const wordsOf = ({ diagnostics }: Build): string[] =>
  (diagnostics.find(({ severity }) => severity === 'error')?.message ?? '').split(/; |…/)[0]?.split(VARYING) ?? [];

/** One build rejects it with the same first error, and the other, as strict as the original allows, takes it. */
export async function rejectionTest(
  ctx: Context<unknown>,
  { suspect, reference }: Pair,
  original: Trial,
): Promise<Test | Refusal> {
  // What compiles may still be wrongly refused by the link.
  const output = (await new Builder(ctx, 'suspect', suspect, 'object').build(original)).success
    ? 'executable'
    : 'object';
  const rejecter = new Builder(ctx, 'suspect', suspect, output);
  let first: Build | undefined;
  const rejects: Check = {
    name: `${describeBuild(suspect)} rejects it with the same error`,
    async objection(trial) {
      const build = await rejecter.build(trial);
      if (build.success) return 'it builds';
      if (build.crash || build.process.stoppedBy) return describeFailure(build);
      first ??= build;
      return wordsOf(build).join() === wordsOf(first).join()
        ? undefined
        : `the error is another: ${describeFailure(build)}`;
    },
    shell() {
      const { setUp, command } = rejecter.shell();
      const words = wordsOf(first as Build).filter(
        (text) => text.trim().length > 3 && first?.process.stderr.includes(text),
      );
      return [
        ...setUp,
        `${command} && fail`,
        ...words.map((text) => `grep -Fq -e ${shellLine([text])} ${rejecter.shellLog} || fail`),
      ];
    },
  };

  const watch = await WarningWatch.on(ctx, reference);
  const strict = new Builder(ctx, 'reference', addFlags(watch.program, '-pedantic-errors'), output);
  const isStrict = isGnuC(reference) && (await strict.build(original)).success;
  const accepter = isStrict ? strict : new Builder(ctx, 'reference', watch.program, output);
  const accepts: Check = {
    name: `${describeBuild(reference)}${isStrict ? ' -pedantic-errors' : ''} takes it`,
    async objection(trial) {
      const build = await accepter.build(trial);
      return build.success ? watch.objection(build.diagnostics) : describeFailure(build);
    },
    shell: () => [...accepter.shellOrFail(), ...watch.shell(accepter.shellLog)],
  };
  return (
    (await firstRefusal([rejects, accepts], original)) ?? {
      shows: `is rejected by ${describeBuild(suspect)} and taken by ${describeBuild(reference)}`,
      quick: [rejects, accepts],
      guards: [],
      readable: pathsOfToolchain(reference),
      limitations: ['That one compiler takes it does not prove it valid.'],
    }
  );
}
