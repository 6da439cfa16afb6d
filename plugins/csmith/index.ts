import { readFileSync } from 'node:fs';
import { type Context, definePlugin } from 'ce-kit/plugin';
import { fuzzCompiler } from './fuzz-compiler.ts';
import { GENERATORS, openGenerator } from './generators.ts';

/** A seed that gives both generators a small program. */
const SEED = 7;

/** A finding is kept by its seed, so a seed must always give the same program. */
async function selfTest(ctx: Context<unknown>): Promise<string> {
  const generator = await openGenerator(ctx, undefined, 'c', []);
  const generate = async () => {
    const files = await generator.generate(SEED, ctx.scratch('seed'));
    if ('failure' in files) throw new Error(`${generator.name} ${files.failure}`);
    return files.map((file) => readFileSync(file, 'utf8')).join('');
  };
  const [first, second] = await Promise.all([generate(), generate()]);
  if (!/\bmain ?\(/.test(first) || first !== second) throw new Error(`${generator.name} does not repeat a program.`);
  return `${generator.name} made the same program twice from one seed`;
}

export default definePlugin({
  name: 'csmith',
  version: '0.2.0',
  description: 'Differential fuzzing of compilers with Csmith and YARPGen',
  binaries: GENERATORS,
  selfTest,
  tools: [fuzzCompiler],
});
