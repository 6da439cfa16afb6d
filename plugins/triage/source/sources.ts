import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { mapUnits, PROGRAMS, type Program, type Unit } from 'ce-kit/toolchain';
import { isFile } from '../../../src/util/signature.ts';
import { codeOf, lineAt, ownFilesOf } from './code.ts';

export interface Location {
  file: string;
  line?: number;
}

export interface Source {
  file: string;
  /** A character for each byte, so that writing it back changes nothing. */
  text: string;
  code: string;
}

export function sourceAt(file: string): Source {
  const text = readFileSync(file, 'latin1');
  return { file, text, code: codeOf(text) };
}

/** Some of a program's files, and the headers of its own that they include. */
export async function ownSources(ctx: Context<unknown>, { compiler }: Program, units: Unit[]): Promise<Source[]> {
  const programs = await ctx.use(PROGRAMS);
  const headers = await Promise.all(
    units.map(async (unit) => {
      const { success, path } = await programs.compile(compiler, unit, 'preprocessed', { quiet: true });
      const listed = success && isFile(path) ? ownFilesOf(readFileSync(path, 'utf8')) : [];
      return listed.map((file) => resolve(unit.directory, file));
    }),
  );
  return [...new Set([...units.map(({ file }) => file), ...headers.flat()])].filter(isFile).map(sourceAt);
}

export function findIn(sources: Source[], pattern: RegExp): Location | undefined {
  for (const { file, code } of sources) {
    const offset = code.search(pattern);
    if (offset !== -1) return { file, line: lineAt(code, offset) };
  }
  return undefined;
}

/** The program with other text for one of its files. The copy still finds its neighbours and knows its own name. */
export function withText(ctx: Context<unknown>, program: Program, file: string, text: string): Program {
  const copy = join(ctx.scratch('edit'), basename(file));
  writeFileSync(copy, `#line 1 ${JSON.stringify(file)}\n`);
  writeFileSync(copy, text.replace(/^\xef\xbb\xbf/, ''), { encoding: 'latin1', flag: 'a' });
  return mapUnits(program, (unit) =>
    unit.file === file ? { ...unit, file: copy, flags: ['-iquote', dirname(file), ...unit.flags, '-w'] } : unit,
  );
}
