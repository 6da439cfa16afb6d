import { addTo } from '../../../src/util/collections.ts';
import { ctestRegex } from './regex.ts';
import { isDisabled, listOf, type Suite, setOf, type Test } from './test.ts';

/** ctest's own ways to choose tests. */
export interface Selection {
  include?: string;
  exclude?: string;
  labels?: string[];
  excludeLabels?: string[];
  names?: string[];
  excludeNames?: string[];
  fixtureExcludeAny?: string;
  fixtureExcludeSetup?: string;
  fixtureExcludeCleanup?: string;
}

/** Gives the reason to leave a test out, or nothing. */
export type Filter = (test: { name: string; labels: () => string[] }) => string | undefined;

export interface Selected {
  /** In ctest's order, disabled ones too. */
  tests: Test[];
  /** Those that only a fixture brought in, each with that fixture. */
  addedBy: Map<Test, string>;
  /** Why a test that is not among them was left out. */
  reasonFor(test: Test): string | undefined;
}

export interface Fixture {
  setup: Test[];
  required: Test[];
  cleanup: Test[];
}

const PARTS = { setup: 'FIXTURES_SETUP', required: 'FIXTURES_REQUIRED', cleanup: 'FIXTURES_CLEANUP' } as const;
const fixtures = new WeakMap<Suite, Map<string, Fixture>>();

export function fixturesOf(suite: Suite): Map<string, Fixture> {
  const known = fixtures.get(suite);
  if (known) return known;
  const all = new Map<string, Fixture>();
  for (const [part, property] of Object.entries(PARTS)) {
    const members = new Map<string, Test[]>();
    for (const test of suite.tests)
      if (test.properties[property]) for (const name of setOf(test, property)) addTo(members, name, test);
    for (const [name, tests] of members)
      all.set(name, { setup: [], required: [], cleanup: [], ...all.get(name), [part]: tests });
  }
  fixtures.set(suite, all);
  return all;
}

const regexOf = (selection: Selection, key: 'include' | 'exclude' | (keyof Selection & `fixture${string}`)) => {
  const pattern = selection[key];
  return pattern ? ctestRegex(pattern, key) : undefined;
};

/** Given both -FA and -FS, ctest 3.25 to 4.4 joins them with the first one doubled, so that it rarely matches. */
function barredBy(selection: Selection, key: 'fixtureExcludeSetup' | 'fixtureExcludeCleanup'): RegExp | undefined {
  const [any, own] = [regexOf(selection, 'fixtureExcludeAny'), regexOf(selection, key)];
  const { fixtureExcludeAny } = selection;
  return any && own ? ctestRegex(`${fixtureExcludeAny}(${fixtureExcludeAny})|(${selection[key]})`) : (any ?? own);
}

export function filterOf(selection: Selection): Filter {
  const [include, exclude] = [regexOf(selection, 'include'), regexOf(selection, 'exclude')];
  const [wanted = [], unwanted = []] = (['labels', 'excludeLabels'] as const).map((key) =>
    (selection[key] ?? []).filter(Boolean).map((pattern) => ctestRegex(pattern, key)),
  );
  const names = selection.names && new Set(selection.names);
  const excludeNames = new Set(selection.excludeNames);
  const allMatch = (patterns: RegExp[], labels: string[]) =>
    patterns.every((pattern) => labels.some((label) => pattern.test(label)));
  return ({ name, labels }) => {
    if (names && !names.has(name)) return 'not in names';
    if (include && !include.test(name)) return 'does not match include';
    if (exclude?.test(name)) return 'matches exclude';
    if (excludeNames.has(name)) return 'in excludeNames';
    if (wanted.length > 0 && !allMatch(wanted, labels())) return 'lacks a label';
    if (unwanted.length > 0 && allMatch(unwanted, labels())) return 'matches excludeLabels';
    return undefined;
  };
}

/** What ctest would run. `alsoOut` gives further reasons to leave a test out, before fixtures are added. */
export function selectTests(
  suite: Suite,
  selection: Selection,
  alsoOut?: (test: Test) => string | undefined,
): Selected {
  const filter = filterOf(selection);
  const reasonFor = (test: Test) =>
    filter({ name: test.name, labels: () => listOf(test, 'LABELS') }) ?? alsoOut?.(test);
  const chosen = suite.tests.filter((test) => !reasonFor(test));

  const barred = {
    setup: barredBy(selection, 'fixtureExcludeSetup'),
    cleanup: barredBy(selection, 'fixtureExcludeCleanup'),
  };
  const addedBy = new Map<Test, string>();
  const names = new Set(chosen.map(({ name }) => name));
  // With -E and no -R, ctest drops a test as it reads it, so no fixture can bring that one back.
  const dropped = selection.include ? undefined : regexOf(selection, 'exclude');
  const done = new Set<string>();
  // The list grows as it is walked, since a fixture's tests may need fixtures of their own.
  for (const test of chosen) {
    for (const fixture of test.properties.FIXTURES_REQUIRED && !isDisabled(test) ? setOf(test, PARTS.required) : []) {
      if (done.has(fixture)) continue;
      done.add(fixture);
      for (const part of ['setup', 'cleanup'] as const)
        for (const added of barred[part]?.test(fixture) ? [] : (fixturesOf(suite).get(fixture)?.[part] ?? [])) {
          if (names.has(added.name) || dropped?.test(added.name)) continue;
          names.add(added.name);
          chosen.push(added);
          addedBy.set(added, fixture);
        }
    }
  }
  return { tests: chosen.sort((a, b) => a.number - b.number), addedBy, reasonFor };
}
