import { programPart } from 'ce-kit/toolchain';
import type { Stage } from './inquiry.ts';
import { findRunningWarning } from './reach.ts';
import { warningsOn } from './warnings.ts';

const DETECTORS: Record<string, string> = {
  undefined: 'UBSan',
  address: 'ASan',
  memory: 'MSan',
  thread: 'TSan',
  library: "the C++ library's assertions",
};
const SEES_UNINITIALISED = /memory|valgrind|miri/;

/** Only at -O0: at the failing flags the sanitized build is often miscompiled too, and reports faults that are not there. */
export const runDetectors: Stage = async (inquiry) => {
  const { ctx, input, facts, pair, trail } = inquiry;
  if (facts.dependsOn.meaningFlag) return;
  const hangs = facts.reference.run?.stoppedBy === 'timeout';
  const { result, summary } = await trail.call('undefined behaviour', 'check_ub', {
    ...programPart(input),
    optLevels: ['O0'],
    expectedExitCode: facts.reference.run?.exitCode ?? undefined,
    runTimeoutS: hangs ? pair.suspect.run.timeoutS : input.runTimeoutS,
  });
  const { clean = null, findings = [], checks = [] } = result ?? {};
  const proofs = findings.filter(({ proves }) => proves);
  const witnessed = proofs.find(({ sanitizer }) => sanitizer !== 'warning');
  const warned = witnessed ? undefined : await findRunningWarning(inquiry, proofs);
  const proof = witnessed ?? warned?.warning;
  if (proofs.length > 0 && !proof)
    trail.note('warnings', 'No statement that a warning proves undefined runs on this input.');
  const gaps = checks.filter(({ outcome }) => outcome === 'unavailable' || outcome === 'incomplete');
  const ranClean = checks.every(({ detector, outcome }) => detector === 'warnings' || outcome === 'clean');
  const location = proof?.file ? { file: proof.file, line: proof.line } : undefined;
  if (proof?.kind === 'missing-return' && location) {
    // UBSan names the line where the function begins, and the warning the line where the return is missing.
    const units = pair.suspect.units.filter(({ file }) => file === location.file);
    const end = units.length > 0 ? (await warningsOn(ctx, pair.suspect, units)).noReturn?.location : undefined;
    if (end?.file === location.file) location.line = Math.max(location.line ?? 0, end.line ?? 0);
  }
  facts.ub = {
    clean: proofs.length > 0 && !warned?.runs ? ranClean : clean,
    proof: proof && {
      detail: proof.message,
      kind: proof.kind,
      detector: proof.flag ?? DETECTORS[proof.sanitizer] ?? proof.sanitizer,
      witnessed: witnessed !== undefined,
      runs: warned?.runs ?? true,
      location,
    },
    allocationFailed: checks.some(({ reason = '' }) => reason.includes('failed to allocate')),
    seesUninitialised: checks.some(({ detector, outcome }) => outcome === 'clean' && SEES_UNINITIALISED.test(detector)),
    lacked: result
      ? gaps.map(({ detector, reason, fix }) => `The ${detector} check: ${reason}.${fix ? ` Fix: ${fix}` : ''}`)
      : [`Every check for undefined behaviour: ${summary}`],
  };
};
