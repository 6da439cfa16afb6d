import type { Context } from 'ce-kit/plugin';
import {
  type Compiler,
  DETECTORS,
  type Detection,
  type Detector,
  formatDiagnostic,
  PROGRAMS,
  type Project,
  type ProjectBuild,
  REGISTRY,
  splitLinkFlags,
  type VariantRecipe,
  type Workload,
} from 'ce-kit/toolchain';
import { inTurn } from '../../../src/util/turns.ts';
import { counted } from '../../../src/util/wording.ts';
import { withOptOuts } from '../opt-outs.ts';
import type { Sanitizable } from '../runtime.ts';
import { sourcesOf } from '../sources.ts';
import { raceDoubt, reweigh, USES_THREADS } from '../trust.ts';
import { mayStartThreads, type Used, uninstrumented, usedBy } from './instrumented.ts';
import { findingsOfAll, type Input, NAMES_SHOWN, type Ran, runEach, type Sweep, withSourcePaths } from './runs.ts';

type Lack = Pick<Detection, 'ground' | 'reason' | 'fix'>;

export interface SideReport {
  detector: string;
  buildDir: string;
  compiledFiles: number;
  ran: number;
  failedTests: string[];
  /** The sandbox refused something to each of those. */
  wasRefused: boolean;
}

const some = (names: string[]): string =>
  names.slice(0, NAMES_SHOWN).join(', ') + (names.length > NAMES_SHOWN ? ', …' : '');

async function recipeFor(
  ctx: Context<unknown>,
  { compiler, detectors, level }: Sweep,
  given: string[],
): Promise<VariantRecipe> {
  const [detection, registry] = await Promise.all([ctx.use(DETECTORS), ctx.use(REGISTRY)]);
  const family = await registry.familyOf(compiler);
  const { flags, linkFlags } = splitLinkFlags(given);
  const added = detection.flagsFor(family, detectors);
  return {
    label: detectors.join('-'),
    compiler,
    flags: [...flags, level, ...(family.lenientFlags ?? []), ...added],
    linkFlags: [...added, ...flags.filter((flag) => /^-(f|m|pthread|stdlib)/.test(flag)), ...linkFlags],
    // Programs that the build runs, such as generators and test discovery, must not fail it by leaking.
    env: detection.environment(),
  };
}

/** Why an absence of reports would prove nothing. */
function lackIn(used: Used, { doubt }: Workload, runs: Ran[], detectors: Detector[]): Lack | undefined {
  const missed = uninstrumented(used, detectors);
  const [first, ...others] = runs.filter(({ outcome }) => outcome === 'incomplete');
  if (missed.length > 0)
    return { ground: 'channel', reason: `the project keeps the sanitizer's flags from ${some(missed)}` };
  if (first) {
    const also = others.length > 0 ? ` (nor did ${some(others.map(({ runnable }) => runnable.name))} end well)` : '';
    return { ground: first.ground, reason: `${first.runnable.name}: ${first.reason}${also}`, fix: first.fix };
  }
  if (runs.every(({ runnable }) => runnable.targets.length === 0))
    return {
      ground: 'subject',
      reason: 'no test names a program of this build, so none is known to have run sanitized',
    };
  return doubt ? { ground: 'reach', reason: `some tests may be missing: ${doubt}` } : undefined;
}

function notBuilt({ failedStep, diagnostics, logs }: ProjectBuild): Lack & Pick<Detection, 'output'> {
  const output = (failedStep && logs[failedStep]) ?? '';
  const error = diagnostics.find(({ severity }) => severity === 'error');
  const why = (error ? formatDiagnostic(error).slice(0, 400) : output.slice(-400)).replace(/\s+/g, ' ').trim();
  return { ground: 'reach', reason: `the project does not ${failedStep}: ${why}`, output };
}

async function compilerOf(
  ctx: Context<unknown>,
  { driver, language = 'c', sourceDir, buildDir = sourceDir }: Project,
  wanted?: string,
): Promise<Compiler> {
  if (wanted || !driver) return (await ctx.use(REGISTRY)).select(wanted, language);
  return (await ctx.use(PROGRAMS)).compilerOfCommand(driver, [ctx.host.projectRoot, sourceDir, buildDir]);
}

/** A project's tests or target, sanitized in variants. Each of those adds a line to `sides`. */
export async function projectSubject(
  ctx: Context<unknown>,
  project: Project,
  input: Input,
  { flags, level, sides }: { flags: string[]; level: string; sides: SideReport[] },
): Promise<Sanitizable> {
  const detection = await ctx.use(DETECTORS);
  let makesThreads = false;

  async function detect(compiler: Compiler, detectors: Detector[], leaks: boolean): Promise<Detection> {
    const check = { detector: detectors.join('+'), compiler: compiler.id, level };
    const failed = await detection.failedProof(compiler, detectors);
    if (failed) return { ...check, outcome: 'unavailable', reason: failed.detail, fix: failed.fix, findings: [] };
    const sweep = { compiler, detectors, level, leaks, input };
    const variant = await project.variant(await recipeFor(ctx, sweep, flags));
    // Two builds' tests would meet in any folder or port that they share.
    const { workload, runs } = await inTurn(
      project.sourceDir,
      async () => {
        const workload = await variant.workload(input);
        return { workload, runs: workload.failedBuild ? [] : await runEach(ctx, sweep, variant, workload.runnables) };
      },
      ctx.signal,
    );
    if (workload.failedBuild)
      return { ...check, outcome: 'unavailable', findings: [], ...notBuilt(workload.failedBuild) };

    const namesOf = (isMeant: (run: Ran) => boolean) => runs.filter(isMeant).map(({ runnable }) => runnable.name);
    sides.push({
      detector: check.detector,
      buildDir: variant.buildDir,
      compiledFiles: workload.compiledFiles,
      ran: runs.length,
      failedTests: namesOf(({ passed }) => passed === false),
      wasRefused: runs.every(({ passed, refused }) => passed !== false || refused),
    });
    const unproven = namesOf(({ runnable, checkedLeaks }) => runnable.targets.length === 0 && !checkedLeaks);
    if (unproven.length > 0)
      ctx.noteLimitation(
        `${counted(unproven.length, 'test')} named no program of this build, so may have run unsanitized code: ${some(unproven)}.`,
      );
    const used = await usedBy(
      variant,
      runs.flatMap(({ runnable }) => runnable.targets),
    );
    const commands = used.compilations.map(({ command }) => command);
    const sources = await sourcesOf(ctx, commands);
    makesThreads ||= sources.mention(USES_THREADS) && mayStartThreads(used);
    const output = runs
      .flatMap(({ runnable, outcome, output = '' }) => (outcome === 'clean' ? [] : `--- ${runnable.name}\n${output}`))
      .join('\n');
    const lack = lackIn(used, workload, runs, detectors);
    const outcome = runs.some((run) => run.outcome === 'found') ? 'found' : lack ? 'incomplete' : 'clean';
    const failedExit = runs.find((run) => run.failedExit)?.failedExit;
    const findings = findingsOfAll(withSourcePaths(runs, variant.buildDir, commands));
    const whole: Detection = { ...check, outcome, ...lack, failedExit, findings, output };
    const flagsUsed = commands.flatMap(({ argv }) => argv);
    return withOptOuts(
      ctx,
      reweigh(whole, ({ kind }) => kind === 'data-race' && raceDoubt(flagsUsed, sources)),
      sources,
    );
  }

  const compiler = await compilerOf(ctx, project, input.compiler);
  return {
    compiler,
    isNamed: input.compiler !== undefined,
    language: project.language ?? (compiler.drivers['c++'] ? 'c++' : 'c'),
    mayMisleadMsan: true,
    makesThreads: () => makesThreads,
    detect,
  };
}
