import { didYouMean, messageOf, toolFailure } from 'ce-kit/plugin';
import type { TestSelection } from 'ce-kit/toolchain';
import { unlessEmpty } from '../../../src/util/collections.ts';
import { guardedRegex } from '../../../src/util/patterns.ts';
import type { Plan, Suite } from './suites.ts';

export interface Test {
  /** As `cargo test` prints it, after its suite's id where another suite has the same. */
  name: string;
  /** As its own suite knows it. */
  ownName: string;
  ignored: boolean;
  labels: string[];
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
      suite,
    })),
  );
}

const answersTo = ({ ownName, suite }: Test, name: string): boolean =>
  name === ownName || name === `${suite.id} ${ownName}`;

function regexOf(pattern: string): RegExp {
  try {
    return guardedRegex(pattern, '');
  } catch (error) {
    throw toolFailure('INVALID_INPUT', `Bad pattern: ${messageOf(error)}`, 'Give a regular expression.');
  }
}

/** Reads a selection, so that one that is wrong costs no build. */
export function selector(selection: TestSelection): (all: Test[]) => { tests: Test[]; unknownNames?: string[] } {
  const { names = [], excludeNames = [] } = selection;
  const [include, exclude] = [selection.include, selection.exclude].map((text) => (text ? regexOf(text) : undefined));
  const [labels = [], excludeLabels = []] = [selection.labels, selection.excludeLabels].map((all) => all?.map(regexOf));
  const hasAll = (test: Test, patterns: RegExp[]) =>
    patterns.every((pattern) => test.labels.some((label) => pattern.test(label)));
  const isChosen = (test: Test) =>
    (include?.test(test.name) ?? true) &&
    !exclude?.test(test.name) &&
    hasAll(test, labels) &&
    !(excludeLabels.length > 0 && hasAll(test, excludeLabels)) &&
    (names.length === 0 || names.some((name) => answersTo(test, name))) &&
    !excludeNames.some((name) => answersTo(test, name));
  return (all) => ({
    tests: all.filter(isChosen),
    unknownNames: unlessEmpty([...names, ...excludeNames].filter((name) => !all.some((test) => answersTo(test, name)))),
  });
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
