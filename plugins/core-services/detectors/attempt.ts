import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  type Build,
  behaviourOf,
  type Detection,
  type Detector,
  type DetectorOptions,
  type DetectorRun,
  describeEnding,
  describeFailure,
  distinctFindings,
  type Finding,
  type Frame,
  type Program,
  type Reports,
  type Run,
  withoutOptions,
} from 'ce-kit/toolchain';
import { entriesOf, removeQuietly } from '../../../src/util/store.ts';
import { buildProgram } from '../build/build.ts';
import { runExecutable } from '../build/run.ts';
import { familyOf } from '../compilers/families.ts';
import { isSignalKind, parseReports } from './report.ts';
import { detectorFlags, sanitizerEnvironment } from './settings.ts';
import { parseValgrind, VALGRIND, VALGRIND_OPTIONS } from './valgrind.ts';

const SLOWDOWN = { sanitizer: 2, valgrind: 6 };
const LONGEST_LOG = 4 * 1024 ** 2;

/** The text of the logs that sanitizers left in a folder, one for each process. */
const readLogs = (folder: string): string[] =>
  entriesOf(folder).map((name) => readFileSync(join(folder, name)).toString('utf8', 0, LONGEST_LOG));

/** Makes a compiler's spelling of a path absolute, and names a snippet without its scratch folder. */
export function located<Place extends Frame>(place: Place, { units: [main], inline }: Program): Place {
  if (!place.file) return place;
  const file = resolve(main.directory, place.file);
  return { ...place, file: inline && file === main.file ? basename(file) : file };
}

export function withPlainPaths(finding: Finding, program: Program): Finding {
  const plain = (frame: Frame) => (frame.file === program.units[0].file ? located(frame, program) : frame);
  const stacks = finding.stacks.map((stack) => ({ ...stack, frames: stack.frames.map(plain) }));
  return { ...located(finding, program), stacks };
}

export async function buildForDetectors(
  ctx: Context<unknown>,
  program: Program,
  detectors: Detector[],
  { level = '-O0', folder, quiet, signal }: DetectorOptions,
): Promise<Build> {
  const family = await familyOf(ctx, program.compiler);
  const added = [level, ...(family.lenientFlags ?? []), ...detectorFlags(family, detectors)];
  const units = program.units.map((unit) => ({
    ...unit,
    flags: [...withoutOptions(unit.flags, /^-f(no-)?sanitize/), ...added],
  }));
  const linkFlags = withoutOptions(program.linkFlags, /^(-f(no-)?sanitize|-s$|-static$)/);
  return buildProgram(ctx, { ...program, units: units as Program['units'], linkFlags }, { folder, quiet, signal });
}

/** An exit code is the program's own business. A run is clean only if it reached its end with the detector working. */
export function outcomeOf(
  { findings, failures }: Reports,
  run: Pick<Run, 'stoppedBy' | 'signal' | 'exitCode'>,
): Pick<Detection, 'outcome' | 'reason'> {
  if (findings.length > 0) return { outcome: 'found' };
  if (failures.length > 0) return { outcome: 'incomplete', reason: `the detector stopped: ${failures[0]}` };
  if (run.exitCode === null)
    return { outcome: 'incomplete', reason: `the program ${describeEnding(run)}, with no report` };
  return { outcome: 'clean' };
}

/** Under TSan, MSan or TySan a crash may be the detector's own, as with C11 threads. */
function withoutUntrustedCrashes(reports: Reports, detectors: Detector[]): Reports {
  if (detectors.includes('address')) return reports;
  const isUntrusted = ({ kind }: Finding) => isSignalKind(kind) && kind !== 'abort';
  return {
    findings: reports.findings.filter((finding) => !isUntrusted(finding)),
    failures: [...reports.failures, ...reports.findings.filter(isUntrusted).map(({ message }) => message)],
  };
}

/** Runs what `buildForDetectors` made, and reads the reports. */
export async function runWithDetectors(
  ctx: Context<unknown>,
  program: Program,
  executable: string,
  detectors: Detector[],
  { level = '-O0', folder, quiet, signal, ...reporting }: DetectorOptions,
): Promise<DetectorRun> {
  const logs = ctx.scratch('reports');
  const valgrind = detectors.includes('valgrind') ? await ctx.binary(VALGRIND) : undefined;
  const run = await runExecutable(ctx, program, executable, {
    quiet,
    signal,
    timeoutS: program.run.timeoutS * (valgrind ? SLOWDOWN.valgrind : SLOWDOWN.sanitizer),
    writable: [logs],
    // A log survives a program that closes or redirects its standard error.
    ...(valgrind
      ? { through: [valgrind.path, ...VALGRIND_OPTIONS, `--log-file=${join(logs, 'report.%p')}`] }
      : { env: sanitizerEnvironment({ ...reporting, logPath: join(logs, 'report') }, program.run.env) }),
  });
  // A test's script may join the two streams.
  const output = [run.stderr, ...(program.run.passes ? [run.stdout] : []), ...readLogs(logs)].join('\n');
  removeQuietly(logs);

  const reports = valgrind ? parseValgrind(output) : withoutUntrustedCrashes(parseReports(output), detectors);
  const seenBy = { compiler: program.compiler.id, level };
  const findings = distinctFindings(reports.findings).map((finding) => ({
    ...withPlainPaths(finding, program),
    ...seenBy,
    runner: run.runner.name,
  }));
  const detector = detectors.join('+');
  return {
    detector,
    ...seenBy,
    ...outcomeOf(reports, run),
    findings,
    output,
    behaviour: behaviourOf(run),
    passed: run.passed,
  };
}

/** Builds and runs without asking whether the detectors work. Callers want `runDetector`. */
export async function attempt(
  ctx: Context<unknown>,
  program: Program,
  detectors: Detector[],
  options: DetectorOptions,
): Promise<DetectorRun> {
  const build = await buildForDetectors(ctx, program, detectors, options);
  if (build.success) return { ...(await runWithDetectors(ctx, program, build.path, detectors, options)), build };
  return {
    detector: detectors.join('+'),
    compiler: program.compiler.id,
    level: options.level ?? '-O0',
    outcome: 'unavailable',
    reason: `it does not build: ${describeFailure(build)}`,
    findings: [],
    output: build.process.stderr,
    build,
  };
}
