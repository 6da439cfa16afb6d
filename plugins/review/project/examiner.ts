import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Context, isFailure } from 'ce-kit/plugin';
import { type ChangedFile, HEADERS, type IncludeGraph, type Includes, REVISIONS, type Unit } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isFile, keyOf, sha256, signatureOf } from '../../../src/util/signature.ts';
import { analyzeUnit, type Result } from '../analyze.ts';
import { compilerIdentity, isPackaged, stampOf } from '../analyzers/identity.ts';
import type { Naming } from '../findings/finding.ts';
import { type Change, exportBase } from './change.ts';
import { type Checkout, isGenerated, nameIn } from './checkout.ts';
import { type Inputs, inputsOf } from './inputs.ts';
import type { Job } from './job.ts';
import { trackedPaths } from './sources.ts';
import { Store } from './store.ts';

/** By analyzer. */
export type Results = Map<string, Result>;

/** Finds a source's results at a commit again without exporting it, while what it read from elsewhere is unchanged. */
interface Baseline {
  digest: string;
  outside: string[];
  outsideDigest: string;
}

const ROOT_MARK = '\0root';

/** They act as flags do. */
const searchVariables = (): string[] =>
  ['CPATH', 'C_INCLUDE_PATH', 'CPLUS_INCLUDE_PATH'].flatMap((name) =>
    process.env[name] ? `${name}=${process.env[name]}` : [],
  );

/** Analyses sources, in the working tree or at the base, and never twice for the same content, flags and analyzer. */
export class Examiner {
  readonly #ctx: Context<unknown>;
  readonly #project: Checkout;
  readonly #store: Store;
  #graph: IncludeGraph | undefined;
  readonly #hashes = new Map<string, { hash: string; signature: string }>();
  readonly runs = { analysed: 0, reused: 0 };

  constructor(ctx: Context<unknown>, project: Checkout) {
    this.#ctx = ctx;
    this.#project = project;
    this.#store = new Store(ctx);
  }

  /** The text without the place of the checkout, or of its copy. */
  #portable(text: string, top: string = this.#project.root): string {
    return text.replaceAll(top, ROOT_MARK).replaceAll(this.#project.root, ROOT_MARK);
  }

  #hashOf(file: string): string {
    if (isPackaged(file)) return stampOf(file);
    const known = this.#hashes.get(file) ?? {
      signature: signatureOf(file),
      hash: isFile(file) ? sha256(readFileSync(file)) : '',
    };
    this.#hashes.set(file, known);
    return known.hash;
  }

  #digestOf(files: string[], top?: string): string {
    return keyOf([...new Set(files.map((file) => `${this.#portable(file, top)} ${this.#hashOf(file)}`))].sort());
  }

  #commandKey({ compiler, unit: { language, flags, directory } }: Job, path: string): unknown[] {
    return [
      path,
      language,
      compilerIdentity(compiler, language),
      [directory, ...flags, ...searchVariables()].map((word) => this.#portable(word)),
    ];
  }

  #naming(top: string): Naming {
    const { root } = this.#project;
    const today = (file: string) => {
      const real = realPathOf(file);
      return isInside(real, top) ? join(root, nameIn(top, real)) : real;
    };
    return {
      nameOf: (file) => nameIn(root, today(file)),
      owns: (file) => isInside(today(file), root) && !isGenerated(this.#project, today(file)),
      prefixes: [top, root],
    };
  }

  async #inputsOf(job: Job, unit: Unit, includes: Includes, top: string): Promise<Inputs> {
    this.#graph ??= (await this.#ctx.use(HEADERS)).newGraph();
    return inputsOf(this.#ctx, this.#graph, job, unit, includes, top);
  }

  /** What a job reads in the working tree. */
  inputsToday(job: Job): Promise<Inputs> {
    return once(job, 'inputs', async () => {
      const includes = await (await this.#ctx.use(HEADERS)).includesOf(job.compiler, job.unit);
      return this.#inputsOf(job, job.unit, includes, this.#project.root);
    });
  }

  #isAsHashed(file: string): boolean {
    return isPackaged(file) || this.#hashes.get(file)?.signature === signatureOf(file);
  }

  /** The checkout's files that were written while they were being analysed. */
  editedMeanwhile(): string[] {
    const { root } = this.#project;
    return [...this.#hashes.keys()]
      .filter((file) => isInside(file, root) && !this.#isAsHashed(file))
      .map((file) => nameIn(root, file));
  }

  #keptResults(job: Job, path: string, digest: string | undefined) {
    return job.steps.flatMap(({ analyzer, ready }) => {
      if (!ready) return [];
      const key = ['result', analyzer, ready.identity, this.#commandKey(job, path), digest];
      const kept = digest ? this.#store.load<Result>(key) : undefined;
      return { analyzer, ready, key, kept: Array.isArray(kept?.findings) ? kept : undefined };
    });
  }

  async #examine(job: Job, path: string, unit: Unit, top: string, { files, isKnown, text }: Inputs): Promise<Results> {
    const ofFiles = isKnown ? this.#digestOf(files, top) : undefined;
    const digest = ofFiles && text ? keyOf([ofFiles, text]) : ofFiles;
    const results = this.#keptResults(job, path, digest).map(async ({ analyzer, ready, key, kept }) => {
      this.runs[kept ? 'reused' : 'analysed']++;
      if (kept) return [analyzer, kept] as const;
      const { output, ...result } = await analyzeUnit(this.#ctx, analyzer, ready, unit, this.#naming(top));
      if (digest && !result.incomplete && files.every((file) => this.#isAsHashed(file))) this.#store.save(key, result);
      return [analyzer, result] as const;
    });
    return new Map(await Promise.all(results));
  }

  async today(job: Job, path: string): Promise<Results> {
    return this.#examine(job, path, job.unit, this.#project.root, await this.inputsToday(job));
  }

  /** Whether the base would read from beyond its commit just what it did before, going by what today's source reads. */
  async #readsAsBefore(job: Job, outside: string[], changed: string[]): Promise<boolean> {
    const { files, text } = await this.inputsToday(job);
    const tracked = await trackedPaths(this.#ctx, this.#project);
    const names = new Set(outside.map((file) => nameIn(this.#project.root, file)));
    const isForeseen = (name: string) => isPackaged(name) || tracked.has(name) || names.has(name);
    const today = files.filter(isFile).map((file) => nameIn(this.#project.root, file));
    return !text && today.every(isForeseen) && !changed.some((name) => names.has(name));
  }

  async #keptBaseline(job: Job, path: string, key: unknown[], changed: string[]): Promise<Results | undefined> {
    const baseline = this.#store.load<Baseline>(key);
    const outside = baseline?.outside?.map((file) => file.replace(ROOT_MARK, () => this.#project.root));
    if (!baseline || !outside || this.#digestOf(outside) !== baseline.outsideDigest) return undefined;
    if (!(await this.#readsAsBefore(job, outside, changed))) return undefined;
    const steps = this.#keptResults(job, path, baseline.digest);
    const results: Results = new Map(steps.flatMap(({ analyzer, kept }) => (kept ? [[analyzer, kept]] : [])));
    if (results.size < steps.length) return undefined;
    this.runs.reused += results.size;
    return results;
  }

  /** The results for `path` as the base had it, with the job's flags and settings, or why there are none. */
  async atBase(job: Job, path: string, change: Change, probed: Set<string>): Promise<Results | { refusal: string }> {
    const { root } = this.#project;
    const key = ['baseline', change.base, this.#commandKey(job, path)];
    const tracked = change.files.filter((file) => !file.untracked).map((file) => file.path);
    const kept = await this.#keptBaseline(job, path, key, tracked);
    if (kept) return kept;

    const [revisions, headers] = await Promise.all([this.#ctx.use(REVISIONS), this.#ctx.use(HEADERS)]);
    const scanBase = async (lendsUntracked: boolean) => {
      // That a probed header is there, or that a new one hides another, is the change itself.
      const mayLend = (file: ChangedFile) =>
        !probed.has(basename(file.path)) && (lendsUntracked || file.oldPath !== undefined);
      const copy = await once(this, `base ${lendsUntracked}`, () => exportBase(this.#ctx, root, change, mayLend));
      const unit = { ...revisions.unitInCopy(job.unit, root, copy), file: join(copy, path) };
      return { copy, unit, includes: await headers.scan(job.compiler, unit) };
    };
    let base: Awaited<ReturnType<typeof scanBase>>;
    try {
      base = await scanBase(false);
      // What it lacks may be a generated header that git is not told to ignore.
      const lacksOne = base.includes.failure || base.includes.missing.length > 0;
      if (lacksOne && change.files.some(({ untracked }) => untracked)) base = await scanBase(true);
    } catch (error) {
      if (!isFailure(error, 'TOOL_FAILED')) throw error;
      return { refusal: error.message };
    }
    const { copy, unit, includes } = base;
    const intruder = revisions.intruderAmong(includes.files, root, copy, tracked);
    if (intruder) return { refusal: `it would read today's ${intruder}, by a path that cannot be redirected` };

    const inputs = await this.#inputsOf(job, unit, includes, copy);
    const outside = inputs.files.filter((file) => !isInside(file, copy));
    if (inputs.isKnown && !inputs.text) {
      const digests = { digest: this.#digestOf(inputs.files, copy), outsideDigest: this.#digestOf(outside) };
      this.#store.save(key, { ...digests, outside: outside.map((file) => this.#portable(file)) });
    }
    return this.#examine(job, path, unit, copy, inputs);
  }

  finish(): void {
    this.#store.trim();
  }
}
