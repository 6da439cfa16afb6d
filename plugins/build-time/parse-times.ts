import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { chainTo, type Includes } from './includes.ts';
import { type Timed, timeJob } from './timer.ts';

/** For a compiler that keeps no trace. */
export interface ParseTimes {
  /** Of each measured header alone, with all that it includes. */
  whole: Map<string, number>;
  /** Those times shared out among the files that were read. */
  self: Map<string, number>;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** What a header costs beyond the smaller ones inside it goes to its remaining files, by their sizes. */
function sharedOut(includes: Includes, measured: { ms: number; files: string[] }[]): Map<string, number> {
  const self = new Map<string, number>();
  for (const { ms, files } of measured.toSorted((a, b) => a.files.length - b.files.length)) {
    const fresh = files.filter((file) => !self.has(file));
    const rest = Math.max(0, ms - sum(files.map((file) => self.get(file) ?? 0)));
    const bytes = sum(fresh.map(includes.bytesOf)) || 1;
    for (const file of fresh) self.set(file, (rest * includes.bytesOf(file)) / bytes);
  }
  return self;
}

/**
 * Parses headers one at a time until `budgetMs` is spent. A header costs no more than the quickest file that reads it,
 * nor than a header that holds it, so after `first` comes the one that could cost the build most.
 */
export async function measureHeaders(
  ctx: Context<unknown>,
  includes: Includes,
  includers: Map<string, Timed[]>,
  budgetMs: number,
  first?: string,
): Promise<ParseTimes> {
  let spent = 0;
  async function parse({ compiler, unit }: Timed, headers: string[]): Promise<number | undefined> {
    const file = join(ctx.scratch('header'), unit.language === 'c' ? 'only.c' : 'only.cpp');
    writeFileSync(file, headers.map((header) => `#include "${header}"\n`).join(''));
    const { ms, failure } = await timeJob(ctx, includes, { compiler, unit: { ...unit, file } }, 'syntax');
    spent += ms;
    return failure ? undefined : ms;
  }
  const empty = new Map<string, number>();
  async function costOf(header: string, job: Timed): Promise<number | undefined> {
    const alone = await parse(job, [header]);
    if (!empty.has(job.unit.language)) empty.set(job.unit.language, (await parse(job, [])) ?? 0);
    if (alone !== undefined) return alone - (empty.get(job.unit.language) ?? 0);
    // It counts on what was included before it.
    const [files, chain] = [[...job.tree.keys()], chainTo(job.tree, header)];
    const earlier = files
      .slice(0, files.indexOf(header))
      .filter((file) => !chain.includes(file) && chain.includes(job.tree.get(file) ?? ''));
    const after = await parse(job, [...earlier, header]);
    return after === undefined ? undefined : after - ((await parse(job, earlier)) ?? after);
  }

  const waiting = [...includers].map(([header, jobs]) => {
    const job = jobs.reduce((quickest, each) => (each.ms < quickest.ms ? each : quickest));
    const files = [...includes.closureOf(job.tree, header)];
    const share = sum(files.map(includes.bytesOf)) / (sum([...job.tree.keys()].map(includes.bytesOf)) || 1);
    const holdsOwn = files.some((file) => file !== header && includes.isOwn(file));
    // A library's cost follows its size well enough, but a small header of the user's may compute a great deal.
    // Those that hold no other go first: a wrong guess is cheap there, and a right one names the cause.
    const likelyShare = includes.isOwn(header) ? (holdsOwn ? 0.4 : 0.8) + share / 5 : share / 2;
    return { header, job, files, count: jobs.length, bound: job.ms, likelyShare };
  });
  const promiseOf = ({ header, count, bound, likelyShare }: (typeof waiting)[number]) =>
    header === first ? Number.MAX_VALUE : count * bound * likelyShare;
  const measured: { header: string; ms: number; files: string[] }[] = [];
  while (waiting.length > 0 && spent < budgetMs) {
    const [next] = waiting.sort((a, b) => promiseOf(b) - promiseOf(a)).splice(0, 1);
    if (!next) break;
    ctx.progress(`Parsing ${next.header}`);
    const ms = await costOf(next.header, next.job);
    if (ms === undefined) continue;
    measured.push({ ...next, ms: Math.max(0, ms) });
    const inside = new Set(next.files);
    for (const other of waiting) if (inside.has(other.header)) other.bound = Math.min(other.bound, ms);
  }
  // Noise must not make a header cheaper than one that it holds.
  for (const outer of measured)
    for (const { header, ms } of measured) if (outer.files.includes(header)) outer.ms = Math.max(outer.ms, ms);
  return { whole: new Map(measured.map(({ header, ms }) => [header, ms])), self: sharedOut(includes, measured) };
}
