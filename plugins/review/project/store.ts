import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { keyOf, statOf } from '../../../src/util/signature.ts';
import { entriesOf, loadState, removeQuietly, saveState } from '../../../src/util/store.ts';

/** Raise it when a kept value changes its shape or its meaning. Other formats are left alone and never read. */
const FORMAT = 'v1';
/** The last release that changed what an analysis finds. Entries are kept across all later ones. */
const ANALYSIS_SINCE = '0.1.0';
const MAX_ENTRIES = 100_000;

/** Results and baselines, a file each, named by all that decided them. An entry is therefore right or absent. */
export class Store {
  readonly #folder: string;
  #written = false;

  constructor(ctx: Context<unknown>) {
    this.#folder = join(ctx.stateDir(), FORMAT);
  }

  #pathOf(key: unknown[]): string {
    return join(this.#folder, `${keyOf([ANALYSIS_SINCE, key])}.json`);
  }

  load<Value>(key: unknown[]): Value | undefined {
    return loadState<Value>(this.#pathOf(key));
  }

  save(key: unknown[], value: unknown): void {
    saveState(this.#pathOf(key), value);
    this.#written = true;
  }

  /** Past the limit, the older half goes. */
  trim(): void {
    const names = this.#written ? entriesOf(this.#folder) : [];
    if (names.length <= MAX_ENTRIES) return;
    const entries = names
      .map((name) => join(this.#folder, name))
      .map((path) => ({ path, time: statOf(path)?.mtimeMs ?? 0 }));
    for (const { path } of entries.sort((a, b) => a.time - b.time).slice(0, MAX_ENTRIES / 2)) removeQuietly(path);
  }
}
