import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type BuildNode, DATABASE_NAME } from 'ce-kit/toolchain';
import { fileMemo, type Watch } from '../../src/util/file-memo.ts';
import { isFile, type Signatures, signatureOf } from '../../src/util/signature.ts';
import { loadState, writeAtomically } from '../../src/util/store.ts';
import type { Wishes } from './plan.ts';
import { nodesAtSources } from './publish.ts';
import type { Workshop } from './workshop.ts';

export const RECORD_NAME = 'ce-kit-make.json';
const VERSION = 1;

/** A program that the test command starts, with the words and the folder that it gives it. */
export interface TestStart {
  target: string;
  args: string[];
  /** From the project's top folder. */
  directory: string;
}

/** What the last run of the tests showed. */
export interface KnownTests {
  /** Where Automake's harness names them one by one. */
  names: string[];
  failed: string[];
  starts: TestStart[];
}

/** All that a query needs, so that it runs nothing. */
export interface BuildRecord {
  version: number;
  sourceDir: string;
  wishes: Wishes;
  nodes: BuildNode[];
  /** The files that say how it is built, as they were then. */
  inputs: Signatures;
  failed: boolean;
  tests?: KnownTests;
}

const memo = fileMemo<BuildRecord | undefined>(8);

export function readRecord(folder: string, outerWatch?: Watch): BuildRecord | undefined {
  const path = join(folder, RECORD_NAME);
  const load = (watch: Watch) => {
    watch(path);
    const record = loadState<BuildRecord>(path);
    return record?.version === VERSION && Array.isArray(record.nodes) ? record : undefined;
  };
  return memo(path, load, outerWatch);
}

/** An unchanged file keeps its time, so that what was worked out from it stays cached. */
function writeIfChanged(path: string, value: unknown): void {
  const text = JSON.stringify(value);
  if (!isFile(path) || readFileSync(path, 'utf8') !== text) writeAtomically(path, text);
}

export function writeRecord(workshop: Workshop, facts: Pick<BuildRecord, 'wishes' | 'failed' | 'tests'>): void {
  const { folder, root, sourceDir } = workshop.site;
  const nodes = nodesAtSources(workshop);
  const descriptions = Object.entries(workshop.state.manifest).filter(
    ([name, { kind }]) => kind === 'source' && workshop.describesBuild(name),
  );
  const inputs = Object.fromEntries(descriptions.map(([name, { signature }]) => [join(root, name), signature]));
  const entries = nodes.flatMap((node) =>
    node.type === 'object'
      ? { directory: node.command.directory, file: node.command.file, arguments: node.command.argv }
      : [],
  );
  writeIfChanged(join(folder, DATABASE_NAME), entries);
  const tests = facts.tests ?? readRecord(folder)?.tests;
  writeIfChanged(join(folder, RECORD_NAME), {
    version: VERSION,
    sourceDir,
    nodes,
    inputs,
    ...facts,
    tests,
  } satisfies BuildRecord);
}

export function stalenessOf({ inputs, failed, sourceDir }: BuildRecord, watch?: Watch): string | undefined {
  const changed = Object.keys(inputs).filter((path) => {
    watch?.(path);
    return signatureOf(path) !== inputs[path];
  });
  const names = changed.slice(0, 3).map((path) => relative(sourceDir, path));
  if (changed.length > 0)
    return `The recorded commands may be stale, as ${names.join(', ')} changed since. build_project records them again.`;
  return failed
    ? 'The last build failed, so some commands may be missing. build_project records them again.'
    : undefined;
}
