import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Compiler, describeFailure, type Includes, type Unit, withoutOptions } from 'ce-kit/toolchain';
import { linksOn, pathFrom, settledSignatures } from '../../../src/util/links.ts';
import { realPathOf } from '../../../src/util/paths.ts';
import { isFile, isUnchanged, keyOf, type Signatures } from '../../../src/util/signature.ts';
import { loadState, removeQuietly, saveState } from '../../../src/util/store.ts';
import { compileUnit } from '../build/build.ts';
import { checkHiddenResponseFiles } from '../flags/hidden-response.ts';
import { parseMakeRule } from './make-rule.ts';
import { watchedPaths } from './watched-paths.ts';

const FORMAT = 2;
/** The variables that a driver, or a wrapper of one, takes folders and flags from. */
const STEERING = /PATH$|INCLUDE|FLAGS|^(GCC|CCC|CLANG|NIX)_|^(SDKROOT|DEVELOPER_DIR)$/;

interface Kept {
  includes: Includes;
  variables: string;
  signatures: Signatures;
}

/** `names` are as the compiler spelled them. */
async function scan(
  ctx: Context<unknown>,
  compiler: Compiler,
  unit: Unit,
): Promise<{ includes: Includes; names: string[] }> {
  checkHiddenResponseFiles(ctx.host, unit);
  const folder = ctx.scratch('includes');
  const flags = [...withoutOptions(unit.flags, /^-(M|Werror)/), '-w', '-M', '-MG'];
  const build = await compileUnit(ctx, compiler, { ...unit, flags }, 'preprocessed', { folder, quiet: true });
  const names = build.success && isFile(build.path) ? parseMakeRule(readFileSync(build.path, 'utf8')) : [];
  removeQuietly(folder);
  if (names.length === 0) return { names, includes: { files: [], missing: [], failure: describeFailure(build) } };
  const pathOf = (name: string) => pathFrom(unit.directory, name);
  const missing = names.filter((name) => !isFile(pathOf(name)));
  const paths = names.filter((name) => !missing.includes(name)).map(pathOf);
  return { names, includes: { files: [...new Set(paths.map(realPathOf))], missing, links: linksOn(paths) } };
}

/** Asks the compiler's preprocessor, and keeps nothing. Its output goes to scratch space. */
export const scanIncludes = async (ctx: Context<unknown>, compiler: Compiler, unit: Unit): Promise<Includes> =>
  (await scan(ctx, compiler, unit)).includes;

/** The files that a compilation reads. The answer is kept until one of them, or a lookup that led to one, changes. */
export async function includesOf(ctx: Context<unknown>, compiler: Compiler, unit: Unit): Promise<Includes> {
  const driver = (unit.compiler ?? compiler).drivers[unit.language];
  const key = keyOf([FORMAT, driver?.binary.identity, driver?.args, { ...unit, compiler: undefined }]);
  const variables = keyOf(
    Object.entries(process.env)
      .filter(([name]) => STEERING.test(name))
      .sort(),
  );
  const path = join(ctx.stateDir(), 'includes', `${key}.json`);
  const kept = loadState<Kept>(path);
  if (kept?.variables === variables && isUnchanged(kept.signatures)) return kept.includes;

  const started = Date.now();
  const { includes, names } = await scan(ctx, compiler, unit);
  const isWhole = !includes.failure && includes.missing.length === 0;
  const watched = isWhole ? await watchedPaths(ctx, compiler, unit, names) : undefined;
  const signatures = watched && settledSignatures(watched, started);
  if (signatures) saveState(path, { includes, variables, signatures });
  return includes;
}
