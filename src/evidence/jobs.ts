import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Jobs } from '../plugin/context.ts';
import { toolFailure } from '../plugin/failure.ts';
import type { EvidenceRecord } from '../plugin/record.ts';
import { isAlive } from '../process/platform.ts';
import { loadState, removeQuietly, saveState } from '../util/store.ts';
import { randomHex } from './ids.ts';
import type { DiskLedger } from './ledger.ts';

const HEARTBEAT_MS = 1000;
/** Covers a reused process id, and a server on another machine. */
const SILENT_MS = 60_000;
const CANCEL_WAIT_S = 15;
const POLL_MS = 200;

export interface RunningCall {
  done: Promise<EvidenceRecord>;
  /** What it has so far, as a record with status `running`. */
  snapshot(): EvidenceRecord;
  cancel(): void;
}

interface JobFile {
  pid: number;
  host: string;
  seenAt: number;
  snapshot: EvidenceRecord;
}

/** Resolves with the call's record, or with nothing once the time is up. */
export async function recordWithin(
  call: RunningCall,
  seconds: number,
  signal?: AbortSignal,
): Promise<EvidenceRecord | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), seconds * 1000);
    signal?.addEventListener('abort', () => resolve(undefined), { once: true });
  });
  return Promise.race([call.done, timeUp]).finally(() => clearTimeout(timer));
}

/** Calls that outlived their request. Each has a file, so that another process can follow it or see that it died. */
export class JobBoard implements Jobs {
  readonly #ledger: DiskLedger;
  readonly #own = new Map<string, RunningCall>();

  constructor(ledger: DiskLedger) {
    this.#ledger = ledger;
  }

  #path(jobId: string, ending = 'json'): string {
    return join(this.#ledger.folder, 'jobs', `${jobId}.${ending}`);
  }

  adopt(call: RunningCall): EvidenceRecord {
    const jobId = `job_${randomHex()}`;
    const beat = () => {
      const file: JobFile = {
        pid: process.pid,
        host: hostname(),
        seenAt: Date.now(),
        snapshot: { ...call.snapshot(), input: {} },
      };
      saveState(this.#path(jobId), file);
      if (existsSync(this.#path(jobId, 'cancel'))) call.cancel();
    };
    beat();
    const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    this.#own.set(jobId, call);
    void call.done.then((record) => {
      clearInterval(heartbeat);
      removeQuietly(this.#path(jobId, 'cancel'));
      // A record that could not be stored exists only here.
      if (record.stored !== false && existsSync(this.#path(jobId))) this.#own.delete(jobId);
    });
    return { ...call.snapshot(), jobId };
  }

  async wait(jobId: string, seconds: number, signal?: AbortSignal): Promise<EvidenceRecord> {
    const own = this.#own.get(jobId);
    if (own) return (await recordWithin(own, seconds, signal)) ?? { ...own.snapshot(), jobId };
    for (const until = Date.now() + seconds * 1000; ; await sleep(POLL_MS)) {
      const record = this.#read(jobId);
      if (record.status !== 'running' || Date.now() >= until || signal?.aborted) return record;
    }
  }

  async cancel(jobId: string): Promise<EvidenceRecord> {
    const own = this.#own.get(jobId);
    if (own) own.cancel();
    else if (this.#read(jobId).status === 'running') saveState(this.#path(jobId, 'cancel'), true);
    return this.wait(jobId, CANCEL_WAIT_S);
  }

  #read(jobId: string): EvidenceRecord {
    const file = /^job_[0-9a-f]{16}$/.test(jobId) ? loadState<JobFile>(this.#path(jobId)) : undefined;
    if (!file)
      throw toolFailure(
        'NOT_FOUND',
        `There is no job "${jobId}".`,
        'Use the jobId of a reply whose status was "running".',
      );
    const { snapshot } = file;
    // Asked first: a server that is gone by now has already stored all it ever will.
    const lives = (file.host !== hostname() || isAlive(file.pid)) && Date.now() - file.seenAt < SILENT_MS;
    if (this.#ledger.has(snapshot.evidenceId)) return this.#ledger.get(snapshot.evidenceId);
    if (lives) return { ...snapshot, jobId };
    const message = `${snapshot.operation} was interrupted: its server stopped before it finished.`;
    return {
      ...snapshot,
      jobId,
      status: 'error',
      summary: message,
      error: { code: 'INTERRUPTED', message, fix: 'Make the call again.' },
    };
  }
}
