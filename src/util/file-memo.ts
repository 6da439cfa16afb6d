import { isUnchanged, type Signatures, signatureOf } from './signature.ts';

/** Call it with a path before reading that path, so that a write during the read is noticed next time. */
export type Watch = (path: string) => void;

/** Keeps the `capacity` values used last, each for as long as the files it was read from are unchanged. */
export function fileMemo<Value>(
  capacity: number,
): (key: string, load: (watch: Watch) => Value, watch?: Watch) => Value {
  const known = new Map<string, { value: Value; signatures: Signatures }>();
  return (key, load, outerWatch) => {
    let entry = known.get(key);
    known.delete(key);
    if (!entry || !isUnchanged(entry.signatures)) {
      const signatures: Signatures = {};
      const value = load((path) => {
        signatures[path] ??= signatureOf(path);
        outerWatch?.(path);
      });
      entry = { value, signatures };
      if (value instanceof Promise) value.catch(() => known.delete(key));
    } else if (outerWatch) for (const path in entry.signatures) outerWatch(path);
    known.set(key, entry);
    for (const oldest of known.keys()) if (known.size > capacity) known.delete(oldest);
    return entry.value;
  };
}

/** A piece of a string keeps the whole alive. What is kept from a large file must be a copy. */
export const detached = (text: string): string => Buffer.from(text).toString();
