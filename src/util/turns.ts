import { existsSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { sep } from 'node:path';
import { canonicalPath } from './same-path.ts';
import { keyOf } from './signature.ts';

/** Node releases pad a shorter abstract name differently, and would then not see each other's locks. */
const ABSTRACT_NAME_LENGTH = 108;
const RETRY_MS = 20;

const lastInLine = new Map<string, Promise<unknown>>();

/** A lock is a listening local socket, since the system takes that away however its holder dies. */
function addressOf(folder: string): string {
  const name = `ce-kit-lock-${keyOf(folder)}`;
  if (sep === '\\') return `\\\\.\\pipe\\${name}`;
  return existsSync('/proc/net/unix') ? `\0${name}`.padEnd(ABSTRACT_NAME_LENGTH, '-') : `/tmp/${name}`;
}

/** Gives the function that lets go, or nothing while another holds it. */
function tryLock(address: string): Promise<(() => void) | undefined> {
  const waiters = new Set<Socket>();
  const server = createServer((waiter) => waiters.add(waiter.on('error', () => {}).unref()));
  const release = () => {
    server.close();
    for (const waiter of waiters) waiter.destroy();
  };
  return new Promise((resolve) => {
    // Where no socket can be made at all, turns are still kept within this process.
    server.on('error', ({ code }: NodeJS.ErrnoException) => resolve(code === 'EADDRINUSE' ? undefined : () => {}));
    server.listen(address, () => resolve(release)).unref();
  });
}

function untilReleased(address: string, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    connect({ path: address, signal })
      .on('error', ({ code }: NodeJS.ErrnoException) => {
        // A socket that is a file outlives a holder that was killed.
        if (code === 'ECONNREFUSED' && address.startsWith('/')) rmSync(address, { force: true });
      })
      .on('close', (failed) => setTimeout(resolve, failed ? RETRY_MS : 0))
      .resume();
  });
}

function untilDoneOrAborted(earlier: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      signal?.removeEventListener('abort', end);
      resolve();
    };
    signal?.addEventListener('abort', end);
    void earlier.then(end);
    if (signal?.aborted) end();
  });
}

async function locked<Value>(folder: string, work: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
  const address = addressOf(folder);
  for (;;) {
    signal?.throwIfAborted();
    const release = await tryLock(address);
    if (release) return Promise.resolve().then(work).finally(release);
    await untilReleased(address, signal);
  }
}

/** Work that writes in one folder goes one piece at a time, across all processes of this machine. It must not nest. */
export function inTurn<Value>(folder: string, work: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
  const key = canonicalPath(folder);
  const before = lastInLine.get(key) ?? Promise.resolve();
  const done = untilDoneOrAborted(before, signal).then(() => locked(key, work, signal));
  lastInLine.set(
    key,
    Promise.allSettled([before, done]).then(() => {}),
  );
  return done;
}
