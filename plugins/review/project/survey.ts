import type { Context } from 'ce-kit/plugin';
import { mapInParallel } from '../../../src/util/parallel.ts';
import { isInside } from '../../../src/util/paths.ts';
import type { Step } from '../analyzers/plan.ts';
import type { KeptFinding } from '../findings/finding.ts';
import type { Pass } from '../lines/reach.ts';
import type { Gap } from '../report.ts';
import type { Checkout } from './checkout.ts';
import { Examiner, type Results } from './examiner.ts';
import { groupAlike, type Job, type JobSettings, jobFor } from './job.ts';
import { commandsOf, type Source } from './sources.ts';

export const findingsIn = (results: Results): KeptFinding[] =>
  [...results.values()].flatMap(({ findings }) => findings);

/** Commands of one source that compile the same code, or why one cannot be used. */
export type Task = [Job, ...Job[]] | { refusal: string };

/** How the change under review bears on a source. */
interface Bearing {
  changed?: boolean;
  isCosmetic?: boolean;
}

/** One call's pass over a project's sources: it keeps count of what ran, and of what could not. */
export class Survey {
  readonly examiner: Examiner;
  readonly steps: Step[] = [];
  readonly files: string[] = [];
  readonly unparsed: Gap[] = [];
  readonly withoutCommand: (Gap & { checked: boolean })[] = [];
  /** Sources for which none of the analyzers was fit. */
  readonly unanalysed: string[] = [];
  readonly #passes: (Pass & { reads: Set<string> })[] = [];

  readonly ctx: Context<unknown>;
  readonly project: Checkout;
  readonly #settings: JobSettings;

  constructor(ctx: Context<unknown>, project: Checkout, settings: JobSettings) {
    this.ctx = ctx;
    this.project = project;
    this.#settings = settings;
    this.examiner = new Examiner(ctx, project);
  }

  async tasksFor(source: Source): Promise<Task[]> {
    const all = await Promise.all(commandsOf(source).map((one) => jobFor(this.ctx, this.project, one, this.#settings)));
    const jobs = all.flatMap((job) => ('refusal' in job ? [] : job));
    const refusals = new Set(all.flatMap((job) => ('refusal' in job ? job.refusal : [])));
    return [...(await groupAlike(this.ctx, jobs)), ...[...refusals].map((refusal) => ({ refusal }))];
  }

  /** The analyses that may have read a file, by its real path. Its own come first. */
  passesOver(file: string): Pass[] {
    const isOwn = ({ command }: Pass) => Number(command.unit.file === file);
    return this.#passes.filter(({ reads }) => reads.has(file)).sort((a, b) => isOwn(b) - isOwn(a));
  }

  /** An edit of comments adds no fault, so what could not be analysed leaves no gap. */
  #excuse(file: string, reason: string): void {
    this.ctx.noteLimitation(`${file} was not analysed in full, and only comments or layout changed for it: ${reason}`);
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
  async today(source: Source, task: Task, { changed = false, isCosmetic = false }: Bearing = {}): Promise<Results> {
    const { path: file, guessed } = source;
    if ('refusal' in task) {
      if (isCosmetic) this.#excuse(file, task.refusal);
      else this.unparsed.push({ file, reason: task.refusal });
      return new Map();
    }
    const [job] = task;
    this.ctx.noteInput(source.file);
    const results = await this.examiner.today(job, file);
    if (isCosmetic) {
      const failed = [...results].filter(([, { incomplete }]) => incomplete);
      for (const [analyzer] of failed) results.delete(analyzer);
      if (failed[0]) this.#excuse(file, failed[0][1].incomplete ?? '');
      if (results.size === 0) return results;
    }
    if (guessed && changed && this.project.database) this.#nameChangedGuess(file, results);
    else if (guessed && !this.#keepsGuess(file, results)) return results;
    await this.#record(file, task, results);
    return results;
  }

  async #record(file: string, jobs: [Job, ...Job[]], results: Results): Promise<void> {
    const [{ steps }] = jobs;
    const isCounted = this.files.includes(file);
    if (!isCounted) this.files.push(file);
    if (!isCounted) this.steps.push(...steps.filter(({ analyzer, ready }) => !ready || results.has(analyzer)));
    if (results.size === 0) this.unanalysed.push(file);
    for (const [analyzer, { incomplete: reason, limitations }] of results) {
      const isNamed = this.unparsed.some((gap) => gap.file === file && gap.analyzer === analyzer);
      if (reason && !isNamed) this.unparsed.push({ file, analyzer, reason });
      for (const text of limitations) this.ctx.noteLimitation(text);
    }
    const isWhole = (analyzer: string) => results.has(analyzer) && !results.get(analyzer)?.incomplete;
    const analyzers = steps.flatMap(({ analyzer, ready }) => (ready && isWhole(analyzer) ? ready : []));
    for (const command of jobs) {
      const { files } = await this.examiner.inputsToday(command);
      this.#passes.push({
        command,
        analyzers,
        reads: new Set(files.filter((path) => isInside(path, this.project.root))),
      });
    }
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
