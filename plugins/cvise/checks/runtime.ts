import type { Context } from 'ce-kit/plugin';
import {
  addFlags,
  atLevel,
  DETECTORS,
  type Detector,
  describeFailure,
  type Finding,
  mapFlags,
  type Program,
  REGISTRY,
  withoutOptions,
} from 'ce-kit/toolchain';
import { shellLine } from '../../../src/util/shell-words.ts';
import { Builder } from './builder.ts';
import { type Check, firstRefusal, type Refusal, type Test, type Trial } from './check.ts';
import { Runner } from './runs.ts';
import { WarningWatch } from './warnings.ts';

const REPORTING = { halt: true, aborts: true };
/** A candidate may take this many times as long as the original did, and at least this many seconds. */
const PATIENCE = { factor: 5, leastS: 1.5 };
const ASSERTION = /Assertion [`'‘].*['’] failed|terminate called after throwing an instance of '.*'/;

/** Without its parameters, which a reduction removes. */
const functionOf = (finding: Finding): string => finding.function?.replace(/\(.*/, '') ?? '';
/** An abort is any abort, so what the program said tells one from another. */
const wordsOf = (output = ''): string => ASSERTION.exec(output)?.[0].replace(/\s/g, '') ?? '';

/** The sanitizer that the flags ask for, or else those for memory and undefined behaviour. */
function detectorsOf({ units: [main] }: Program): Detector[] {
  const asked = main.flags.filter((flag) => flag.startsWith('-fsanitize=')).join();
  return asked.includes('thread') ? ['thread'] : asked.includes('memory') ? ['memory'] : ['address', 'undefined'];
}

/** The program's own fault: the first that the sanitizers report stays of the same kind, and in the same function. */
export async function runtimeTest(ctx: Context<unknown>, program: Program, original: Trial): Promise<Test | Refusal> {
  const [detection, registry] = await Promise.all([ctx.use(DETECTORS), ctx.use(REGISTRY)]);
  const detectors = detectorsOf(program);
  const unproven = await detection.failedProof(program.compiler, detectors);
  if (unproven)
    return { step: 'the sanitizers work', reason: `${unproven.detail}${unproven.fix ? ` (${unproven.fix})` : ''}` };
  const plain = mapFlags(atLevel(program, '-O0'), (flags) => withoutOptions(flags, /^-f(no-)?sanitize/));
  const watch = await WarningWatch.on(
    ctx,
    addFlags(plain, ...detection.flagsFor(await registry.familyOf(program.compiler), detectors)),
  );
  const builder = new Builder(ctx, 'sanitized', watch.program);
  let first: { finding: Finding; output: string; seconds: number } | undefined;
  const describe = (finding: Finding) => `${finding.kind}${finding.function ? ` in ${functionOf(finding)}` : ''}`;

  const check: Check = {
    get name() {
      return `built with ${detectors.join('+')}, its first fault is ${first ? describe(first.finding) : 'reported'}`;
    },
    async objection(trial) {
      const build = await builder.build(trial);
      const complaint = build.success ? watch.objection(build.diagnostics) : describeFailure(build);
      if (complaint) return complaint;
      const { run } = builder.program;
      const timeoutS =
        first && !trial.patient
          ? Math.min(run.timeoutS, Math.max(PATIENCE.leastS, first.seconds * PATIENCE.factor))
          : run.timeoutS;
      const started = Date.now();
      const options = { ...REPORTING, quiet: first !== undefined, signal: trial.signal };
      const {
        findings,
        reason,
        refused,
        output = '',
      } = await detection.runBuilt({ ...builder.program, run: { ...run, timeoutS } }, build.path, detectors, options);
      const [finding] = findings;
      if (refused) return refused;
      if (!finding)
        return reason ?? 'it has no fault at -O0. For one that only optimised builds have, use kind "miscompile"';
      first ??= { finding, output, seconds: (Date.now() - started) / 1000 };
      const isSame = describe(finding) === describe(first.finding) && wordsOf(output) === wordsOf(first.output);
      return isSame ? undefined : `the fault is another: ${describe(finding)}`;
    },
    shell() {
      const { finding, output } = first as NonNullable<typeof first>;
      const variables = Object.entries(detection.environment(REPORTING)).map((pair) => pair.join('='));
      const log = '"$work/sanitized.err"';
      const words = [/SUMMARY: \w+: \S+/.exec(output)?.[0], ASSERTION.exec(output)?.[0]].flatMap((text) => text ?? []);
      const place = finding.file?.split('/').at(-1);
      const name = functionOf(finding).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
      return [
        ...builder.shellOrFail(),
        ...watch.shell(builder.shellLog),
        `run sanitized ${shellLine(variables)} ${builder.shellOutput}; [ $status != 0 ] || fail`,
        ...words.map((text) => `grep -Fq -e ${shellLine([text])} ${log} || fail`),
        ...(place && name
          ? [
              `grep '^ *#[0-9]' ${log} | grep -F -m1 -e ${shellLine([`/${place}:`])} | grep -Eq ${shellLine([` ${name}[ (]`])} || fail`,
            ]
          : []),
      ];
    },
  };
  const refusal = await firstRefusal([check], original);
  if (refusal || !first) return refusal as Refusal;
  return {
    shows: `has ${describe(first.finding)}`,
    quick: [check],
    guards: [],
    shellPrelude: new Runner(ctx).shellPrelude(program),
    limitations: ['The fault keeps its kind and its function. The way that the program gets there may have changed.'],
  };
}
