import { type Context, didYouMean, toolFailure } from 'ce-kit/plugin';
import { PROJECT_FINDER, type TestSelection } from 'ce-kit/toolchain';
import { unlessEmpty } from '../../../src/util/collections.ts';
import type { Plan, Suite } from './suites.ts';

export interface Test {
  /** As `cargo test` prints it, after its suite's id where another suite has the same. */
  name: string;
  /** As its own suite knows it. */
  ownName: string;
  ignored: boolean;
  labels: string[];
  directory: string;
  suite: Suite;
}

export function testsOf({ suites }: Plan): Test[] {
  const homes = new Map<string, Set<Suite>>();
  for (const suite of suites)
    for (const { name } of suite.tests) homes.set(name, (homes.get(name) ?? new Set<Suite>()).add(suite));
  return suites.flatMap((suite) =>
    suite.tests.map(({ name, ignored = false }) => ({
      name: homes.get(name)?.size === 1 ? name : `${suite.id} ${name}`,
      ownName: name,
      ignored,
      labels: [suite.kind, suite.id],
      directory: suite.directory,
      suite,
    })),
  );
}

const answersTo = ({ ownName, suite }: Test, name: string): boolean =>
  name === ownName || name === `${suite.id} ${ownName}`;

/** A name that several suites have means each of those tests. */
export async function selectTests(
  ctx: Context<unknown>,
  plan: Plan,
  selection: TestSelection,
  failed?: string[],
): Promise<{ tests: Test[]; unknownNames?: string[] }> {
  const all = testsOf(plan);
  const inFull = (names?: string[]) =>
    names?.flatMap((name) => unlessEmpty(all.filter((test) => answersTo(test, name)).map((test) => test.name)) ?? name);
  const { tests, unknownNames } = (await ctx.use(PROJECT_FINDER)).selectTests(
    all,
    { ...selection, names: inFull(selection.names), excludeNames: inFull(selection.excludeNames) },
    failed,
  );
  const chosen = new Set(tests);
  return { tests: all.filter((test) => chosen.has(test)), unknownNames };
}

export function testNamed(plan: Plan, name: string): Test {
  const all = testsOf(plan);
  const [first, ...others] = all.filter((test) => answersTo(test, name));
  if (first && others.length === 0) return first;
  if (first) {
    const names = [first, ...others].map((test) => `"${test.name}"`).join(', ');
    throw toolFailure('INVALID_INPUT', `Several tests are named ${name}.`, `Give one of: ${names}.`);
  }
  const names = all.map((test) => test.name);
  const fix = `${didYouMean(name, names)}list_tests names those that run_tests has seen.`;
  throw toolFailure('NOT_FOUND', `There is no test "${name.slice(0, 200)}".`, fix);
}
