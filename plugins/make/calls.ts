import { lstatSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import { groupOptions } from 'ce-kit/toolchain';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { canonicalPath } from '../../src/util/same-path.ts';
import { shellWords } from '../../src/util/shell-words.ts';
import { entriesOf, removeQuietly } from '../../src/util/store.ts';

export const SOURCE = /\.(c|cc|cpp|cxx|c\+\+|C|ii?|[sS]|sx)$/;
const LONGEST_RECORD = 64 * 1024 ** 2;

/** One run of a compiler, as a shim recorded it. */
export interface Call {
  directory: string;
  argv: string[];
  /** Absent for one that was cut short. */
  status?: number;
}

/** What a call made of one output. Paths are absolute. */
export interface Step {
  output: string;
  kind: 'object' | 'executable' | 'shared-library' | 'joined';
  directory: string;
  driver: string;
  /** Without files and the output. */
  options: string[];
  sources: string[];
  /** Objects and libraries that are named as files. */
  inputs: string[];
}

export function parseCalls(text: string): Call[] {
  const fields = text.split('\0').slice(0, -1);
  const calls: Call[] = [];
  for (let at = 0; /^[1-9]\d*$/.test(fields[at] ?? ''); ) {
    const end = at + 2 + Number(fields[at]);
    if (end > fields.length) break;
    const status = /^=(\d+)$/.exec(fields[end] ?? '')?.[1];
    const call = { directory: fields[at + 1] as string, argv: fields.slice(at + 2, end) };
    calls.push(status ? { ...call, status: Number(status) } : call);
    at = end + Number(status !== undefined);
  }
  return calls;
}

/** Empties the folder of records, and gives the calls in the order in which they ended. */
export function takeCalls(folder: string): (Call & { endedMs: number })[] {
  return entriesOf(folder)
    .flatMap((name) => {
      const path = join(folder, name);
      const stats = lstatSync(path);
      const calls = parseCalls(readLeftBehind(path, LONGEST_RECORD)?.toString() ?? '');
      removeQuietly(path);
      return calls.map((call) => ({ ...call, endedMs: stats.mtimeMs }));
    })
    .sort((a, b) => a.endedMs - b.endedMs);
}

function expanded(word: string, directory: string): string[] {
  const path = word.startsWith('@') && resolve(directory, word.slice(1));
  const text = path && readLeftBehind(path, LONGEST_RECORD)?.toString();
  return text ? shellWords(text, word) : [word];
}

/** Nothing for a call that makes neither an object nor a program, such as one that precompiles a header. */
export function stepsOf({ directory: typed, argv: [driver = '', ...words] }: Call): Step[] {
  const directory = canonicalPath(typed);
  const sources: string[] = [];
  const inputs: string[] = [];
  const options: string[] = [];
  let named: string | undefined;
  let language = 'none';
  for (const [word = '', value] of groupOptions(words.flatMap((one) => expanded(one, directory)))) {
    if (word.startsWith('-x')) language = value ?? word.slice(2);
    if (word.startsWith('-o')) named = resolve(directory, value ?? word.slice(2));
    else if (word.startsWith('-')) options.push(word, ...(value === undefined ? [] : [value]));
    else if (language.endsWith('-header') || /\.(h|hh|hpp)$/.test(word)) continue;
    else (SOURCE.test(word) || language !== 'none' ? sources : inputs).push(resolve(directory, word));
  }
  const common = { directory, driver, options: options.filter((word) => word !== '-c') };
  if (options.includes('-S') || sources.length + inputs.length === 0) return [];
  if (options.includes('-c'))
    return sources.map((source) => ({
      ...common,
      kind: 'object',
      output: named ?? join(directory, `${basename(source, extname(source))}.o`),
      sources: [source],
      inputs: [],
    }));
  const isShared = options.some((word) => /^-(shared|dynamiclib|bundle)$/.test(word));
  const kind = options.includes('-r') ? 'joined' : isShared ? 'shared-library' : 'executable';
  return [{ ...common, kind, output: named ?? join(directory, 'a.out'), sources, inputs }];
}
