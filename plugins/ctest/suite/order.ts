import { fixturesOf } from './select.ts';
import { listOf, type Suite, setOf, type Test } from './test.ts';

export interface Wait {
  test: Test;
  /** "DEPENDS", or the fixture that causes it. */
  through: string;
}

/** The tests that this one waits for, where they are in the same run. */
export function waitsOf(suite: Suite, test: Test): Wait[] {
  const members = (property: string, parts: ('setup' | 'required')[]) =>
    setOf(test, property).flatMap((name) =>
      parts
        .flatMap((part) => fixturesOf(suite).get(name)?.[part] ?? [])
        .map((other) => ({ test: other, through: `fixture ${name}` })),
    );
  return [
    ...listOf(test, 'DEPENDS')
      .flatMap((name) => suite.byName.get(name) ?? [])
      .map((other) => ({ test: other, through: 'DEPENDS' })),
    ...members('FIXTURES_REQUIRED', ['setup']),
    ...members('FIXTURES_CLEANUP', ['setup', 'required']),
  ].filter((wait) => wait.test !== test);
}

/** These tests in an order that ctest could run them in, one at a time. */
export function inRunOrder(suite: Suite, tests: Test[]): Test[] {
  const waiting = new Set(tests);
  const ordered: Test[] = [];
  const visit = (test: Test) => {
    if (!waiting.delete(test)) return;
    for (const wait of waitsOf(suite, test)) visit(wait.test);
    ordered.push(test);
  };
  for (const test of tests) visit(test);
  return ordered;
}
