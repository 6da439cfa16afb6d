import { mkdirSync, writeFileSync } from 'node:fs';
import { chmod, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Confinement } from '../plugin/process.ts';
import { type CopyPlan, copyEntries, planCopy } from '../util/bounded-copy.ts';
import { isInside, realPathOf } from '../util/paths.ts';
import { isFolder, keyOf, signatureFrom } from '../util/signature.ts';

const MB = 1024 ** 2;
const SHARED_COPY = { maxEntries: 20_000, maxBytes: 256 * MB };
/** It is made again for each run. */
const FRESH_COPY = { maxEntries: 2000, maxBytes: 32 * MB };
/** Each costs a mount. */
const MAX_LEFT_OUT = 200;
const NEVER_COPIED = ['.git', 'node_modules'];
const MARKS_OF_A_BUILD = ['CMakeCache.txt', 'build.ninja', 'CACHEDIR.TAG'];

/** How a folder is shown so that writes to it can be thrown away. */
export type View =
  /** Without `kept`, the writes are in memory and end with the process. `layers` hold earlier ones. */
  | { path: string; layers: string[]; kept?: { upper: string; work: string } }
  /** What the copy lacks is shown read-only. */
  | { path: string; copy: string; leftOut: string[] };

export interface Shown {
  views: View[];
  limitations: string[];
  close(): Promise<void>;
  /** For a sandbox that did not start. True if there were overlays, for which copies stand from now on. */
  giveUpOverlays(): boolean;
}

/** What the runs of one call share. */
interface Shared {
  folder: string;
  uppersInUse: Set<string>;
  copies: Map<string, Promise<View>>;
}

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true }).catch(() => {});

/** The real folders, without those that lie in another or in one that is writable for good. */
function outermost({ overlaid = [], writable }: Confinement): string[] {
  const folders = [...new Set(overlaid.map(realPathOf))].filter((path) => path !== '/' && isFolder(path));
  const lasting = writable.map(realPathOf);
  return folders.filter(
    (path) => ![...lasting, ...folders.filter((other) => other !== path)].some((other) => isInside(path, other)),
  );
}

async function makeCopy(path: string, { copied, leftOut }: CopyPlan, copy: string): Promise<View> {
  mkdirSync(copy);
  const missing = [...leftOut, ...(await copyEntries(path, copied, copy))].filter(
    ({ stats }) => !stats.isSymbolicLink(),
  );
  for (const { name, stats } of missing) {
    if (stats.isDirectory()) mkdirSync(join(copy, name), { recursive: true });
    else writeFileSync(join(copy, name), '');
  }
  return { path, copy, leftOut: missing.map(({ name }) => join(path, name)) };
}

/** Gives programs folders whose changes are thrown away. It keeps them apart from scratch folders, which a program may write. */
export class Overlays {
  readonly #makeFolder: (name: string) => string;
  readonly #byOwner = new Map<string, Shared>();
  /** The kernel would not lay an overlay on these, as when another file system is mounted inside. */
  readonly #unlayable = new Set<string>();
  #count = 0;

  constructor(makeFolder: (name: string) => string) {
    this.#makeFolder = makeFolder;
  }

  async open(owner: string, confine: Confinement | undefined, means: 'overlay' | 'copy' | undefined): Promise<Shown> {
    const views: View[] = [];
    const limitations: string[] = [];
    const closings: (() => unknown)[] = [];
    for (const path of confine ? outermost(confine) : []) {
      if (!confine || !means) {
        limitations.push(`There is no sandbox here, so whatever the program wrote in ${path} stays there.`);
        continue;
      }
      const view =
        means === 'overlay' && !this.#unlayable.has(path)
          ? this.#overlay(owner, path, confine, closings)
          : await this.#copy(owner, path, confine, closings);
      if (view) views.push(view);
      else
        limitations.push(
          `${path} was read-only: it is too large to copy, and this sandbox could lay no overlay on it.`,
        );
    }
    return {
      views,
      limitations,
      close: async () => void (await Promise.all(closings.map((close) => close()))),
      giveUpOverlays: () => {
        const laid = views.filter((view) => 'layers' in view);
        for (const { path } of laid) this.#unlayable.add(path);
        return laid.length > 0;
      },
    };
  }

  async release(owner: string): Promise<void> {
    const shared = this.#byOwner.get(owner);
    this.#byOwner.delete(owner);
    if (shared) await remove(shared.folder);
  }

  #sharedBy(owner: string): Shared {
    const shared = this.#byOwner.get(owner) ?? {
      folder: this.#makeFolder(`overlays-${++this.#count}`),
      uppersInUse: new Set(),
      copies: new Map(),
    };
    this.#byOwner.set(owner, shared);
    return shared;
  }

  #overlay(owner: string, path: string, { fresh }: Confinement, closings: (() => unknown)[]): View {
    if (fresh) return { path, layers: [] };
    const { folder, uppersInUse } = this.#sharedBy(owner);
    const [upper, work] = [join(folder, keyOf(path), 'upper'), join(folder, keyOf(path), 'work')];
    // The kernel allows one writer. A run beside it sees what has been written, and keeps its own writes to itself.
    if (uppersInUse.has(upper)) return { path, layers: [upper] };
    for (const part of [upper, work]) mkdirSync(part, { recursive: true });
    uppersInUse.add(upper);
    closings.push(async () => {
      // The kernel leaves a folder there that not even its owner may enter.
      await chmod(join(work, 'work'), 0o700).catch(() => {});
      uppersInUse.delete(upper);
    });
    return { path, layers: [], kept: { upper, work } };
  }

  async #copy(
    owner: string,
    path: string,
    { fresh, writable }: Confinement,
    closings: (() => unknown)[],
  ): Promise<View | undefined> {
    const { folder, copies } = this.#sharedBy(owner);
    const apart = [...writable.map(realPathOf), join(folder, '..')];
    const plan = planCopy(path, {
      ...(fresh ? FRESH_COPY : SHARED_COPY),
      choose: (name, stats, names) =>
        !stats.isSymbolicLink() &&
        (NEVER_COPIED.includes(basename(name)) ||
          apart.includes(join(path, name)) ||
          MARKS_OF_A_BUILD.some((mark) => names.includes(mark)))
          ? 'leave'
          : 'copy',
    });
    if (plan.leftOut.length > MAX_LEFT_OUT) return undefined;
    const copy = join(folder, `copy-${++this.#count}`);
    if (fresh) {
      closings.push(() => remove(copy));
      return makeCopy(path, plan, copy);
    }
    // A call may change the sources between its runs, as a search through history does.
    const state = plan.copied.map(({ name, stats }) => [name, stats.isDirectory() || signatureFrom(stats)]);
    const key = keyOf([path, state, plan.leftOut.map(({ name }) => name)]);
    if (!copies.has(key)) copies.set(key, makeCopy(path, plan, copy));
    return copies.get(key);
  }
}
