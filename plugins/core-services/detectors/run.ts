import { basename } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  behaviourOf,
  type Detector,
  type DetectorOptions,
  type DetectorRun,
  distinctFindings,
  type Finding,
  type Program,
} from 'ce-kit/toolchain';
import { hasLibraryComplaint } from './library-assertions.ts';
import { type Observation, observe, type Watching } from './observe.ts';
import { incomplete, type Outcome, outcomeOf, refusal } from './outcome.ts';
import { withPlainPaths } from './places.ts';
import { isSignalKind } from './report.ts';

const HANDLED = 'The program has a handler for this signal and then ends well, so it may mean to raise it.';
const REFUSED = "It may follow from the sandbox's refusal.";

const doubting = (findings: Finding[], doubt: string): Finding[] =>
  findings.map((finding) => ({ ...finding, proves: false, doubt }));

/** One run as a rule. A second shows what the first could not: where a test aborted, or whether a crash was meant. */
async function look(run: (how: Watching) => Promise<Observation>, isTest: boolean, isQuick: boolean) {
  // A death test may ask for the very signal, so a test is first left to abort as it would.
  const first = await run({ aborts: !isTest });
  if (isQuick) return first;
  if (isTest && (first.run.signal === 'SIGABRT' || hasLibraryComplaint(first.output))) {
    const again = await run({ aborts: true });
    const placed = again.findings.filter(({ kind }) => kind === 'library-assertion' || first.run.signal === 'SIGABRT');
    const others = first.findings.filter(({ kind }) => kind !== 'library-assertion');
    return placed.length > 0 ? { ...first, findings: [...others, ...placed], output: again.output } : first;
  }
  const isCrash = ({ kind }: Finding) => isSignalKind(kind);
  if (first.findings.length === 0 || !first.findings.every(isCrash) || first.run.passed) return first;
  const handled = await run({ aborts: !isTest, ownHandlers: true });
  if (handled.findings.some(isCrash) || !(handled.run.passed ?? handled.run.exitCode === 0)) {
    const others = handled.findings.filter((finding) => !isCrash(finding));
    return others.length > 0 ? { ...handled, findings: [...others, ...doubting(first.findings, HANDLED)] } : first;
  }
  const findings = [...handled.findings, ...doubting(first.findings, HANDLED)];
  return { ...handled, findings, output: `${first.output}\n${handled.output}` };
}

/** A stop that is no finding: an abort that nobody asked about, or a crash that may be TSan's own, as with C11 threads. */
function stopIn({ kind, message, file, line }: Finding, detectors: Detector[], aborts: boolean): Outcome | undefined {
  if (kind === 'abort')
    return aborts
      ? undefined
      : incomplete('reach', `the program aborted${file ? ` at ${basename(file)}:${line}` : ''}`);
  const isUntrusted = isSignalKind(kind) && !detectors.includes('address');
  return isUntrusted ? incomplete('channel', `the detector stopped: ${message}`) : undefined;
}

/** Runs what `buildForDetectors` made, and reads the reports. */
export async function runWithDetectors(
  ctx: Context<unknown>,
  program: Program,
  executable: string,
  detectors: Detector[],
  options: DetectorOptions,
): Promise<DetectorRun> {
  const { level = '-O0', aborts = false, quiet = false, leaks } = options;
  const once = (how: Watching) => observe(ctx, program, executable, detectors, { ...options, ...how });
  const { run, output, gap, failures, ...seen } = await look(once, program.run.passes !== undefined, quiet);

  const stops = seen.findings.map((finding) => stopIn(finding, detectors, aborts));
  const seenBy = { compiler: program.compiler.id, level };
  const findings = distinctFindings(seen.findings.filter((_, index) => !stops[index])).map((finding) => ({
    ...withPlainPaths(finding, program),
    ...seenBy,
    runner: run.runner.name,
  }));
  const plain = outcomeOf({ findings, failures }, run);
  const [stop] = stops.filter(Boolean);
  const outcome = plain.outcome === 'found' ? plain : (stop ?? (plain.outcome === 'clean' ? (gap ?? plain) : plain));
  return {
    detector: detectors.join('+'),
    ...seenBy,
    ...(run.refused ? refusal(run.refused) : outcome),
    findings: run.refused ? doubting(findings, REFUSED) : findings,
    output,
    behaviour: behaviourOf(run),
    passed: run.passed,
    refused: run.refused,
    checkedLeaks: leaks ? seen.checkedLeaks : undefined,
  };
}
