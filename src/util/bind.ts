type Bound<Functions> = {
  [Name in keyof Functions]: Functions[Name] extends (first: never, ...rest: infer Rest) => infer Value
    ? (...rest: Rest) => Value
    : never;
};

/** The same functions, each with its first argument filled in. */
export function bindFirst<First, Functions extends Record<string, (first: First, ...rest: never[]) => unknown>>(
  first: First,
  functions: Functions,
): Bound<Functions> {
  const entries = Object.entries(functions).map(([name, work]) => [name, work.bind(undefined, first)]);
  return Object.fromEntries(entries) as Bound<Functions>;
}
