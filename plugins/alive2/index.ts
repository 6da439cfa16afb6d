import { type Context, definePlugin } from 'ce-kit/plugin';
import { llvmTool } from 'ce-kit/toolchain';
import { type Options, optionsSchema } from './options.ts';
import { localProver } from './prover.ts';
import { parseReport } from './report.ts';
import { validateTransform } from './validate-transform.ts';

const planted = (body: string): string => `define i1 @f(i8 noundef %x) {\n${body}\n}\n`;

async function selfTest(ctx: Context<Options>): Promise<string> {
  if (ctx.options.url && !(await ctx.findBinary('alive-tv')))
    return 'a remote instance is configured, and was not contacted';
  const prove = localProver(ctx, await ctx.binary('alive-tv'));
  const outcomes = await Promise.all(
    ['add', 'add nsw'].map(async (add) => {
      const before = planted(`%y = ${add} i8 %x, 1\n%r = icmp sgt i8 %y, %x\nret i1 %r`);
      const pair = { symbol: 'f', before, after: planted('ret i1 true') };
      return parseReport(await prove(pair, { unroll: 0, undefInputs: true, solverS: 10 })).outcome;
    }),
  );
  if (outcomes.join() !== 'refuted,correct')
    throw new Error(`alive-tv called a wrong and a right rewrite ${outcomes.join(' and ')}`);
  return 'alive-tv refuted a wrong rewrite and accepted a right one';
}

export default definePlugin({
  name: 'alive2',
  version: '0.2.0',
  description: 'Translation validation of LLVM IR with Alive2',
  optionsSchema,
  binaries: {
    'alive-tv': {
      names: ['alive-tv'],
      versionPattern: llvmTool('opt').versionPattern,
      // The self-test asks for it unless a remote instance is configured.
      optional: true,
      install:
        'Build https://github.com/AliveToolkit/alive2 with -DBUILD_TV=1, and set CE_KIT_TOOL_ALIVE_TV to its alive-tv',
    },
    opt: llvmTool('opt'),
  },
  selfTest,
  tools: [validateTransform],
});
