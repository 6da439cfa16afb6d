import { isOn, splitList } from './values.ts';

export interface Test {
  name: string;
  /** As ctest numbers it, from 1. */
  number: number;
  command: string[];
  /** The build folder that declares it. */
  directory: string;
  properties: Record<string, string>;
}

export interface Suite {
  buildDir: string;
  /** What ctest is given as -C. */
  configuration?: string;
  tests: Test[];
  /** Several tests may share a name. */
  byName: Map<string, Test[]>;
  /** What ctest would evaluate and this did not: the list may then be incomplete. */
  warnings: string[];
  /** ctest would run a test program, and write a file, just to list the tests. */
  awaitsDiscovery?: boolean;
}

const LISTS =
  /^(LABELS|DEPENDS|RESOURCE_LOCK|REQUIRED_FILES|ENVIRONMENT(_MODIFICATION)?|FIXTURES_(SETUP|CLEANUP|REQUIRED)|(PASS|FAIL|SKIP)_REGULAR_EXPRESSION|ATTACHED_FILES(_ON_FAIL)?)$/;

/** Setting a list again adds to it. */
export function setProperty({ properties }: Test, name: string, value: string): void {
  const old = properties[name];
  properties[name] = old && LISTS.test(name) ? `${old};${value}` : value;
}

export const listOf = (test: Test, property: string): string[] => splitList(test.properties[property]);
export const setOf = (test: Test, property: string): string[] => [...new Set(listOf(test, property))].sort();
export const labelsOf = (test: Test): string[] => setOf(test, 'LABELS');
export const isDisabled = (test: Test): boolean => isOn(test.properties.DISABLED);
export const workingDirectoryOf = (test: Test): string => test.properties.WORKING_DIRECTORY || test.directory;

/** Until a program is built, test discovery leaves one placeholder in place of its tests. This gives its target. */
export const unbuiltTargetOf = ({ name, command }: Test): string | undefined =>
  command[0] === name ? /^(.+)_NOT_BUILT(-\w+)?$/.exec(name)?.[1] : undefined;

/** GoogleTest's own name for a test. Unlike ctest's, it holds no parameter bytes that change with each link. */
export const gtestFilterOf = ({ command }: Test): string | undefined =>
  command.find((word) => word.startsWith('--gtest_filter='))?.slice('--gtest_filter='.length);
