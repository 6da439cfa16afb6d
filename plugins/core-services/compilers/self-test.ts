import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { type CompilerFamily, ccArguments } from 'ce-kit/toolchain';

/** Proves that a C compiler of the family accepts a good function and rejects a bad one. It runs nothing it builds. */
export async function proveCFamily(ctx: Context<unknown>, family: CompilerFamily, install: string): Promise<string> {
  const compilers = await family.discover();
  if (compilers.length === 0) throw toolFailure('UNAVAILABLE', `No ${family.name} was found.`, install);
  for (const compiler of compilers) {
    const compile = async (name: string, text: string) => {
      const source = join(ctx.scratch(), name);
      writeFileSync(source, text);
      const step = {
        compiler,
        language: 'c' as const,
        output: 'asm' as const,
        source,
        objects: [],
        outputPath: '-',
        flags: [],
        linkFlags: [],
      };
      const { binary, args = [] } = compiler.drivers.c ?? {};
      return binary && ctx.exec(binary, [...args, ...(family.arguments ?? ccArguments)(step)]);
    };
    const [good, bad] = await Promise.all([
      compile('good.c', 'int twice(int x) { return 2 * x; }\n'),
      compile('bad.c', 'int broken(void) { return missing; }\n'),
    ]);
    if (good?.exitCode === 0 && good.stdout.includes('twice') && bad?.exitCode)
      return `${compiler.name} compiled a good function and rejected a bad one`;
  }
  throw toolFailure('UNAVAILABLE', `No installed ${family.name} could tell a good function from a bad one.`, install);
}
