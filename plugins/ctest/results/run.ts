import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { PROJECT_FINDER } from 'ce-kit/toolchain';
import { fileMemo } from '../../../src/util/file-memo.ts';
import { text } from '../../../src/util/optional-fields.ts';
import { resolveTyped } from '../../../src/util/paths.ts';
import { isFile, statOf } from '../../../src/util/signature.ts';
import { utf16Order } from '../../../src/util/text.ts';
import { addMesonFailures, mesonLogBeside } from './meson-log.ts';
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
  /** ctest has run since, without writing such a file. */
  isSuperseded?: boolean;
}

export const runArguments = {
  buildDir: text.describe('The build folder whose last run to read'),
  testXml: text.describe("Or a file: ctest's Test.xml, or JUnit XML from any test framework"),
};

/** By its first bytes, or else as its XML declaration says. */
function decoderFor(start: Buffer, path: string): InstanceType<typeof TextDecoder> {
  const declared = /^<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)/.exec(start.toString('latin1', 0, 200))?.[1];
  // A declaration that can be read a byte at a time is not in UTF-16, whatever it says.
  const label = utf16Order(start) ?? (declared && !/^(utf|ucs)-?(16|2)/i.test(declared) ? declared : 'utf-8');
  try {
    return new TextDecoder(label);
  } catch {
    throw toolFailure('INVALID_INPUT', `${path} declares the unknown encoding ${label}.`, 'Save it as UTF-8.');
  }
}

async function* piecesOf(path: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
    decoder ??= decoderFor(bytes, path);
    yield decoder.decode(bytes, { stream: true });
  }
}

async function indexRun(path: string): Promise<RecordedRun> {
  const entries: Located[] = [];
  const reader = new ResultReader(false, ({ details, ...located }) => entries.push(located));
  for await (const piece of piecesOf(path)) if (!reader.write(piece)) break;
  const [malformed] = reader.errors;
  reader.write(null);
  const { format, facts, errors, hidesSkips } = reader;
  if (!format)
    throw toolFailure(
      'INVALID_INPUT',
      `${path} is empty, cut off, or neither ctest's Test.xml nor JUnit XML.`,
      'Run the tests again, or name another file.',
    );
  const log = mesonLogBeside(path);
  if (log && isFile(log)) await addMesonFailures(entries, log);
  const damage = malformed ? `is not well-formed XML (${malformed})` : errors.length > 0 && 'is cut off';
  const doubt = hidesSkips ? `${path} counts skipped tests without saying which` : undefined;
  return { path, format, facts, entries, damage: damage ? `${path} ${damage}, so results may be missing` : doubt };
}

const memo = fileMemo<Promise<RecordedRun>>(2);

export const readRun = (path: string): Promise<RecordedRun> =>
  memo(path, (watch) => {
    watch(path);
    watch(mesonLogBeside(path) ?? path);
    return indexRun(path);
  });

/** Parses just that test's part of the file. */
export async function detailsOf({ path }: RecordedRun, { start, end }: Located): Promise<Details> {
  let details: Details = { measurements: [], attachments: [], output: '' };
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
    const log = mesonLogBeside(path);
    if (log && !isFile(log))
      ctx.noteLimitation(`Meson's JUnit shows a timeout as a pass, and ${log} is not there to tell.`);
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
  const isSuperseded = lastRunAt > (statOf(path)?.mtimeMs ?? 0) + WIND_UP_MS;
  if (isSuperseded)
    ctx.noteLimitation('ctest has run since, without writing a Test.xml: these results are from an earlier run.');
  const run = await readRun(path);
  return { ...run, isSuperseded, facts: { ...run.facts, tag, ...(track && { track }) } };
}
