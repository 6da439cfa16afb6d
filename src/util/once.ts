const results = new WeakMap<object, Map<string, Promise<unknown>>>();

/** Does a piece of work once for each owner and key. With a call's context as the owner, that is once per call. */
export function once<Value>(owner: object, key: string, work: () => Promise<Value>): Promise<Value> {
  const known = results.get(owner) ?? new Map<string, Promise<unknown>>();
  results.set(owner, known);
  if (!known.has(key)) known.set(key, work());
  return known.get(key) as Promise<Value>;
}
