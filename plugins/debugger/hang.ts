import { addTo, unlessEmpty } from '../../src/util/collections.ts';
import { type Explanation, placeOf } from './result.ts';
import type { RawThread } from './session.ts';
import { foldFrames, isOwn, locationOf, type Namer } from './stack.ts';

const THREADS_SHOWN = 8;

/** The threads that wait for each other in a ring, or else one whose lock was left held by a thread that has ended. */
function deadlocked(threads: RawThread[]): RawThread[] {
  const holderOf = (thread: RawThread) => threads.find(({ id }) => id === thread.waits?.holder);
  for (const start of threads) {
    const ring = [start];
    for (let next = holderOf(start); next && ring.length <= threads.length; next = holderOf(next)) {
      if (next === start) return ring;
      ring.push(next);
    }
  }
  return [];
}

/** Threads are numbered from 1 in the order that they were made, and two locks of one name are told apart. */
function describeWaits(threads: RawThread[], show: Namer) {
  const numberOf = (id: number | null | undefined) => threads.findIndex((thread) => thread.id === id) + 1 || undefined;
  const waiters = new Map<string, RawThread[]>();
  for (const thread of threads) if (thread.waits?.lock) addTo(waiters, thread.waits.lock, thread);
  const names = new Map(
    [...waiters].map(([lock, waiting]) => [lock, waiting.map(({ waits }) => waits?.name).find(Boolean)]),
  );
  const nameOf = (lock: string, heldAs?: string | null) => {
    const name = names.get(lock);
    if (!name) return `the lock at ${lock}`;
    if (heldAs && heldAs !== name) return `${heldAs} (${lock})`;
    return [...names.values()].filter((other) => other === name).length > 1 ? `${name} (${lock})` : name;
  };
  const locks = [...waiters].map(([lock, waiting]) => ({
    lock: nameOf(lock),
    heldBy: numberOf(waiting[0]?.waits?.holder),
    waiters: waiting.flatMap(({ id }) => numberOf(id) ?? []),
  }));
  const describe = ({ id, frames, waits }: RawThread) => ({
    thread: numberOf(id) as number,
    location: locationOf(frames, show),
    waitsFor: waits ? (waits.lock ? nameOf(waits.lock) : `the end of thread ${numberOf(waits.holder)}`) : undefined,
    holds: unlessEmpty(
      [...waiters].flatMap(([lock, [first]]) => (first?.waits?.holder === id ? nameOf(lock, first.waits.heldAs) : [])),
    ),
  });
  return { locks, describe };
}

/** The innermost function that a thread never left between the samples is the one that holds the loop. */
function loopFrames(thread: RawThread, samples: RawThread[][]) {
  const stacks = samples.map(
    (threads) =>
      threads
        .find(({ id }) => id === thread.id)
        ?.frames.filter(isOwn)
        .reverse() ?? [],
  );
  const own = thread.frames.filter(isOwn).reverse();
  const moved = own.findIndex((frame, depth) => stacks.some((stack) => stack[depth]?.function !== frame.function));
  return moved > 0 ? own.slice(0, moved).reverse() : thread.frames;
}

/** From samples of every thread of a program that has not ended. A core gives one, with no thread known to run. */
export function explainHang(samples: RawThread[][], show: Namer): Explanation {
  const threads = samples.at(-1) ?? [];
  const { locks, describe } = describeWaits(threads, show);
  const isOrphaned = ({ id, waits }: RawThread) =>
    waits?.lock &&
    waits.holder &&
    samples.every((all) => all.some((same) => same.id === id && same.waits?.holder === waits.holder)) &&
    threads.length < 64 &&
    !threads.some((other) => other.id === waits.holder);
  const ring = deadlocked(threads);
  const stuck = ring.length > 0 ? ring : threads.filter(isOrphaned);
  const runs = ({ id }: RawThread) =>
    samples.filter((all) => all.some((same) => same.id === id && same.running)).length;
  const busy = threads.find((thread) => runs(thread) * 2 > samples.length);
  // A thread that waits for another is not the one that holds things up.
  const sleeper = threads.find(({ waits, frames }) => !waits && frames.some(isOwn)) ?? threads[0];
  const chief = stuck.find(({ waits }) => waits?.lock) ?? stuck[0] ?? busy ?? sleeper;
  const frames = foldFrames(chief?.frames ?? [], show);
  const others = threads.filter((thread) => !stuck.includes(thread));
  const shared = {
    frames,
    threads:
      threads.length > 1 || stuck.length > 0 ? [...stuck, ...others].slice(0, THREADS_SHOWN).map(describe) : undefined,
    locks: unlessEmpty(locks.slice(0, THREADS_SHOWN)),
  };
  const location = chief && locationOf(chief === busy ? loopFrames(chief, samples) : chief.frames, show);
  if (stuck.length > 0) {
    const told = stuck
      .slice(0, THREADS_SHOWN)
      .map(describe)
      .map(({ thread, holds, waitsFor, location }) =>
        [
          `thread ${thread}`,
          holds && `holds ${holds.join(' and ')} and`,
          `waits for ${waitsFor}`,
          location && `at ${placeOf(location)}`,
        ]
          .filter(Boolean)
          .join(' '),
      );
    const message = told.join('; ') + (ring.length > 0 ? '' : ', which a thread that has ended left locked');
    return { kind: 'deadlock', location, message, ...shared };
  }
  if (busy) return { kind: 'busy-loop', location, message: 'it was still computing', ...shared };
  const call = frames[0]?.libraryFrames ? frames[0].function : undefined;
  return { kind: 'blocked', location, message: call ? `it waits in ${call}` : 'it waits', ...shared };
}
