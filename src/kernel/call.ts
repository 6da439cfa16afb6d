import { rm } from 'node:fs/promises';
import { Draft } from '../evidence/draft.ts';
import type { Gap } from '../plugin/all-clear.ts';
import type { Progress } from '../plugin/context.ts';
import { type ToolFailure, toolFailure } from '../plugin/failure.ts';
import type { CallInfo } from '../plugin/manifest.ts';
import type { EvidenceRecord } from '../plugin/record.ts';
import type { Processes } from '../process/processes.ts';
import type { Signatures } from '../util/signature.ts';
import { asJson } from '../util/text.ts';

/** How long a tool has to hand in what it found, once it is told to stop. */
const WIND_DOWN_MS = 10_000;
const ENDED = toolFailure('CANCELLED', 'The call has already ended.', 'Await all work before answering.');

export interface CallOptions {
  origin: CallInfo['origin'];
  parent?: Call;
  byBuiltIn?: boolean;
  /** `isDetail` when it comes from a step's own tool. */
  onProgress?: (message: string, progress: Progress, isDetail: boolean) => void;
}

/** The life of one call: its draft record, deadline, cancellation and scratch space. */
export class Call {
  readonly draft: Draft;
  readonly options: CallOptions;
  /** Nested calls share their root's turn in the process queue. */
  readonly owner: string;
  readonly signal: AbortSignal;
  /** The plugin whose self-test this is, or is part of. */
  proving: string | undefined;
  deadline: number;
  partial: unknown;
  readonly gaps: Gap[] = [];
  /** For each survey in progress, what it has looked at so far. */
  readonly surveys = new Set<Signatures>();
  readonly #processes: Processes;
  readonly #controller = new AbortController();
  readonly #children = new Set<Call>();
  readonly #running = new Set<Promise<unknown>>();
  #message = '';
  #scratch: string | undefined;
  #folders = 0;
  #timer: NodeJS.Timeout | undefined;
  #silence: NodeJS.Timeout | undefined;
  #giveUp: ((reason: unknown) => void) | undefined;

  constructor(operation: string, cwd: string, processes: Processes, options: CallOptions) {
    const { parent } = options;
    this.draft = new Draft(operation, cwd);
    this.options = options;
    this.owner = parent?.owner ?? this.draft.evidenceId;
    this.proving = parent?.proving;
    this.deadline = parent?.deadline ?? Number.POSITIVE_INFINITY;
    this.signal = this.#controller.signal;
    this.#processes = processes;
    if (parent) parent.#children.add(this);
    if (parent?.signal.aborted) this.#stop(parent.signal.reason);
  }

  #stop(reason: unknown): void {
    this.#controller.abort(reason);
    for (const child of this.#children) child.#stop(reason);
  }

  cancel(): void {
    this.#stop(toolFailure('CANCELLED', 'The call was cancelled.', 'Make it again to start over.'));
  }

  /** Ends it with this error at once, since its tool is past handing anything in. */
  fail(reason: ToolFailure): void {
    this.#stop(reason);
    this.#giveUp?.(reason);
  }

  /** Fails it once it has gone so long with no process, no step and no progress. */
  limitSilenceTo(seconds: number, reason: ToolFailure): void {
    // A plugin may also start processes by itself, and whose they are is not known.
    const isBusy = () =>
      this.#running.size > 0 || this.#children.size > 0 || process.getActiveResourcesInfo().includes('ProcessWrap');
    const look = () => (isBusy() ? this.#silence?.refresh() : this.fail(reason));
    this.#silence = setTimeout(look, Math.min(seconds * 1000, 2 ** 31 - 1)).unref();
  }

  limitTo(seconds: number): void {
    this.deadline = Math.min(this.deadline, Date.now() + seconds * 1000);
    const timeUp = () =>
      this.#stop(toolFailure('TIMEOUT', `${this.draft.operation} did not finish in ${seconds} s.`, 'Raise timeoutS.'));
    this.#timer = setTimeout(timeUp, Math.min(seconds * 1000, 2 ** 31 - 1));
  }

  /** The work's own outcome, unless it ignores being told to stop. */
  unlessStuck<Value>(work: Promise<Value>): Promise<Value> {
    return new Promise((resolve, reject) => {
      this.#giveUp = reject;
      let timer: NodeJS.Timeout | undefined;
      const windDown = () => {
        timer = setTimeout(reject, WIND_DOWN_MS, this.signal.reason);
      };
      if (this.signal.aborted) windDown();
      this.signal.addEventListener('abort', windDown);
      work.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        this.signal.removeEventListener('abort', windDown);
      });
    });
  }

  /** Scratch space is removed only after every process that uses it has ended. */
  track<Value>(process: Promise<Value>): Promise<Value> {
    this.#running.add(process);
    return process.finally(() => {
      this.#running.delete(process);
      this.#silence?.refresh();
    });
  }

  progress(message: string, progress: Progress = {}, isDetail = false): void {
    this.#message = message;
    this.#silence?.refresh();
    this.partial = progress.partial ?? this.partial;
    this.options.onProgress?.(message, progress, isDetail);
    this.options.parent?.progress(message, { done: progress.done, total: progress.total }, true);
  }

  noteGap(gap: Gap): void {
    if (this.gaps.some(({ lacks }) => lacks === gap.lacks)) return;
    this.gaps.push(gap);
    this.draft.limitations.add(`No all-clear can rest on this: ${gap.lacks}.`);
    this.options.parent?.noteGap(gap);
  }

  snapshot(): EvidenceRecord {
    const summary = `${this.draft.operation} is still running${this.#message && ` (${this.#message})`}; follow it with wait_job.`;
    return {
      ...this.draft.toRecord({ status: 'running', summary, result: asJson(this.partial).value }),
      views: [],
      stored: false,
    };
  }

  scratch(label?: string): string {
    const name = this.draft.evidenceId.slice(-16);
    if (this.signal.reason === ENDED) throw ENDED;
    this.#scratch ??= this.#processes.workspace.makeFolder(name);
    if (label === undefined) return this.#scratch;
    return this.#processes.workspace.makeFolder(
      `${name}/${label.replace(/[^\w+-]/g, '_').slice(0, 40)}-${++this.#folders}`,
    );
  }

  end(): void {
    clearTimeout(this.#timer);
    clearTimeout(this.#silence);
    this.#silence = undefined;
    this.#stop(ENDED);
    const { parent } = this.options;
    if (parent) {
      parent.#children.delete(this);
      parent.#silence?.refresh();
    }
    void Promise.allSettled(this.#running).then(async () => {
      if (!parent) await this.#processes.release(this.owner);
      if (this.#scratch) await rm(this.#scratch, { recursive: true, force: true }).catch(() => {});
    });
  }
}
