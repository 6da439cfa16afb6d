import { delimiter } from 'node:path';
import type { ExecResult } from 'ce-kit/plugin';
import { ctestRegex } from './regex.ts';
import { listOf, type Test } from './test.ts';
import { isOn } from './values.ts';

type Ending = Pick<ExecResult, 'exitCode' | 'stdout' | 'stderr'>;

/** ctest's verdict on one run. WILL_FAIL does not excuse a crash or a timeout. */
export function verdictOf(test: Test, { exitCode, stdout, stderr }: Ending): 'passed' | 'failed' | 'skipped' {
  if (exitCode === null) return 'failed';
  const says = (property: string) =>
    listOf(test, property).some((pattern) => ctestRegex(pattern).test(stdout + stderr));
  if (String(exitCode) === test.properties.SKIP_RETURN_CODE || says('SKIP_REGULAR_EXPRESSION')) return 'skipped';
  const succeeded = test.properties.PASS_REGULAR_EXPRESSION ? says('PASS_REGULAR_EXPRESSION') : exitCode === 0;
  return (succeeded && !says('FAIL_REGULAR_EXPRESSION')) !== isOn(test.properties.WILL_FAIL) ? 'passed' : 'failed';
}

const SEPARATORS: Record<string, string> = { string: '', path_list: delimiter, cmake_list: ';' };
/** A confined program inherits nothing, so a test that adds to its PATH adds to this. */
const INHERITED: Record<string, string> = { PATH: ['/usr/local/bin', '/usr/bin', '/bin'].join(delimiter) };

/** The variables that ENVIRONMENT and ENVIRONMENT_MODIFICATION give a test. */
export function environmentOf(test: Test): Record<string, string> {
  const pairs = (property: string) =>
    listOf(test, property).flatMap((item) => {
      const at = item.indexOf('=');
      return at > 0 ? [[item.slice(0, at), item.slice(at + 1)] as const] : [];
    });
  const base = new Map(pairs('ENVIRONMENT'));
  const env = new Map(base);
  for (const [name, change] of pairs('ENVIRONMENT_MODIFICATION')) {
    const [, operation = '', value = ''] = /^(\w+):(.*)$/s.exec(change) ?? [];
    const [, kind = '', end] = /^(\w+)_(append|prepend)$/.exec(operation) ?? [];
    const parts = [env.get(name) ?? INHERITED[name], value].filter(Boolean);
    const changed = end
      ? (end === 'append' ? parts : parts.reverse()).join(SEPARATORS[kind])
      : { set: value, reset: base.get(name) }[operation];
    if (changed === undefined) env.delete(name);
    else env.set(name, changed);
  }
  return Object.fromEntries(env);
}

export const timeoutOf = (test: Test): number | undefined => Number(test.properties.TIMEOUT) || undefined;
