import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Context, isFailure, toolFailure } from 'ce-kit/plugin';
import { mapIncludes, mapUnits, type Program, type Unit } from 'ce-kit/toolchain';
import { pathFrom } from '../../../src/util/links.ts';
import { mapInParallel } from '../../../src/util/parallel.ts';
import { isInside, realPathOf, upwardFrom } from '../../../src/util/paths.ts';
import { isFolder } from '../../../src/util/signature.ts';
import { familyOf } from '../compilers/families.ts';
import { scanIncludes } from '../headers/includes.ts';
import { checkOut, exportRevision, lendUnversioned } from './export.ts';
import { commitOf, repositoryOf, tryGit } from './git.ts';
import { applyPatch, copyWorkingTree } from './patch.ts';
import { intruderAmong, linkRedirector, namingFlags } from './redirect.ts';

const SCANS_AT_ONCE = 8;

/** Where a path is in the copy. A link that the repository holds is followed there, since it may have led elsewhere then. */
function placeInCopy(path: string, root: string, copy: string): string | undefined {
  const top = [...upwardFrom(path)].find((folder) => realPathOf(folder) === root);
  const spelt = top && realPathOf(copy + path.slice(top.length));
  if (spelt && existsSync(spelt) && isInside(spelt, realPathOf(copy)))
    return join(copy, relative(realPathOf(copy), spelt));
  const real = realPathOf(path);
  const there = join(copy, relative(root, real));
  const isLentFolder = isFolder(there) && realPathOf(there) === real;
  return isInside(real, root) && existsSync(there) && !isLentFolder ? there : undefined;
}

export function unitInCopy(unit: Unit, root: string, copy: string): Unit {
  const moved = (path: string) => placeInCopy(pathFrom(unit.directory, path), root, copy) ?? path;
  return { ...unit, file: moved(unit.file), flags: mapIncludes(unit.flags, ({ path }) => moved(path)) };
}

function sourceFolderOf(program: Program): string {
  if (program.inline)
    throw toolFailure(
      'INVALID_INPUT',
      'Text given as "source" has no revisions and takes no patch.',
      'Give "file", a target or a test.',
    );
  return program.project?.sourceDir ?? dirname(program.units[0].file);
}

/** The checkout as the program's own paths spell it, which may be through a link. */
function speltRoot({ units: [{ file }] }: Program, root: string): string {
  return [...upwardFrom(dirname(file))].find((folder) => realPathOf(folder) === root) ?? root;
}

/** Refuses a build that would mix the copy's sources with other versions of their headers. */
async function checkIncludes(ctx: Context<unknown>, program: Program, root: string, copy: string, state: string) {
  const units = program.units.filter(({ language }) => language === 'c' || language === 'c++');
  const scans = await mapInParallel(units, SCANS_AT_ONCE, (unit) => scanIncludes(ctx, program.compiler, unit));
  if (scans.some(({ failure }) => failure))
    ctx.noteLimitation(`The headers read ${state} could not all be listed, so some may be the working tree's.`);
  const tracked = (await tryGit(ctx, root, ['ls-files', '-z'])).stdout.split('\0');
  const intruder = intruderAmong([...new Set(scans.flatMap(({ files }) => files))], root, copy, tracked);
  if (intruder)
    throw toolFailure(
      'INVALID_INPUT',
      `The build ${state} would read today's ${intruder}, which differs, by a path that cannot be redirected.`,
      'Put that version in a checkout of its own ("git worktree add"), configure it, and give its "file" as the variant.',
    );
}

/** The program in `copy`, without the files that the copy lacks. `state` names the copy: "at HEAD". */
async function movedProgram(
  ctx: Context<unknown>,
  program: Program,
  root: string,
  copy: string,
  state: string,
): Promise<Program> {
  const there = mapUnits(program, (unit) => unitInCopy(unit, root, copy));
  const buildDir = program.project && realPathOf(program.project.buildDir);
  const isNew = (path: string) =>
    isInside(realPathOf(path), root) &&
    !isInside(path, copy) &&
    !(buildDir && buildDir !== root && isInside(realPathOf(path), buildDir));
  if (isNew(there.units[0].file))
    throw toolFailure(
      'NOT_FOUND',
      `${program.units[0].file} does not exist ${state}.`,
      'Choose a revision that has it.',
    );
  const added = there.units.filter((unit) => isNew(unit.file));
  if (added.length > 0)
    ctx.noteLimitation(
      `Not there ${state}, so left out of that build: ${added.map((unit) => relative(root, unit.file)).join(', ')}.`,
    );
  const kept = { ...there, units: there.units.filter((unit) => !added.includes(unit)) as Program['units'] };
  const original = speltRoot(program, root);
  const family = await familyOf(ctx, program.compiler);
  const redirect = linkRedirector(ctx, family, root, copy);
  const moved = mapUnits(kept, (unit) => ({
    ...unit,
    flags: [...redirect(unit).flags, ...namingFlags(family, unit, copy, original)],
  }));
  await checkIncludes(ctx, moved, root, copy, state);
  return moved;
}

/** The program as of a git revision, built with today's flags, from a copy in scratch space. */
export async function programAtRevision(ctx: Context<unknown>, program: Program, revision: string): Promise<Program> {
  const root = await repositoryOf(ctx, sourceFolderOf(program));
  const copy = ctx.scratch('revision');
  await exportRevision(ctx, root, await commitOf(ctx, root, revision), copy);
  return movedProgram(ctx, program, root, copy, `at ${revision}`);
}

/** The program with a patch (a unified diff, or the path of one) applied to a copy of the working tree or a revision. */
export async function programWithPatch(
  ctx: Context<unknown>,
  program: Program,
  patch: string,
  revision?: string,
): Promise<Program> {
  const folder = realPathOf(sourceFolderOf(program));
  const repository = await repositoryOf(ctx, folder).catch((error: unknown) => {
    if (revision || !isFailure(error, 'INVALID_INPUT')) throw error;
  });
  const root = repository ?? folder;
  const copy = ctx.scratch('patched');
  if (revision) await checkOut(ctx, root, await commitOf(ctx, root, revision), copy);
  else await copyWorkingTree(ctx, root, copy, repository !== undefined);
  // The paths in a patch start wherever its author stood.
  const starts = [root, realPathOf(ctx.host.cwd), folder].filter((start) => isInside(start, root));
  await applyPatch(ctx, patch, copy, [...new Set(starts.map((start) => relative(root, start)))]);
  // Only now, so that the patch cannot write through a link into the checkout.
  if (repository) await lendUnversioned(ctx, root, copy);
  return movedProgram(ctx, program, root, copy, revision ? `at ${revision} with the patch` : 'after the patch');
}
