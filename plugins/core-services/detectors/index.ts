import type { Context } from 'ce-kit/plugin';
import type { Detectors } from 'ce-kit/toolchain';
import { bindFirst } from '../../../src/util/bind.ts';
import { compilersFor, failedProof, mayBeMadeUp, runDetector } from './detectors.ts';
import { outcomeOf } from './outcome.ts';
import { withPlainPaths } from './places.ts';
import { proveDetector } from './proof.ts';
import { isSignalKind, parseReports } from './report.ts';
import { runWithDetectors } from './run.ts';
import { detectorFlags, sanitizerEnvironment } from './settings.ts';
import { VALGRIND, VALGRIND_OPTIONS } from './valgrind.ts';
import { runWarnings, warningFor } from './warnings.ts';

export const detectors = (ctx: Context<unknown>): Detectors => ({
  ...bindFirst(ctx, {
    run: runDetector,
    runBuilt: runWithDetectors,
    runWarnings,
    prove: proveDetector,
    failedProof,
    compilersFor,
  }),
  flagsFor: detectorFlags,
  environment: sanitizerEnvironment,
  valgrindCommand: async () => [(await ctx.binary(VALGRIND)).path, ...VALGRIND_OPTIONS],
  parseReports,
  outcomeOf,
  mayBeMadeUp,
  warningFor,
  isSignalKind,
  withPlainPaths,
});
