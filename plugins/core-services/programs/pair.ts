import type { Context } from 'ce-kit/plugin';
import {
  atLevel,
  isolateFile,
  mapUnits,
  type Pair,
  type PairInput,
  type Program,
  programPart,
  withCompiler,
} from 'ce-kit/toolchain';
import { resolveTyped } from '../../../src/util/paths.ts';
import { selectCompiler } from '../compilers/registry.ts';
import { resolveProgram } from './resolve.ts';

async function resolveReference(ctx: Context<unknown>, input: PairInput, suspect: Program): Promise<Program> {
  const { referenceOptions, referenceCompiler, referenceBuildDir, referenceConfiguration } = input;
  if (referenceOptions === undefined && !referenceBuildDir && !referenceConfiguration) {
    const same = atLevel(suspect, '-O0');
    return referenceCompiler
      ? withCompiler(same, await selectCompiler(ctx, referenceCompiler, suspect.units[0].language))
      : same;
  }
  const own = {
    ...programPart(input),
    options: referenceOptions ?? '',
    flags: undefined,
    compiler: referenceCompiler ?? input.compiler,
    buildDir: referenceBuildDir ?? input.buildDir,
    configuration: referenceConfiguration ?? (referenceBuildDir ? undefined : input.configuration),
  };
  const reference = await resolveProgram(ctx, own, { whole: true });
  // Both sides compile the very same file, or __FILE__ alone would tell them apart.
  const sameFiles = mapUnits(reference, (unit, index) =>
    suspect.inline && index === 0 ? { ...unit, file: suspect.units[0].file } : unit,
  );
  return reference.linkFlags.length > 0 ? sameFiles : { ...sameFiles, linkFlags: suspect.linkFlags };
}

/** The suspect build, at -O2 when nothing gives it flags, and the build to compare it with. */
export async function resolvePair(ctx: Context<unknown>, input: PairInput): Promise<Pair> {
  const suspect = await resolveProgram(ctx, input, { whole: true, defaultFlags: ['-O2'] });
  const pair = { suspect, reference: await resolveReference(ctx, input, suspect) };
  return input.suspectFile ? isolateFile(pair, resolveTyped(ctx.host.cwd, input.suspectFile)) : pair;
}
