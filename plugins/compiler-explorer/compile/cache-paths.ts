import { readFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { groupOptions, HEADERS, type Headers, includeOf, type Program, type Unit } from 'ce-kit/toolchain';
import { isFolder, signatureOf } from '../../../src/util/signature.ts';
import { entriesOf } from '../../../src/util/store.ts';
import { parseSearchPath, probedHeaders } from './dependencies.ts';

/** With these the compiler reads files that it does not report, reports elsewhere, or prints timings. */
const UNTRACKED_FLAG =
  /^(-M|-B|-F|--?specs|-iprefix|-iwith|-iframework|-I[=-]|-include-pch|-Wa,|-Xassembler|-Xclang|--extern|-L|-f(auto-profile|profile|branch-prob|memory-profile|(cxx-)?module|prebuilt|plugin|pass-plugin|time-|mem-report|randomize-layout|sanitize-.*list|xray-.*list|basic-block-sections=list|thinlto))/;
const MOVES_SYSTEM_HEADERS = /^(--?target|--sysroot|-isysroot|-m(32|64|x32|abi|arch|cpu|float)|-stdlib|-nostd|--gcc)/;
const MAX_REMEMBERED = 20_000;

// Kept for this process only, since variables such as CPATH differ between processes.
const searchPaths = new Map<string, string[] | undefined>();
const scans = new Map<string, { signature: string; probes: string[] | undefined }>();

/** The compiler's own header folders. It is asked once for each process. */
async function systemFolders(ctx: Context<unknown>, { compiler, units: [unit] }: Program) {
  const driver = (unit.compiler ?? compiler).drivers[unit.language];
  if (!driver) return undefined;
  const flags = groupOptions(unit.flags).filter(([name = '']) => MOVES_SYSTEM_HEADERS.test(name));
  const args = [...driver.args, ...flags.flat(), '-E', '-v', '-x', unit.language, '-'];
  const key = JSON.stringify([driver.binary.path, driver.binary.identity, args]);
  if (!searchPaths.has(key)) {
    const options = { stdin: '', cwd: unit.directory, env: { LC_ALL: 'C' }, quiet: true };
    searchPaths.set(key, parseSearchPath((await ctx.exec(driver.binary, args, options)).stderr));
  }
  return searchPaths.get(key)?.map((folder) => resolve(unit.directory, folder));
}

function scan(path: string): string[] | undefined {
  const signature = signatureOf(path);
  if (signature === 'absent') return undefined;
  if (scans.get(path)?.signature !== signature) {
    if (scans.size > MAX_REMEMBERED) scans.clear();
    scans.set(path, { signature, probes: probedHeaders(readFileSync(path, 'latin1')) });
  }
  return scans.get(path)?.probes;
}

function ownFolders({ flags, directory }: Unit): string[] {
  return groupOptions(flags).flatMap((option) => {
    const include = includeOf(option);
    if (!include) return [];
    const path = resolve(directory, include.path);
    // A forced header is looked for first where the compiler runs.
    return include.role === 'forced' ? [directory, dirname(path)] : [path];
  });
}

/**
 * Where a new header could take the place of one that was read, or answer a probe. A header `sys/x.h` could appear
 * in the `sys` of any searched folder; where there is no `sys`, making it changes the folder above.
 */
function shadowFolders(roots: string[], files: string[], probes: string[]): Set<string> {
  const parents = [...new Set(files.map(dirname))];
  const below = roots.flatMap((root) =>
    parents.filter((parent) => parent.startsWith(root + sep)).map((parent) => parent.slice(root.length + 1)),
  );
  const subfolders = [...new Set([...below, ...probes.map(dirname)])].map((path) => path.split(/[\\/]/));
  const folders = new Set([...roots, ...parents]);
  for (const root of [...folders]) {
    const entries = subfolders.length > 0 ? new Set(['..', ...entriesOf(root)]) : undefined;
    for (const parts of subfolders.filter(([first = '']) => entries?.has(first))) {
      let folder = root;
      for (const part of parts) {
        folder = join(folder, part);
        folders.add(folder);
        if (!isFolder(folder)) break;
      }
    }
  }
  return folders;
}

/** Where the compiler should list what it reads. Nothing for a file that includes none, since clang would warn. */
export function dependencyFileFor(ctx: Context<unknown>, { file, language }: Unit): string | undefined {
  return language === 'llvm-ir' || /\.(ii?|s)$/.test(file) ? undefined : join(ctx.scratch(), 'read.d');
}

function filesRead(
  headers: Headers,
  { file, directory }: Unit,
  dependencyFile: string | undefined,
): string[] | undefined {
  if (!dependencyFile) return [file];
  try {
    const listed = headers.parseMakeRule(readFileSync(dependencyFile, 'utf8'));
    return listed.length > 0 ? [file, ...listed.map((path) => resolve(directory, path))] : undefined;
  } catch {
    return undefined;
  }
}

/** Every path whose change could change this build's output, or nothing when that cannot be known. */
export async function cachePaths(
  ctx: Context<unknown>,
  program: Program,
  dependencyFile: string | undefined,
  source: string | undefined,
): Promise<string[] | undefined> {
  const [unit] = program.units;
  const read = filesRead(await ctx.use(HEADERS), unit, dependencyFile);
  if (!read || unit.flags.some((flag) => UNTRACKED_FLAG.test(flag))) return undefined;
  const scratch = ctx.scratch() + sep;
  const files = [...new Set(read)].filter((path) => !path.startsWith(scratch));
  // A view given as the file lies in scratch space, and is read from there.
  const main = source ?? (unit.file.startsWith(scratch) ? readFileSync(unit.file, 'latin1') : '');
  const scanned = [probedHeaders(`${unit.flags.join(' ')}\n${main}`), ...files.map(scan)];
  if (scanned.includes(undefined)) return undefined;

  const always = [...files, ...program.dependsOn, ...((unit.compiler ?? program.compiler).parts ?? [])];
  if (!dependencyFile) return always;
  // A new file beside a module can make rustc's choice ambiguous.
  if (unit.language === 'rust') return [...always, ...new Set(files.map(dirname))];
  const system = await systemFolders(ctx, program);
  if (!system) return undefined;
  const folders = [...shadowFolders([...ownFolders(unit), ...system], files, scanned.flat() as string[])];
  // gcc takes a precompiled header in place of the real one, and reports neither.
  const hasPrecompiled = (folder: string) =>
    !system.some((root) => (folder + sep).startsWith(root + sep)) &&
    entriesOf(folder).some((name) => /\.[gp]ch$/.test(name));
  return folders.some(hasPrecompiled) ? undefined : [...always, ...folders];
}
