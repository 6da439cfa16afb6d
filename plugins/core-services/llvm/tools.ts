import type { Binary, BinarySpec, Context } from 'ce-kit/plugin';
import { resolveTyped } from '../../../src/util/paths.ts';
import { installedCompilers } from '../compilers/families.ts';
import { selectCompiler } from '../compilers/registry.ts';
import { checkFlags } from '../flags/guard.ts';

/** From the call's `toolchain` folder; else from the release of the clang in use; else, with no clang, any. */
export async function findLlvmTool(
  ctx: Context<unknown>,
  spec: BinarySpec,
  { toolchain, compiler }: { toolchain?: string; compiler?: string },
): Promise<Binary> {
  if (toolchain) return ctx.binary(spec, { toolchain: resolveTyped(ctx.host.cwd, toolchain) });
  if (compiler)
    return ctx.binary(spec, { near: (await selectCompiler(ctx, compiler, 'llvm-ir')).drivers['llvm-ir']?.binary });
  const near = (await installedCompilers(ctx)).find(({ drivers }) => drivers['llvm-ir'])?.drivers['llvm-ir']?.binary;
  return (near && (await ctx.findBinary(spec, { near }))) ?? ctx.binary(spec);
}

/** An option of opt or llc is as safe as the same one behind clang's `-mllvm`, but that these tools also take `-o`. */
export function checkLlvmOptions(ctx: Context<unknown>, options: string[], origin: string): void {
  const asDriverFlags = options.flatMap((option) => (/^--?o(=|$)/.test(option) ? ['-o', option] : ['-mllvm', option]));
  checkFlags(ctx.host, asDriverFlags, origin);
}

/** `-O2` and its kin are pipelines too. */
export const passesOption = (passes: string): string =>
  `-passes=${passes.replace(/^-?(O[0-3sz])$/, 'default<$1>').replace(/^--?passes=/, '')}`;
