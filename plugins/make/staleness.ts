import { existsSync, lstatSync, utimesSync } from 'node:fs';
import { basename } from 'node:path';
import type { BuildNode, IncludeGraph } from 'ce-kit/toolchain';
import { addTo, reachable } from '../../src/util/collections.ts';
import { isInside } from '../../src/util/paths.ts';
import { canonicalPath } from '../../src/util/same-path.ts';
import { statOf } from '../../src/util/signature.ts';
import type { Step } from './calls.ts';
import { removeFrom } from './mirror.ts';

/** A step with what it read, since Makefiles often list no headers. */
export interface TrackedStep extends Step {
  endedMs: number;
  /** The default build made it. */
  isUsual: boolean;
  reads: string[];
  /** The last part of each included name, which a new file could answer to. */
  names: string[];
  /** A macro names one of its headers. */
  computed: boolean;
}

export function track(graph: IncludeGraph, step: Step, endedMs: number, isUsual: boolean): TrackedStep {
  const reaches = step.sources.map((file) => graph.reachOf({ file, directory: step.directory, flags: step.options }));
  return {
    ...{ ...step, endedMs, isUsual },
    reads: [...new Set(reaches.flatMap(({ files }) => [...files]))],
    names: [...new Set(reaches.flatMap(({ names }) => [...names]))],
    computed: reaches.some(({ computed }) => computed),
  };
}

/** Relative paths that a sync has just copied. */
export interface Arrivals {
  changed: string[];
  /** Or removed: either may change which file an `#include` finds. */
  added: string[];
}

export function staleSteps(steps: TrackedStep[], tree: string, { changed, added }: Arrivals): TrackedStep[] {
  const times = new Map<string, number>();
  const timeOf = (path: string) => {
    if (!times.has(path)) times.set(path, statOf(path)?.[isInside(path, tree) ? 'mtimeMs' : 'ctimeMs'] ?? 0);
    return times.get(path) as number;
  };
  const newNames = new Set(added.map((path) => basename(path)));
  return steps.filter(
    ({ reads, names, computed, endedMs }) =>
      (computed && changed.length > 0) ||
      names.some((name) => newNames.has(name)) ||
      reads.some((path) => timeOf(path) > endedMs),
  );
}

/** Libtool's files are known to make only by a stand-in, which must not outlive them. */
const hasStandIn = (path: string): boolean => path.includes('/.libs/') || existsSync(path.replace(/\.o$|$/, '.lo'));

/**
 * Makes sure that these steps, and all that links them, are done again, whatever prerequisites the Makefile lists.
 * Gives the files that it removed.
 */
export function invalidate(stale: TrackedStep[], nodes: BuildNode[], tree: string): string[] {
  const users = new Map<string, string[]>();
  for (const node of nodes)
    for (const input of node.type === 'object' ? [] : node.inputs) addTo(users, input, node.output);
  const outputs = stale.map(({ output }) => output);
  const all = [...new Set([...outputs, ...reachable(outputs, (path) => users.get(path) ?? [])])];
  const removed = all.filter((path) => isInside(path, tree) && existsSync(path) && !hasStandIn(path));
  for (const path of removed) removeFrom(tree, path);
  const now = new Date();
  for (const step of stale) {
    const own = step.sources.filter(
      (path) => isInside(canonicalPath(path), tree) && lstatSync(path, { throwIfNoEntry: false }),
    );
    for (const path of own) utimesSync(path, now, now);
    step.endedMs = now.getTime() + 1;
  }
  return removed;
}
