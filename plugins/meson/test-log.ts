import { constants } from 'node:os';
import { join } from 'node:path';
import { z } from 'ce-kit/plugin';
import type { TestRun } from 'ce-kit/toolchain';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { statOf } from '../../src/util/signature.ts';
import { entriesOf } from '../../src/util/store.ts';
import { logFolderOf } from './tests.ts';

const OUTPUT_BYTES = 1500;
const LONGEST_LOG = 256 * 1024 ** 2;

const entrySchema = z.object({
  name: z.string(),
  result: z.string(),
  duration: z.number().nullish(),
  returncode: z.number().nullish(),
  stdout: z.string().nullish(),
  stderr: z.string().nullish(),
});

function entryIn(line: string): z.output<typeof entrySchema> | undefined {
  try {
    return entrySchema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

/** The log puts a test's suites and project before its name. */
function plainName(logged: string, names: string[]): string {
  const endings = names.filter(
    (name) => logged === name || logged.endsWith(` / ${name}`) || logged.endsWith(`:${name}`),
  );
  return endings.toSorted((a, b) => b.length - a.length)[0] ?? logged;
}

/** Any verdict that is not known to be good is a failure. */
export function parseTestLog(text: string, names: string[]): TestRun['results'] {
  return text.split('\n').flatMap((line): TestRun['results'] => {
    const entry = entryIn(line);
    if (!entry) return [];
    const { result, returncode, stdout, stderr } = entry;
    const common = { name: plainName(entry.name, names), time: entry.duration ?? undefined };
    if (result === 'OK' || result === 'EXPECTEDFAIL') return [{ ...common, status: 'passed', outcome: 'passed' }];
    if (result === 'SKIP' || result === 'IGNORED') return [{ ...common, status: 'notrun', outcome: 'skipped' }];
    const signal = Object.entries(constants.signals).find(([, number]) => number === -(returncode ?? 0))?.[0];
    return [
      {
        ...{ ...common, status: 'failed', outcome: 'failed' },
        exitCode: result === 'TIMEOUT' ? 'Timeout' : signal,
        exitValue: returncode && returncode > 0 ? returncode : undefined,
        failReason: result === 'UNEXPECTEDPASS' ? 'it was expected to fail' : undefined,
        output: `${stdout ?? ''}${stderr ?? ''}`.slice(-OUTPUT_BYTES),
      },
    ];
  });
}

/** The JSON logs whose names start with `base`, the newest first. A test setup adds its name to the log's. */
export function logsOf(buildDir: string, base = ''): string[] {
  const folder = logFolderOf(buildDir);
  return entriesOf(folder)
    .filter((name) => name.startsWith(base) && name.endsWith('.json'))
    .map((name) => join(folder, name))
    .sort((a, b) => (statOf(b)?.mtimeMs ?? 0) - (statOf(a)?.mtimeMs ?? 0));
}

export const readTestLog = (path: string | undefined, names: string[]): TestRun['results'] =>
  parseTestLog((path && readLeftBehind(path, LONGEST_LOG)?.toString()) || '', names);
