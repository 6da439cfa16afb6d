import type { Context } from 'ce-kit/plugin';
import {
  type Compiler,
  DETECTORS,
  type Detection,
  type Detector,
  type DetectorRun,
  distinctFindings,
  type Finding,
  formatDiagnostic,
  PROGRAMS,
  type Program,
  type ProgramInput,
  type Project,
  type ProjectBuild,
  REGISTRY,
  type Runnable,
  splitLinkFlags,
  type Variant,
  type VariantRecipe,
  type Workload,
  type WorkloadRequest,
} from 'ce-kit/toolchain';
import { inTurn } from '../../../src/util/turns.ts';
import { counted } from '../../../src/util/wording.ts';
import type { Sanitizable } from '../runtime.ts';
import { reweigh } from '../trust.ts';
import { uninstrumented } from './instrumented.ts';

const NAMES_SHOWN = 8;

type Input = ProgramInput & WorkloadRequest;
type Ran = Pick<DetectorRun, 'outcome' | 'reason' | 'findings' | 'output' | 'passed'> & { runnable: Runnable };

export interface SideReport {
  detector: string;
  buildDir: string;
  compiledFiles: number;
  ran: number;
  failedTests: string[];
}

/** One sanitized build of the project. */
interface Sweep {
  compiler: Compiler;
  detectors: Detector[];
  level: string;
  leaks: boolean;
  input: Input;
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

function programFor(
  ctx: Context<unknown>,
  { compiler, input }: Sweep,
  variant: Variant,
  { run, isTest }: Runnable,
): Program {
  const { processS, runS } = ctx.host.limits;
  return {
    compiler,
    units: [{ file: variant.sourceDir, language: 'c', flags: [], directory: variant.buildDir }],
    linkFlags: [],
    run: {
      ...run,
      args: (isTest ? run.args : (input.args ?? run.args)) ?? [],
      stdin: input.stdin,
      env: { ...run.env, ...input.env },
      timeoutS: input.runTimeoutS ?? run.timeoutS ?? (isTest ? processS : runS),
    },
    inline: false,
    dependsOn: [],
  };
}

/** A fault that several tests reach is one finding, which names the others. */
function findingsOfAll(runs: Ran[]): Finding[] {
  const all = runs.flatMap(({ findings, runnable: { isTest, name } }) =>
    findings.map((finding) => ({ ...finding, test: isTest ? name : undefined })),
  );
  return distinctFindings(all.toSorted((a, b) => Number(b.proves) - Number(a.proves))).map((finding) => {
    const others = all
      .filter(({ kind, file, line }) => kind === finding.kind && file === finding.file && line === finding.line)
      .flatMap(({ test }) => (test && test !== finding.test ? [test] : []));
    return others.length > 0 ? { ...finding, alsoBy: others.slice(0, NAMES_SHOWN) } : finding;
  });
}

/** Why an absence of reports would prove nothing. */
async function gapIn(
  variant: Variant,
  { doubt }: Workload,
  runs: Ran[],
  detectors: Detector[],
): Promise<string | undefined> {
  const targets = [...new Set(runs.flatMap(({ runnable }) => runnable.targets))];
  const missed = await uninstrumented(variant, targets, detectors);
  const broken = runs.filter(({ outcome }) => outcome === 'incomplete');
  if (missed.length > 0) return `the project keeps the sanitizer's flags from ${some(missed)}`;
  if (broken[0]) return `${some(broken.map(({ runnable }) => runnable.name))}: ${broken[0].reason}`;
  if (targets.length === 0) return 'no test names a program of this build, so none is known to have run sanitized';
  return doubt && `some tests may be missing: ${doubt}`;
}

async function runEach(ctx: Context<unknown>, sweep: Sweep, variant: Variant, runnables: Runnable[]): Promise<Ran[]> {
  const detection = await ctx.use(DETECTORS);
  const { detectors, level, leaks } = sweep;
  const runs: Ran[] = [];
  for (const [done, runnable] of runnables.entries()) {
    const findings = distinctFindings(runs.flatMap((run) => run.findings));
    const partial = { clean: null, findings, total: findings.length, checks: [] };
    ctx.progress(`Running ${runnable.name}`, { done, total: runnables.length, partial });
    if (!runnable.path) {
      runs.push({ runnable, outcome: 'incomplete', reason: 'its program was not found', findings: [] });
      continue;
    }
    const program = programFor(ctx, sweep, variant, runnable);
    const run = await detection.runBuilt(program, runnable.path, detectors, { level, leaks, aborts: !runnable.isTest });
    const doubtOf = ({ kind }: Finding) =>
      run.passed &&
      detection.isSignalKind(kind) &&
      'The test passed, so it may expect this crash, as a death test does.';
    runs.push({ ...reweigh(run, doubtOf), runnable });
  }
  return runs;
}

function notBuilt({ failedStep, diagnostics, logs }: ProjectBuild): Pick<Detection, 'reason' | 'output'> {
  const output = (failedStep && logs[failedStep]) ?? '';
  const error = diagnostics.find(({ severity }) => severity === 'error');
  const why = (error ? formatDiagnostic(error).slice(0, 400) : output.slice(-400)).replace(/\s+/g, ' ').trim();
  return { reason: `the project does not ${failedStep}: ${why}`, output };
}

async function compilerOf(
  ctx: Context<unknown>,
  { driver, sourceDir, buildDir = sourceDir }: Project,
  wanted?: string,
): Promise<Compiler> {
  if (wanted || !driver) return (await ctx.use(REGISTRY)).select(wanted, 'c');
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

  async function detect(compiler: Compiler, detectors: Detector[], leaks: boolean): Promise<Detection> {
    const check = { detector: detectors.join('+'), compiler: compiler.id, level };
    const failed = await detection.failedProof(compiler, detectors);
    if (failed) return { ...check, outcome: 'unavailable', reason: failed.detail, fix: failed.fix, findings: [] };
    const sweep = { compiler, detectors, level, leaks, input };
    const variant = await project.variant(await recipeFor(ctx, sweep, flags));
    // Two builds' tests would meet in any folder or port that they share.
    const { workload, runs } = await inTurn(project.sourceDir, async () => {
      const workload = await variant.workload(input);
      return { workload, runs: await runEach(ctx, sweep, variant, workload.runnables) };
    });
    if (workload.failedBuild)
      return { ...check, outcome: 'unavailable', findings: [], ...notBuilt(workload.failedBuild) };

    const namesOf = (isMeant: (run: Ran) => boolean) => runs.filter(isMeant).map(({ runnable }) => runnable.name);
    sides.push({
      detector: check.detector,
      buildDir: variant.buildDir,
      compiledFiles: workload.compiledFiles,
      ran: runs.length,
      failedTests: namesOf(({ passed }) => passed === false),
    });
    const unproven = namesOf(({ runnable }) => runnable.targets.length === 0);
    if (unproven.length > 0)
      ctx.noteLimitation(
        `${counted(unproven.length, 'test')} named no program of this build, so may have run unsanitized code: ${some(unproven)}.`,
      );
    const findings = findingsOfAll(runs);
    const reason = await gapIn(variant, workload, runs, detectors);
    const output = runs
      .flatMap(({ runnable, outcome, output = '' }) => (outcome === 'clean' ? [] : `--- ${runnable.name}\n${output}`))
      .join('\n');
    return {
      ...check,
      outcome: findings.length > 0 ? 'found' : reason ? 'incomplete' : 'clean',
      reason,
      findings,
      output,
    };
  }

  const compiler = await compilerOf(ctx, project, input.compiler);
  const language = compiler.drivers['c++'] ? 'c++' : 'c';
  return { compiler, isNamed: input.compiler !== undefined, language, mayMisleadMsan: true, detect };
}
