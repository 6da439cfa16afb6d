import { relative, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  type CompileCommand,
  type Compiler,
  DETECTORS,
  type Detection,
  type Detector,
  type DetectorRun,
  distinctFindings,
  type Finding,
  type Program,
  type ProgramInput,
  type Runnable,
  type Variant,
  type WorkloadRequest,
} from 'ce-kit/toolchain';
import { runPlaces } from '../../../src/util/run-places.ts';
import { isFile } from '../../../src/util/signature.ts';
import { describeExit, withExitWeighed, withLeakCheckSeen } from '../endings.ts';
import { reweigh } from '../trust.ts';
import { replacedOptions } from './scripts.ts';

export const NAMES_SHOWN = 8;

export type Input = ProgramInput & WorkloadRequest & { expectedExitCode?: number };
export type Ran = DetectorRun & { runnable: Runnable };

/** One sanitized build of the project. */
export interface Sweep {
  compiler: Compiler;
  detectors: Detector[];
  level: string;
  leaks: boolean;
  input: Input;
}

function programFor(
  ctx: Context<unknown>,
  { compiler, input }: Sweep,
  variant: Variant,
  { run, isTest }: Runnable,
): Program {
  const { processS, runS } = ctx.host.limits;
  const { cwd, writable } = runPlaces(ctx.host.cwd, input);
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
      cwd: cwd ?? run.cwd,
      readable: [...(run.readable ?? []), ...(cwd ? [cwd] : [])],
      writable: [...(run.writable ?? []), ...writable],
      overlaid: [...new Set([...(run.overlaid ?? []), variant.sourceDir])],
    },
    inline: false,
    dependsOn: [],
  };
}

/** A test answers to its pass rule, and a program to its exit code. */
function withEndingWeighed(run: DetectorRun, { expectedExitCode }: Input): DetectorRun {
  if (run.passed === undefined) return withExitWeighed(run, { expectedExitCode, isSelfContained: false });
  const { failedExit, ...rest } = run;
  if (run.passed || run.outcome !== 'clean') return rest;
  const reason = `the test failed, so it may have stopped early${failedExit ? `: it ${describeExit(failedExit)}` : ''}`;
  return {
    ...rest,
    outcome: 'incomplete',
    ground: 'reach',
    reason,
    fix: 'Make it pass, or choose others with "include"',
  };
}

function withOptionsKept(run: DetectorRun, runnable: Runnable, detectors: Detector[]): DetectorRun {
  const replaced = run.outcome === 'clean' && replacedOptions(runnable, detectors);
  if (!replaced) return run;
  const reason = `${replaced}, so a report could be lost`;
  return { ...run, outcome: 'incomplete', ground: 'channel', reason, fix: 'Let it add to the variable' };
}

export async function runEach(
  ctx: Context<unknown>,
  sweep: Sweep,
  variant: Variant,
  runnables: Runnable[],
): Promise<Ran[]> {
  const detection = await ctx.use(DETECTORS);
  const { detectors, level, leaks } = sweep;
  const libraries = (await variant.targets()).filter(({ type }) => type.endsWith('library')).map(({ name }) => name);
  const runs: Ran[] = [];
  for (const [done, runnable] of runnables.entries()) {
    const findings = distinctFindings(runs.flatMap((run) => run.findings));
    const partial = { clean: null, findings, total: findings.length, checks: [] };
    ctx.progress(`Running ${runnable.name}`, { done, total: runnables.length, partial });
    if (!runnable.path) {
      const missing: Omit<Detection, 'detector'> = {
        outcome: 'incomplete',
        ground: 'reach',
        reason: 'its program was not found',
        findings: [],
      };
      runs.push({ runnable, detector: detectors.join('+'), ...missing });
      continue;
    }
    const program = programFor(ctx, sweep, variant, runnable);
    const run = await detection.runBuilt(program, runnable.path, detectors, { level, leaks, aborts: true });
    const doubtOf = ({ kind }: Finding) =>
      run.passed &&
      detection.isSignalKind(kind) &&
      'The test passed, so it may expect this crash, as a death test does.';
    const weighed = withOptionsKept(withEndingWeighed(reweigh(run, doubtOf), sweep.input), runnable, detectors);
    // A step such as a fixture's copying of files runs no sanitized program.
    const runsOurs = runnable.targets.some((name) => !libraries.includes(name));
    runs.push({ ...(runsOurs ? withLeakCheckSeen(weighed) : weighed), runnable });
  }
  return runs;
}

/** A report with no stack names its file as the compiler was given it, from a folder that only the commands know. */
export function withSourcePaths(runs: Ran[], buildDir: string, commands: CompileCommand[]): Ran[] {
  const folders = [...new Set(commands.map(({ directory }) => directory))];
  function placed(finding: Finding): Finding {
    if (!finding.file || isFile(finding.file)) return finding;
    const stated = relative(buildDir, finding.file);
    const [file, ...others] = new Set(folders.map((folder) => resolve(folder, stated)).filter(isFile));
    return file && others.length === 0 ? { ...finding, file } : finding;
  }
  return runs.map((run) => ({ ...run, findings: run.findings.map(placed) }));
}

/** A fault that several tests reach is one finding, which names the others. */
export function findingsOfAll(runs: Ran[]): Finding[] {
  const all = runs.flatMap(({ findings, runnable: { isTest, name } }) =>
    findings.map((finding) => ({ ...finding, test: isTest ? name : undefined })),
  );
  return distinctFindings(all.toSorted((a, b) => Number(b.proves) - Number(a.proves))).map((finding) => {
    const others = all
      .filter((other) => other.line === finding.line && distinctFindings([finding, other]).length === 1)
      .flatMap(({ test }) => (test && test !== finding.test ? [test] : []));
    return others.length > 0 ? { ...finding, alsoBy: others.slice(0, NAMES_SHOWN) } : finding;
  });
}
