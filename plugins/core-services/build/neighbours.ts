import { symlinkSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { languageOfFile, type Program } from 'ce-kit/toolchain';
import { type CopyPlan, copyEntries, planCopy } from '../../../src/util/bounded-copy.ts';
import { readLeftBehind } from '../../../src/util/left-behind.ts';
import { once } from '../../../src/util/once.ts';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isSharedFolder } from '../../../src/util/shared-folders.ts';
import { entriesOf } from '../../../src/util/store.ts';

/** The copy is made for each run, so it is small but for what the sources name. What does not fit is linked. */
const NAMED = { maxEntries: 500, maxBytes: 32 * 1024 ** 2 };
const OTHERS = { maxEntries: 100, maxBytes: 2 * 1024 ** 2 };
const MAX_LINKS = 200;
const MAX_SOURCE_BYTES = 1024 ** 2;
const BUILD_PART = /\.(h|hh|hpp|hxx|o|obj|d)$/;

/** What lies beside a program's source. */
export interface Neighbours extends CopyPlan {
  folder: string;
  /** What the sandbox must show for the links, and for absolute paths, to work. */
  readable: string[];
}

function survey(folder: string, sources: string[], writable: string[]): Neighbours {
  const isShared = isSharedFolder(folder);
  const takesOthers = !isShared && entriesOf(folder).length <= OTHERS.maxEntries + MAX_LINKS;
  const text = sources.map((file) => readLeftBehind(realPathOf(file), MAX_SOURCE_BYTES) ?? '').join();
  const named = new Set([...text.matchAll(/"(?:\.\/)?([^"/\n]+)(?=["/])/g)].map(([, name]) => name));
  const plan = (limits: typeof NAMED, takes: (name: string) => boolean) =>
    planCopy(folder, {
      ...limits,
      choose(name, stats) {
        const path = join(folder, name);
        const isCode = stats.isFile() && (BUILD_PART.test(name) || languageOfFile(name) !== undefined);
        if (!name.includes(sep) && (!takes(name) || (isCode && !sources.includes(path)))) return 'skip';
        const isLinked =
          stats.isSymbolicLink() || basename(name) === '.git' || writable.some((other) => isInside(path, other));
        return isLinked ? 'leave' : 'copy';
      },
    });
  const plans = [
    plan(NAMED, (name) => named.has(name) && !(isShared && name.startsWith('.'))),
    ...(takesOthers ? [plan(OTHERS, (name) => !named.has(name) && !name.startsWith('.'))] : []),
  ];
  const leftOut = plans.flatMap(({ leftOut }) => leftOut).slice(0, MAX_LINKS);
  const linked = leftOut.filter(({ stats }) => !stats.isSymbolicLink()).map(({ name }) => join(folder, name));
  return { copied: plans.flatMap(({ copied }) => copied), leftOut, folder, readable: isShared ? linked : [folder] };
}

/** Nothing for a source that ce-kit wrote itself. In a home or temporary folder, only what the source names. */
export async function neighboursOf(
  ctx: Context<unknown>,
  { units, inline, run }: Program,
): Promise<Neighbours | undefined> {
  const folder = dirname(units[0].file);
  if (inline || isInside(folder, dirname(ctx.scratch()))) return undefined;
  const sources = units.map(({ file }) => file);
  const { writable = [] } = run;
  return once(ctx, JSON.stringify(['neighbours', sources, writable]), async () => survey(folder, sources, writable));
}

/** Puts them in a run's folder, but for the names at its top that are `taken`. */
export async function bringNeighbours(
  { folder, copied, leftOut }: Neighbours,
  to: string,
  taken: string[],
): Promise<void> {
  const isFree = ({ name }: { name: string }) => !taken.includes(name.split(sep)[0] ?? '');
  await copyEntries(folder, copied.filter(isFree), to);
  for (const { name } of leftOut.filter(isFree)) {
    try {
      symlinkSync(join(folder, name), join(to, name));
    } catch {}
  }
}
