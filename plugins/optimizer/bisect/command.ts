import { basename } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Culprit, ccArguments, type Program, REGISTRY, type Subject } from 'ce-kit/toolchain';
import { shellLine } from '../../../src/util/shell-words.ts';

/** A shell line that builds the good side and the bad one, and runs both where one file is the whole program. */
export async function commandShowing(
  ctx: Context<unknown>,
  program: Program,
  { compiler, unit }: Subject,
  { flags, badFlags }: Culprit,
  runs: boolean,
): Promise<string> {
  const links = runs && program.units.length === 1;
  const { binary, args = [] } = compiler.drivers[unit.language] ?? {};
  const registry = await ctx.use(REGISTRY);
  const toArguments = (await registry.familyOf(compiler)).arguments ?? ccArguments;
  const side = (name: string, added: string[]) => {
    const build = toArguments({
      compiler,
      language: unit.language,
      output: links ? 'executable' : 'object',
      source: program.inline && unit === program.units[0] ? basename(unit.file) : unit.file,
      objects: [],
      outputPath: links ? name : `${name}.o`,
      flags: [...unit.flags, ...added],
      linkFlags: links ? [...program.linkFlags, '-lm'] : [],
    });
    const line = shellLine([binary?.path ?? compiler.id, ...args, ...build]);
    return links ? `${line} && ${shellLine([`./${name}`, ...program.run.args])}` : line;
  };
  const start = unit.directory === ctx.host.cwd ? [] : [shellLine(['cd', unit.directory])];
  return [...start, side('good', flags), side('bad', badFlags)].join('; ');
}
