import type { Context } from 'ce-kit/plugin';
import { mapInParallel } from '../../../src/util/parallel.ts';
import type { Step } from '../analyzers/plan.ts';
import type { KeptFinding } from '../findings/finding.ts';
import type { Gap } from '../report.ts';
import type { Checkout } from './checkout.ts';
import { Examiner, type Results } from './examiner.ts';
import { type Job, type JobSettings, jobFor } from './job.ts';
import type { Source } from './sources.ts';

export const findingsIn = (results: Results): KeptFinding[] =>
  [...results.values()].flatMap(({ findings }) => findings);

/** One call's pass over a project's sources: it keeps count of what ran, and of what could not. */
export class Survey {
  readonly examiner: Examiner;
  readonly steps: Step[] = [];
  readonly files: string[] = [];
  readonly unparsed: Gap[] = [];
  readonly withoutCommand: (Gap & { checked: boolean })[] = [];

  readonly ctx: Context<unknown>;
  readonly project: Checkout;
  readonly #settings: JobSettings;

  constructor(ctx: Context<unknown>, project: Checkout, settings: JobSettings) {
    this.ctx = ctx;
    this.project = project;
    this.#settings = settings;
    this.examiner = new Examiner(ctx, project);
  }

  jobFor(source: Source): Promise<Job | { refusal: string }> {
    return jobFor(this.ctx, this.project, source, this.#settings);
  }

  /**
   * A file that the database lacks may be another platform's, so failing to parse it is no gap unless the change touched it.
   * Takes such failures out of `results`, names the file, and says whether anything is left.
   */
  #keepsGuess(file: string, results: Results): boolean {
    const failed = this.project.database ? [...results].filter(([, { incomplete }]) => incomplete) : [];
    for (const [analyzer] of failed) results.delete(analyzer);
    const error = failed[0]?.[1].incomplete;
    const checked = results.size > 0 || !error;
    const exception = error ? `, but not by ${failed.map(([analyzer]) => analyzer).join(', ')}: ${error}` : '';
    const reason = checked
      ? `checked with guessed flags${exception}`
      : `not checked, since it does not parse with guessed flags: ${error}`;
    this.withoutCommand.push({ file, checked, reason });
    return checked;
  }

  /** A changed file keeps its failures, since the change itself may be what does not compile. */
  #nameChangedGuess(file: string, results: Results): void {
    const checked = results.size === 0 || [...results.values()].some(({ incomplete }) => !incomplete);
    const reason = checked ? 'checked with guessed flags' : 'it does not parse with guessed flags';
    this.withoutCommand.push({ file, checked, reason });
  }

  /** Analyses a source as it is now, and notes what was lacking. */
  async today(source: Source, job: Job | { refusal: string }, { changed = false } = {}): Promise<Results> {
    const { path: file, guessed } = source;
    if ('refusal' in job) {
      this.unparsed.push({ file, reason: job.refusal });
      return new Map();
    }
    this.ctx.noteInput(source.file);
    const results = await this.examiner.today(job, file);
    if (guessed && changed && this.project.database) this.#nameChangedGuess(file, results);
    else if (guessed && !this.#keepsGuess(file, results)) return results;
    const gaps = [...results].flatMap(([analyzer, { incomplete }]) =>
      incomplete ? { file, analyzer, reason: incomplete } : [],
    );
    this.files.push(file);
    this.steps.push(...job.steps.filter(({ analyzer, ready }) => !ready || results.has(analyzer)));
    this.unparsed.push(...gaps);
    for (const { limitations } of results.values()) for (const text of limitations) this.ctx.noteLimitation(text);
    return results;
  }

  /** Works through a list with progress. What is done is kept, so a call that ran out of time can be made again. */
  each<Item, Value>(items: Item[], work: (item: Item) => Promise<Value>): Promise<Value[]> {
    let done = 0;
    return mapInParallel(items, this.ctx.host.limits.jobs, async (item) => {
      const value = await work(item);
      const partial = { files: [...this.files], unparsed: this.unparsed };
      this.ctx.progress(`Analysed ${++done} of ${items.length}`, { done, total: items.length, partial });
      return value;
    });
  }
}
