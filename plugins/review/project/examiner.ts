import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Context, isFailure } from 'ce-kit/plugin';
import { type Changes, HEADERS, type IncludeGraph, type Includes, REVISIONS, type Unit } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isFile, keyOf, sha256, signatureOf } from '../../../src/util/signature.ts';
import { analyzeUnit, type Result } from '../analyze.ts';
import { compilerIdentity, isPackaged, stampOf } from '../analyzers/identity.ts';
import type { Naming } from '../findings/finding.ts';
import { type Checkout, isGenerated, nameIn } from './checkout.ts';
import type { Job } from './job.ts';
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
      [directory, ...flags].map((word) => this.#portable(word)),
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

  /** An analyzer may take other `#if` branches than the compiler that listed the includes. */
  async #inputsOf(unit: Unit, { files }: Includes): Promise<string[]> {
    const headers = await this.#ctx.use(HEADERS);
    this.#graph ??= headers.newGraph();
    return [...new Set([...files, ...this.#graph.reachOf(unit).files])];
  }

  #keptResults(job: Job, path: string, digest: string | undefined) {
    return job.steps.flatMap(({ analyzer, ready }) => {
      if (!ready) return [];
      const key = ['result', analyzer, ready.identity, this.#commandKey(job, path), digest];
      return { analyzer, ready, key, kept: digest ? this.#store.load<Result>(key) : undefined };
    });
  }

  async #examine(job: Job, path: string, unit: Unit, top: string, includes: Includes): Promise<Results> {
    const inputs = await this.#inputsOf(unit, includes);
    const isKnown = !includes.failure && includes.missing.length === 0;
    const digest = isKnown ? this.#digestOf(inputs, top) : undefined;
    const isAsHashed = (file: string) => isPackaged(file) || this.#hashes.get(file)?.signature === signatureOf(file);
    const results = this.#keptResults(job, path, digest).map(async ({ analyzer, ready, key, kept }) => {
      this.runs[kept ? 'reused' : 'analysed']++;
      if (kept) return [analyzer, kept] as const;
      const { output, ...result } = await analyzeUnit(this.#ctx, analyzer, ready, unit, this.#naming(top));
      if (digest && !result.incomplete && inputs.every(isAsHashed)) this.#store.save(key, result);
      return [analyzer, result] as const;
    });
    return new Map(await Promise.all(results));
  }

  async today(job: Job, path: string): Promise<Results> {
    const headers = await this.#ctx.use(HEADERS);
    const includes = await headers.includesOf(job.compiler, job.unit);
    return this.#examine(job, path, job.unit, this.#project.root, includes);
  }

  #keptBaseline(job: Job, path: string, key: unknown[]): Results | undefined {
    const baseline = this.#store.load<Baseline>(key);
    const outside = baseline?.outside.map((file) => file.replace(ROOT_MARK, () => this.#project.root));
    if (!baseline || !outside || this.#digestOf(outside) !== baseline.outsideDigest) return undefined;
    const steps = this.#keptResults(job, path, baseline.digest);
    const results: Results = new Map(steps.flatMap(({ analyzer, kept }) => (kept ? [[analyzer, kept]] : [])));
    if (results.size < steps.length) return undefined;
    this.runs.reused += results.size;
    return results;
  }

  /** The results for `path` as the base had it, with the job's flags and settings, or why there are none. */
  async atBase(job: Job, path: string, changes: Changes): Promise<Results | { refusal: string }> {
    const { root } = this.#project;
    const key = ['baseline', changes.base, this.#commandKey(job, path)];
    const kept = this.#keptBaseline(job, path, key);
    if (kept) return kept;

    const revisions = await this.#ctx.use(REVISIONS);
    let copy: string;
    try {
      copy = await once(this, changes.base, async () => {
        const folder = join(realPathOf(this.#ctx.scratch('base')), basename(root));
        await revisions.export(root, changes.base, folder, changes.files);
        return folder;
      });
    } catch (error) {
      if (!isFailure(error, 'TOOL_FAILED')) throw error;
      return { refusal: error.message };
    }
    const unit = { ...revisions.unitInCopy(job.unit, root, copy), file: join(copy, path) };
    const headers = await this.#ctx.use(HEADERS);
    const includes = await headers.scan(job.compiler, unit);
    const tracked = changes.files.filter((file) => !file.untracked).map((file) => file.path);
    const intruder = revisions.intruderAmong(includes.files, root, copy, tracked);
    if (intruder) return { refusal: `it would read today's ${intruder}, by a path that cannot be redirected` };

    const inputs = await this.#inputsOf(unit, includes);
    const outside = inputs.filter((file) => !isInside(file, copy));
    if (!includes.failure && includes.missing.length === 0) {
      const digests = { digest: this.#digestOf(inputs, copy), outsideDigest: this.#digestOf(outside) };
      this.#store.save(key, { ...digests, outside: outside.map((file) => this.#portable(file)) });
    }
    return this.#examine(job, path, unit, copy, includes);
  }

  finish(): void {
    this.#store.trim();
  }
}
