import type { Annotations } from './manifest.ts';

/** Reads what is there, and builds and runs nothing. */
export const READS: Annotations = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
/** Runs a compiler or analyzer, and none of the user's code. */
export const BUILDS: Annotations = { ...READS, readOnlyHint: false };
/** Runs the user's code, or adds a file or a note. */
export const RUNS: Annotations = { ...BUILDS, idempotentHint: false };
/** Runs the project's own build or tests, which may change its folders. */
export const CHANGES: Annotations = { ...RUNS, destructiveHint: true };
