import { join } from 'node:path';
import { isFailure } from '../plugin/failure.ts';
import { keyOf } from '../util/signature.ts';
import { loadState, removeQuietly, saveState } from '../util/store.ts';

/** Long enough to spare a burst of calls the same failed proof, short enough to notice an install. */
const UNKEPT_MS = 10_000;
const MAX_HELD = 2000;

export interface Remembering<Value> {
  /** Whether the value may outlive this moment. */
  keep?: (value: Value) => boolean;
  /** Whether a value from earlier still holds. */
  holds?: (value: Value) => boolean;
}

/** What was learnt about outside programs, kept across calls and processes. */
export class ProofCache {
  readonly #folder: string;
  readonly #buildId: string;
  readonly #held = new Map<string, { value: unknown; until: number }>();
  readonly #computing = new Map<string, Promise<unknown>>();

  constructor(folder: string, buildId: string) {
    this.#folder = folder;
    this.#buildId = buildId;
  }

  async remember<Value>(key: unknown[], compute: () => Promise<Value>, rules: Remembering<Value> = {}): Promise<Value> {
    const name = JSON.stringify(key);
    const { keep = () => true, holds = () => true } = rules;
    const held = this.#held.get(name);
    if (held && held.until > Date.now() && holds(held.value as Value)) return held.value as Value;

    const shared = this.#computing.get(name) as Promise<Value> | undefined;
    if (shared) {
      // The call that began the work may be cancelled; that is no answer for this one.
      return shared.catch((error: unknown) => {
        if (isFailure(error, 'CANCELLED', 'TIMEOUT')) return this.remember(key, compute, rules);
        throw error;
      });
    }

    const file = join(this.#folder, `${keyOf([this.#buildId, name])}.json`);
    const stored = loadState<{ value: Value }>(file);
    if (stored && holds(stored.value)) return this.#hold(name, stored.value, Number.POSITIVE_INFINITY);

    const computing = compute()
      .then((value) => {
        if (!keep(value)) return this.#hold(name, value, Date.now() + UNKEPT_MS);
        saveState(file, { value });
        return this.#hold(name, value, Number.POSITIVE_INFINITY);
      })
      .finally(() => this.#computing.delete(name));
    this.#computing.set(name, computing);
    return computing;
  }

  #hold<Value>(name: string, value: Value, until: number): Value {
    if (this.#held.size >= MAX_HELD) this.#held.clear();
    this.#held.set(name, { value, until });
    return value;
  }

  forgetAll(): void {
    this.#held.clear();
    removeQuietly(this.#folder);
  }
}
