import { resolve } from 'node:path';
import { type Context, messageOf } from 'ce-kit/plugin';
import type { Diagnostic, Diagnostics } from 'ce-kit/toolchain';
import { sourceLineOf } from '../../../src/util/source-line.ts';
import { explainLinks } from './links.ts';
import { type Scene, sceneOfProgram, scenesOfProject } from './scene.ts';

const TEXTS_READ = 100;
const DEFINED_TWICE = 'Keep one definition. If it is in a header, make it inline or static.';

async function complete(
  ctx: Context<unknown>,
  given: Diagnostic[],
  directory: string,
  scenes: () => Promise<Scene[]>,
): Promise<Diagnostic[]> {
  let all = given.toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
  try {
    if (all.some(({ symbol }) => symbol)) all = await explainLinks(ctx, all, await scenes());
  } catch (error) {
    if (ctx.signal.aborted) throw error;
    ctx.noteLimitation(`The cause of the link error was not looked into: ${messageOf(error)}`);
  }
  return all.map(({ origin, ...rest }, index) => {
    const text = origin && index < TEXTS_READ ? sourceLineOf(resolve(directory, origin.file), origin.line) : undefined;
    const fix = rest.fix ?? (rest.cause === 'defined-twice' ? DEFINED_TWICE : undefined);
    return { origin: origin && { ...origin, text: text ?? origin.text }, ...rest, fix };
  });
}

export const diagnostics = (ctx: Context<unknown>): Diagnostics => ({
  ofProgram: (program, build) =>
    complete(ctx, build.diagnostics, (build.failedUnit ?? program.units[0]).directory, async () => [
      await sceneOfProgram(ctx, program),
    ]),
  ofProject: (project, build) =>
    complete(ctx, build.diagnostics, build.buildDir, () => scenesOfProject(ctx, project, build)),
});
