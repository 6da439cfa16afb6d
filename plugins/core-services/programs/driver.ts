import { basename, dirname, join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import type { Compiler } from 'ce-kit/toolchain';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isFile } from '../../../src/util/signature.ts';
import { findCompiler, isNamedLikeCompiler } from '../compilers/registry.ts';
import { isPerProcess, withRepositories } from '../flags/trust.ts';

const TRUST_FIX = 'Run "ce-kit trust" in the project if you trust it, or give "compiler".';

/**
 * The path to start a project's compiler by. A driver finds cc1, the assembler and its C++ twin from the path that it was
 * started by, so a link in the project gives way to the installed program.
 */
function pathToRun(ctx: Context<unknown>, driver: string, folders: string[], trusted: boolean): string {
  const real = realPathOf(driver);
  const placed = join(realPathOf(dirname(driver)), basename(driver));
  const holds = (folder: string, path: string) => isInside(path, folder) || isInside(path, realPathOf(folder));
  const isOwn = (path: string) => isPerProcess(path) || folders.some((folder) => holds(folder, path));
  const spellings = [driver, placed, real];
  if (trusted && (!spellings.some(isOwn) || spellings.some((path) => holds(ctx.host.projectRoot, path)))) return driver;

  const installed = ctx
    .scanPrograms(new RegExp(`^${basename(driver).replace(/[^\w-]/g, '\\$&')}$`))
    .find((path) => realPathOf(path) === real);
  const path = installed ?? (isOwn(real) ? undefined : isOwn(placed) ? real : placed);
  if (!path && isFile(real))
    throw toolFailure('UNTRUSTED', `The compile command runs ${driver}, which is inside the project.`, TRUST_FIX);
  if (!path) throw notInstalled(driver);
  // Telling which compiler a program is means running it.
  if (!isNamedLikeCompiler(basename(path)))
    throw toolFailure(
      'UNTRUSTED',
      `The compile command runs ${driver}, which is not named like a compiler.`,
      TRUST_FIX,
    );
  return path;
}

const notInstalled = (driver: string) =>
  toolFailure(
    'UNAVAILABLE',
    `The compile command runs ${driver}, which is not installed.`,
    'Install it, or give "compiler".',
  );

/** The compiler that a project's command names. One inside the project is its code, so it waits for trust. */
export async function compilerOfCommand(
  ctx: Context<unknown>,
  driver: string,
  projectFolders: string[],
  trusted: boolean = ctx.host.trusted,
): Promise<Compiler> {
  if (/(^|[\\/])cl(\.exe)?$/i.test(driver))
    throw toolFailure(
      'UNAVAILABLE',
      "The compile command runs Microsoft's cl, which ce-kit cannot drive.",
      'Give a clang as "compiler": it gets the same options in its own spelling.',
    );
  const hasPath = /[\\/]/.test(driver);
  const isFromProject = hasPath && projectFolders.length > 0;
  const wanted = isFromProject ? pathToRun(ctx, driver, withRepositories(projectFolders), trusted) : driver;
  const compiler = hasPath && !isFile(wanted) ? undefined : await findCompiler(ctx, wanted);
  if (!compiler) throw notInstalled(driver);
  return compiler;
}
