import { addTo } from '../../src/util/collections.ts';
import { chainTo, type Includes } from './includes.ts';
import type { ParseTimes } from './parse-times.ts';
import type { Timed } from './timer.ts';

export interface HeaderCost {
  file: string;
  jobs: Timed[];
  totalMs: number;
}

/** A header that owes this much of its cost to one of the user's other headers only passes that on. */
const PASSES_ON = 0.8;

/** The compilations that read each header which the user's own files name. No other can be removed. */
export function includersOf(includes: Includes, jobs: Timed[]): Map<string, Timed[]> {
  const named = new Set<string>();
  for (const { tree } of jobs) for (const [file, parent] of tree) if (parent && includes.isOwn(parent)) named.add(file);
  const includers = new Map<string, Timed[]>();
  for (const job of jobs)
    for (const [file, parent] of job.tree) if (parent && named.has(file)) addTo(includers, file, job);
  return includers;
}

/** Dearest first, but a header that only passes a dear one on comes after it. */
export function rankHeaders(includes: Includes, includers: Map<string, Timed[]>, { whole }: ParseTimes): HeaderCost[] {
  const costIn = ({ traced }: Timed, file: string) => (traced ? traced.get(file)?.ms : whole.get(file)) ?? 0;
  const costs = [...includers]
    .map(([file, jobs]) => ({ file, jobs, totalMs: jobs.reduce((sum, job) => sum + costIn(job, file), 0) }))
    .filter(({ totalMs }) => totalMs > 0)
    .sort((a, b) => b.totalMs - a.totalMs);
  const isHeldBy = (inner: HeaderCost, outer: HeaderCost) =>
    inner !== outer &&
    inner.totalMs > PASSES_ON * outer.totalMs &&
    includes.isOwn(inner.file) &&
    outer.jobs.filter(({ tree }) => chainTo(tree, inner.file).includes(outer.file)).length > outer.jobs.length / 2;
  const ranked = new Set<HeaderCost>();
  const seen = new Set<HeaderCost>();
  const place = (cost: HeaderCost) => {
    if (seen.has(cost)) return;
    seen.add(cost);
    for (const inner of costs) if (isHeldBy(inner, cost)) place(inner);
    ranked.add(cost);
  };
  costs.forEach(place);
  return [...ranked];
}

/** The time in a header and in what nothing else brings in. */
export function savingIn(includes: Includes, job: Timed, header: string, { self }: ParseTimes): number {
  const selfMs = (file: string) => (job.traced ? job.traced.get(file)?.selfMs : self.get(file)) ?? 0;
  return Math.min(
    job.ms,
    includes.lostWithout(job.tree, header).reduce((sum, file) => sum + selfMs(file), 0),
  );
}

/** The chain through the file that brings it into most compilations, and the line there that does. */
export function usualChain(includes: Includes, { file, jobs }: HeaderCost) {
  const byParent = new Map<string, Timed[]>();
  for (const job of jobs) addTo(byParent, job.tree.get(file) ?? '', job);
  const [parent, [job]] = [...byParent].reduce((best, each) =>
    (Number(includes.isOwn(each[0])) - Number(includes.isOwn(best[0])) || each[1].length - best[1].length) > 0
      ? each
      : best,
  );
  const { tree } = job as Timed;
  const line = includes
    .edgesOf(tree)
    .get(parent)
    ?.find(({ to }) => to === file)?.line;
  return { chain: chainTo(tree, file), location: line === undefined ? undefined : { file: parent, line } };
}
