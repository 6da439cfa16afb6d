import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type CompileCommand, HEADERS } from 'ce-kit/toolchain';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { isFile } from '../../../src/util/signature.ts';
import { type Crate, cratesOf, folderOf, kindOf, type Workspace } from '../workspace.ts';

/** A crate, as itself or as the program of its tests. */
export interface Candidate {
  crate: Crate;
  asTests: boolean;
}

const ORDER = ['lib', 'bin', 'test', 'example', 'bench'];

/** The crates that may hold a file, the likeliest first. A module for tests alone is found last. */
export function candidatesFor(workspace: Workspace, file: string): Candidate[] {
  const real = realPathOf(file);
  const all = cratesOf(workspace);
  const root = all.find(({ target }) => isSamePath(target.src_path, file));
  if (root) return [{ crate: root, asTests: false }];
  const depthOf = (folder: string) => (isInside(real, realPathOf(folder)) ? folder.length : 0);
  const crates = all
    .map((crate) => ({
      crate,
      depth: depthOf(dirname(crate.target.src_path)),
      order: ORDER.indexOf(kindOf(crate.target)),
    }))
    .filter(({ crate, depth, order }) => depth > 0 || (order < 2 && depthOf(folderOf(crate.owner)) > 0))
    .toSorted((a, b) => b.depth - a.depth || a.order - b.order);
  return [
    ...crates.map(({ crate }) => ({ crate, asTests: false })),
    ...crates.filter(({ order }) => order < 2).map(({ crate }) => ({ crate, asTests: true })),
  ];
}

/** Whether the compiler reads a file for this crate. Nothing when the crate is too broken for it to tell. */
export async function reads(
  ctx: Context<unknown>,
  command: CompileCommand,
  file: string,
): Promise<boolean | undefined> {
  if (isSamePath(command.file, file)) return true;
  const [driver = '', ...flags] = command.argv;
  const list = join(ctx.scratch('modules'), 'read.d');
  await ctx.exec(driver, [...flags, command.file, `--emit=dep-info=${list}`], { cwd: command.directory, quiet: true });
  if (!isFile(list)) return undefined;
  const files = (await ctx.use(HEADERS)).parseMakeRule(readFileSync(list, 'utf8'));
  return files.some((path) => isSamePath(resolve(command.directory, path), file));
}
