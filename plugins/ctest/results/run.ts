import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { PROJECT_FINDER } from 'ce-kit/toolchain';
import { fileMemo } from '../../../src/util/file-memo.ts';
import { text } from '../../../src/util/optional-fields.ts';
import { resolveTyped } from '../../../src/util/paths.ts';
import { isFile, statOf } from '../../../src/util/signature.ts';
import { utf16Order } from '../../../src/util/text.ts';
import { type Details, type Entry, ResultReader } from './reader.ts';

export type Located = Omit<Entry, 'details'>;

export interface RecordedRun {
  path: string;
  /** The file that `path` is a copy of. */
  original?: string;
  format: 'ctest' | 'junit';
  facts: Record<string, string>;
  entries: Located[];
  /** Why the file may hold only a part of the run. */
  damage?: string;
}

export const runArguments = { buildDir: text, testXml: text.describe('Or JUnit') };

async function* piecesOf(path: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
    decoder ??= new TextDecoder(utf16Order(bytes) ?? 'utf-8');
    yield decoder.decode(bytes, { stream: true });
  }
}

async function indexRun(path: string): Promise<RecordedRun> {
  const entries: Located[] = [];
  const reader = new ResultReader(false, ({ result, start, end }) => entries.push({ result, start, end }));
  for await (const piece of piecesOf(path)) if (!reader.write(piece)) break;
  const [malformed] = reader.errors;
  reader.write(null);
  const { format, facts, errors } = reader;
  if (!format)
    throw toolFailure(
      'INVALID_INPUT',
      `${path} is empty, cut off, or neither ctest's Test.xml nor JUnit XML.`,
      'Run the tests again, or name another file.',
    );
  const damage = malformed ? `is not well-formed XML (${malformed})` : errors.length > 0 && 'is cut off';
  return { path, format, facts, entries, damage: damage ? `${path} ${damage}, so results may be missing.` : undefined };
}

const memo = fileMemo<Promise<RecordedRun>>(2);

export const readRun = (path: string): Promise<RecordedRun> =>
  memo(path, (watch) => {
    watch(path);
    return indexRun(path);
  });

/** Parses just that test's part of the file. */
export async function detailsOf({ path }: RecordedRun, { start, end }: Located): Promise<Details | undefined> {
  let details: Details | undefined;
  const reader = new ResultReader(true, (entry) => {
    details = entry.details;
  });
  let at = 0;
  for await (const piece of piecesOf(path)) {
    if (at + piece.length > start) reader.write(piece.slice(Math.max(start - at, 0), end - at));
    at += piece.length;
    if (at >= end) break;
  }
  return details;
}

/** The dashboard that `ctest -T Test` last wrote in a build folder. */
export function dashboardOf(buildDir: string): { tag: string; track?: string; path: string } {
  const tagFile = join(buildDir, 'Testing', 'TAG');
  const [tag = '', track] = isFile(tagFile) ? readFileSync(tagFile, 'utf8').split(/\r?\n/) : [];
  return { tag, track, path: join(buildDir, 'Testing', tag, 'Test.xml') };
}

/** A run is over within this time of writing its results. */
const WIND_UP_MS = 1000;

export async function openRun(
  ctx: Context<unknown>,
  input: { buildDir?: string; testXml?: string },
): Promise<RecordedRun> {
  if (input.testXml) {
    const path = resolveTyped(ctx.host.cwd, input.testXml);
    if (isFile(path)) return readRun(path);
    throw toolFailure('NOT_FOUND', `There is no file ${path}.`, 'Correct testXml.');
  }
  const { sourceDir, buildDir = sourceDir } = await (await ctx.use(PROJECT_FINDER)).open(input);
  const { path, tag, track } = dashboardOf(buildDir);
  if (!isFile(path))
    throw toolFailure(
      'NOT_FOUND',
      `${buildDir} has no Test.xml.`,
      'Use run_tests, run "ctest -T Test" there, or give testXml.',
    );
  const lastRunAt = statOf(join(buildDir, 'Testing', 'Temporary', 'CTestCostData.txt'))?.mtimeMs ?? 0;
  if (lastRunAt > (statOf(path)?.mtimeMs ?? 0) + WIND_UP_MS)
    ctx.noteLimitation('ctest has run since, without writing a Test.xml: these results are from an earlier run.');
  const run = await readRun(path);
  return { ...run, facts: { ...run.facts, tag, ...(track && { track }) } };
}

/** The part of an answer that says a file was damaged. */
export const trustIn = ({ damage }: RecordedRun) =>
  damage ? { status: 'inconclusive' as const, limitations: [damage] } : {};
