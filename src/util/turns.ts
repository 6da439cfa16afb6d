import { realPathOf } from './paths.ts';

const lastInLine = new Map<string, Promise<unknown>>();

/** Work that writes in one build folder goes one piece at a time, within this process. */
export function inTurn<Value>(buildDir: string, work: () => Promise<Value>): Promise<Value> {
  const key = realPathOf(buildDir);
  const done = (lastInLine.get(key) ?? Promise.resolve()).then(work);
  lastInLine.set(
    key,
    done.catch(() => {}),
  );
  return done;
}
