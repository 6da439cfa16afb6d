import { readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Compiler, describeFailure, type Includes, type Unit, withoutOptions } from 'ce-kit/toolchain';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isFile, isUnchanged, keyOf, type Signatures, signaturesOf, statOf } from '../../../src/util/signature.ts';
import { loadState, removeQuietly, saveState } from '../../../src/util/store.ts';
import { compileUnit } from '../build/build.ts';
import { checkHiddenResponseFiles } from '../flags/hidden-response.ts';
import { searchFoldersOf } from './graph.ts';
import { parseMakeRule } from './make-rule.ts';

const FORMAT = 1;

/** Asks the compiler's preprocessor, and keeps nothing. Its output goes to scratch space. */
export async function scanIncludes(ctx: Context<unknown>, compiler: Compiler, unit: Unit): Promise<Includes> {
  checkHiddenResponseFiles(ctx.host, unit);
  const folder = ctx.scratch('includes');
  const flags = [...withoutOptions(unit.flags, /^-(M|Werror)/), '-w', '-M', '-MG'];
  const build = await compileUnit(ctx, compiler, { ...unit, flags }, 'preprocessed', { folder, quiet: true });
  const names = build.success && isFile(build.path) ? parseMakeRule(readFileSync(build.path, 'utf8')) : [];
  removeQuietly(folder);
  if (names.length === 0) return { files: [], missing: [], failure: describeFailure(build) };
  const pathOf = (name: string) => resolve(unit.directory, name);
  const missing = names.filter((name) => !isFile(pathOf(name)));
  const files = names.filter((name) => !missing.includes(name)).map((name) => realPathOf(pathOf(name)));
  return { files: [...new Set(files)], missing };
}

/** The folders where a new file could take the place of one of these. */
function shadowingFolders(unit: Unit, files: string[]): string[] {
  const searched = searchFoldersOf(unit).map(realPathOf);
  const holding = [...new Set(files.map((file) => dirname(file)))];
  const subfolders = new Set(
    holding.flatMap((folder) => searched.filter((top) => isInside(folder, top)).map((top) => relative(top, folder))),
  );
  return [...holding, ...searched.flatMap((top) => ['', ...subfolders].map((subfolder) => join(top, subfolder)))];
}

/** The files that a compilation reads. The answer is kept until one of them, or a folder that is searched, changes. */
export async function includesOf(ctx: Context<unknown>, compiler: Compiler, unit: Unit): Promise<Includes> {
  const driver = (unit.compiler ?? compiler).drivers[unit.language];
  const key = keyOf([
    FORMAT,
    driver?.binary.identity,
    driver?.args,
    unit.file,
    unit.language,
    unit.flags,
    unit.directory,
  ]);
  const path = join(ctx.stateDir(), 'includes', `${key}.json`);
  const kept = loadState<{ files: string[]; signatures: Signatures }>(path);
  if (kept?.signatures && isUnchanged(kept.signatures)) return { files: kept.files, missing: [] };

  const started = Date.now();
  const includes = await scanIncludes(ctx, compiler, unit);
  const { files, missing, failure } = includes;
  const editedMeanwhile = files.some((file) => (statOf(file)?.ctimeMs ?? started) >= started);
  if (!failure && missing.length === 0 && !editedMeanwhile)
    saveState(path, { files, signatures: signaturesOf([...files, ...shadowingFolders(unit, files)]) });
  return includes;
}
