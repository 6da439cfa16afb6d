import type { Context } from 'ce-kit/plugin';
import { ASSEMBLY } from 'ce-kit/toolchain';

const PLANTED = ['.text', '.type f, @function', 'f:', '.Lidle:', 'jmp .Lused', '.Lused:', 'ret', '.size f, .-f'];

/** Compilers are proved by their families, and with an instance none need be installed. */
export async function selfTest(ctx: Context<unknown>): Promise<string> {
  const assembly = await ctx.use(ASSEMBLY);
  const kept = assembly.format(assembly.filter(assembly.parse(PLANTED.join('\n'))), true);
  if (kept !== 'f:\n  jmp .Lused\n.Lused:\n  ret') throw new Error(`The assembly filter is broken: it gave ${kept}`);
  return 'the filter kept the code and the label in use, and dropped the rest';
}
