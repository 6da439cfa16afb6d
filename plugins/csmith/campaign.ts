import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { type Context, isFailure, toolFailure } from 'ce-kit/plugin';
import { removeQuietly } from '../../src/util/store.ts';
import { symptomsOf, type TrialResult } from './compare.ts';
import type { Generator } from './generators.ts';
import { inputFor, lookalikes, type SeedFinding } from './groups.ts';
import type { Seeds } from './seeds.ts';
import { type Contestant, tryProgram } from './trial.ts';

/** Past this many programs, one is kept only if it shows something new. Its seed makes it again. */
const MOST_KEPT = 200;
/** Once something diverges, this share of the time goes to finding culprits. */
const BISECTING_SHARE = 0.25;
const LEAST_BISECTING_MS = 3000;
/** So many failures before any success mean that the arguments are at fault. */
const HOPELESS_FAILURES = 3;

export interface Plan {
  generator: Generator;
  contestants: Contestant[];
  seeds: Seeds;
  maxPrograms: number;
  runTimeoutS: number;
  bisect: boolean;
  /** In epoch milliseconds. */
  endsAt: number;
}

const diverges = ({ reference }: SeedFinding): boolean => reference !== undefined;

/** Tries programs on all cores until the time or the seeds run out. */
export class Campaign {
  readonly findings: SeedFinding[] = [];
  readonly counts = { generated: 0, compared: 0, tooSlow: 0, notGenerated: 0 };
  /** For each configuration that refused programs: how many, and the first reason. */
  readonly refusals = new Map<string, { count: number; reason: string }>();
  readonly #ctx: Context<unknown>;
  readonly #plan: Plan;
  readonly #onProgress: () => void;
  readonly #stop = new AbortController();
  #kept = 0;
  #wasEverBuilt = false;

  constructor(ctx: Context<unknown>, plan: Plan, onProgress: () => void) {
    this.#ctx = ctx;
    this.#plan = plan;
    this.#onProgress = onProgress;
  }

  /** Returns early, with what it has, when the call is cancelled. */
  async run(): Promise<void> {
    const { endsAt, bisect } = this.#plan;
    const reserveMs = bisect ? (endsAt - Date.now()) * BISECTING_SHARE : 0;
    const clock = setInterval(() => {
      const reserves = reserveMs >= LEAST_BISECTING_MS && this.findings.some(diverges);
      if (Date.now() >= endsAt - (reserves ? reserveMs : 0)) this.#stop.abort();
    }, 100);
    const endings = await Promise.allSettled(Array.from({ length: this.#ctx.host.limits.jobs }, () => this.#work()));
    clearInterval(clock);
    for (const ending of endings)
      if (ending.status === 'rejected' && !isFailure(ending.reason, 'CANCELLED', 'TIMEOUT')) throw ending.reason;
    if (bisect) await this.#findCulprits();
  }

  async #work(): Promise<void> {
    const { seeds, maxPrograms } = this.#plan;
    try {
      while (seeds.taken < maxPrograms && !this.#stop.signal.aborted) {
        const seed = seeds.take();
        await this.#trySeed(seed);
        seeds.finish(seed);
        this.#onProgress();
      }
    } catch (error) {
      this.#stop.abort();
      throw error;
    }
  }

  async #trySeed(seed: number): Promise<void> {
    const { generator, contestants, runTimeoutS } = this.#plan;
    const { signal } = this.#stop;
    const folder = this.#ctx.scratch('seed');
    const files = await generator.generate(seed, folder, signal);
    if ('failure' in files) {
      removeQuietly(folder);
      if (++this.counts.notGenerated < HOPELESS_FAILURES || this.counts.generated > 0) return;
      throw toolFailure('TOOL_FAILED', `${generator.name} ${files.failure}`, 'Check "generatorArgs".');
    }
    const settings = { language: generator.language, runTimeoutS, signal };
    const { outcomes, tooSlow } = await tryProgram(this.#ctx, files, folder, contestants, settings);
    this.#count(outcomes, tooSlow);
    if (!this.#keepFindings(seed, files, outcomes)) removeQuietly(folder);
  }

  #count(outcomes: TrialResult[], tooSlow: boolean): void {
    this.counts.generated++;
    if (tooSlow) this.counts.tooSlow++;
    if (outcomes.filter(({ run }) => run).length > 1) this.counts.compared++;
    for (const { configuration, error } of outcomes) {
      const { count = 0, reason = error } = this.refusals.get(configuration.name) ?? {};
      if (error && reason) this.refusals.set(configuration.name, { count: count + 1, reason });
    }
    this.#wasEverBuilt ||= outcomes.some(({ error }) => !error);
    if (!this.#wasEverBuilt && this.counts.generated >= HOPELESS_FAILURES)
      throw toolFailure(
        'INVALID_INPUT',
        `No program builds: ${outcomes[0]?.error}`,
        'Check "options" and "compilers".',
      );
  }

  /** Whether the program's files are still needed. */
  #keepFindings(seed: number, files: string[], outcomes: TrialResult[]): boolean {
    const symptoms = symptomsOf(outcomes);
    if (symptoms.length === 0) return false;
    const texts = files.map((file) => readFileSync(file));
    const bytes = texts.reduce((sum, { length }) => sum + length, 0);
    const found = symptoms.map((symptom): SeedFinding => ({ ...symptom, seed, bytes, paths: [], views: [] }));
    const known = lookalikes(this.findings).length;
    this.findings.push(...found);
    if (this.#kept >= MOST_KEPT && lookalikes(this.findings).length === known) return false;
    this.#kept++;
    const views = files.map((file, index) => this.#ctx.saveView(basename(file), texts[index] as Buffer));
    for (const finding of found) Object.assign(finding, { paths: files, views });
    return true;
  }

  /** One of each set of lookalikes, then a second of each, and so on while there is time. */
  async #findCulprits(): Promise<void> {
    const queue = lookalikes(this.findings.filter((finding) => diverges(finding) && finding.paths.length > 0));
    for (const [finding, ...rest] of queue) {
      const leftMs = this.#plan.endsAt - Date.now();
      if (leftMs < LEAST_BISECTING_MS || this.#ctx.signal.aborted) return;
      if (!finding) continue;
      const input = {
        ...inputFor(finding, finding.paths),
        runTimeoutS: this.#plan.runTimeoutS,
        timeoutS: leftMs / 1000,
      };
      const { result, error } = await this.#ctx.call('bisect_passes', input);
      if (error) continue;
      finding.culprit = result?.culprit?.pass ?? null;
      // Where no pass is to blame for one, its lookalikes are not worth the search.
      if (finding.culprit) queue.push(rest);
      this.#onProgress();
    }
  }
}
