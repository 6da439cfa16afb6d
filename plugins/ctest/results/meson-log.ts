import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { isObject } from '../../../src/util/text.ts';
import { markFailed, suiteFailure } from './junit.ts';
import type { Located } from './run.ts';

const NO_FAILURE = new Set(['OK', 'SKIP', 'EXPECTEDFAIL', 'IGNORED']);

/** Where Meson writes its own log, if this is its JUnit file. */
export const mesonLogBeside = (path: string): string | undefined =>
  /testlog[^/\\]*\.junit\.xml$/.test(path) ? path.replace(/junit\.xml$/, 'json') : undefined;

function parsed(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Meson's JUnit shows a timeout, an unexpected pass and a TAP program's failing exit as passes. Its own log does not. */
export async function addMesonFailures(entries: Located[], log: string): Promise<void> {
  for await (const line of createInterface({ input: createReadStream(log) })) {
    const test = parsed(line);
    if (!isObject(test) || typeof test.name !== 'string' || NO_FAILURE.has(String(test.result))) continue;
    const [name, message] = [test.name, String(test.result)];
    const own = entries.filter(({ result }) => result.name.endsWith(`.${name}`));
    const parts = entries.filter(({ result }) => result.name.includes(`.${name}.`));
    if ([...own, ...parts].some(({ result }) => result.outcome === 'failed')) continue;
    if (own[0] && own.length === 1) markFailed(own[0].result, { message });
    else entries.push({ result: suiteFailure({ name }, message), isOfSuite: true, start: 0, end: 0 });
  }
}
