import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFile, statOf } from '../../src/util/signature.ts';
import { entriesOf } from '../../src/util/store.ts';

const linesOf = (path: string) => readFileSync(path, 'utf8').split(/\r?\n/).filter(Boolean);
const timeOf = (path: string) => statOf(path)?.mtimeMs ?? 0;

/** The names of the tests that failed in ctest's last run here. Nothing if it left no trace of a run. */
export function lastFailures(buildDir: string): string[] | undefined {
  const folder = join(buildDir, 'Testing', 'Temporary');
  const [log] = entriesOf(folder)
    .filter((name) => /^LastTestsFailed.*\.log$/.test(name))
    .map((name) => join(folder, name))
    .filter(isFile)
    .sort((a, b) => timeOf(b) - timeOf(a));
  // The log outlives a run in which everything passed. The cost data ends with the failures of every run.
  const costs = join(folder, 'CTestCostData.txt');
  const lines = isFile(costs) && timeOf(costs) > timeOf(log ?? '') ? linesOf(costs) : [];
  if (lines.includes('---')) return lines.slice(lines.indexOf('---') + 1);
  return log ? linesOf(log).map((line) => line.replace(/^\d+:/, '')) : undefined;
}

/** GoogleTest prints parameters into test names, and the addresses among them change with each link. */
export const stableName = (name: string): string =>
  name.replace(/-byte object <[^<>]*>|\b0x[0-9a-f]{8,16}\b/g, (found) =>
    found.startsWith('-') ? '-byte object' : '0x',
  );
