import { readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { HEADERS, type Headers, type Program, type Unit } from 'ce-kit/toolchain';
import { fileMemo } from '../../../src/util/file-memo.ts';
import { pathFrom } from '../../../src/util/links.ts';
import { isFile } from '../../../src/util/signature.ts';

/** With these the compiler reads files that it does not report, reports elsewhere, or prints timings. */
const UNTRACKED_FLAG =
  /^(-M|--(write-)?(user-)?dependencies|-B|-Wa,|-Wp,(.*,)?-M|-Xassembler|-Xclang|--extern|-L|-f(auto-profile|profile|branch-prob|memory-profile|plugin|pass-plugin|time-|mem-report|randomize-layout|sanitize-.*list|xray-.*list|basic-block-sections=list|thinlto|warning-suppression)|--warning-suppression)/;
/** The clock, and files that the assembler or a pragma reads. */
const UNTRACKED_TEXT = /__(?:DATE|TIME|TIMESTAMP)__|\.incbin\b|\.include\s+\\?"|#\s{0,20}embed\b|\bGCC\s+dependency\b/;

const remembered = fileMemo<boolean>(20_000);

const hasUntrackedText = (path: string): boolean =>
  remembered(path, (watch) => {
    watch(path);
    return !isFile(path) || UNTRACKED_TEXT.test(readFileSync(path, 'latin1'));
  });

/** Where the compiler should list what it reads. Nothing for a file that includes none, since clang would warn. */
export function dependencyFileFor(ctx: Context<unknown>, { file, language }: Unit): string | undefined {
  return language === 'llvm-ir' || /\.(ii?|s)$/.test(file) ? undefined : join(ctx.scratch(), 'read.d');
}

function filesRead(headers: Headers, unit: Unit, dependencyFile: string | undefined): string[] | undefined {
  if (!dependencyFile) return [unit.file];
  const listed = isFile(dependencyFile) ? headers.parseMakeRule(readFileSync(dependencyFile, 'utf8')) : [];
  return listed.length > 0 ? [unit.file, ...listed.map((path) => pathFrom(unit.directory, path))] : undefined;
}

/** Every path whose change could change this build's output, or nothing when that cannot be known. */
export async function cachePaths(
  ctx: Context<unknown>,
  program: Program,
  dependencyFile: string | undefined,
  source: string | undefined,
): Promise<string[] | undefined> {
  const [unit] = program.units;
  const headers = await ctx.use(HEADERS);
  const read = filesRead(headers, unit, dependencyFile);
  if (!read || unit.flags.some((flag) => UNTRACKED_FLAG.test(flag))) return undefined;
  const files = [...new Set(read)].filter((path) => !path.startsWith(ctx.scratch() + sep));
  // A view given as the file lies in scratch space, and is read from there.
  const main = source ?? (files.includes(unit.file) ? '' : readFileSync(unit.file, 'latin1'));
  if (UNTRACKED_TEXT.test(`${unit.flags.join(' ')}\n${main}`) || files.some(hasUntrackedText)) return undefined;

  const always = [...files, ...program.dependsOn, ...((unit.compiler ?? program.compiler).parts ?? [])];
  if (!dependencyFile) return always;
  // A new file beside a module can make rustc's choice ambiguous.
  if (unit.language === 'rust') return [...always, ...new Set(files.map(dirname))];
  const watched = await headers.watchedPaths(program.compiler, unit, read);
  return watched && [...new Set([...always, ...watched])];
}
