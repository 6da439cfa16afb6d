import { readFileSync } from 'node:fs';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { describeBuild, describeFailure, PROGRAMS, type Program, type ProgramInput } from 'ce-kit/toolchain';
import { sha256 } from '../../../src/util/signature.ts';
import { builtFile, type Ready } from '../built.ts';
import { buildByProject, type NotBuilt, resolveIfAble, usesBuiltParts } from '../own-build.ts';
import type { Runs } from './sample.ts';
import { merged, type Variant, withChanges } from './variants.ts';

/** A variant, built, or with the reason why it was not. */
export interface Entrant extends Runs, Partial<Ready> {
  name: string;
  description: string;
  failure?: string;
  digest?: string;
}

export const isBuilt = (entrant: Entrant): entrant is Entrant & Ready => entrant.executable !== undefined;

/** A variant as far as it is known before anything is built. With neither `ready` nor `program`, its project builds it. */
interface Entry {
  variant: Variant;
  input: ProgramInput;
  ready?: Ready;
  program?: Program;
}

const isChanged = ({ revision, patch }: Variant): boolean => (revision ?? patch) !== undefined;

async function entryOf(ctx: Context<unknown>, shared: ProgramInput, variant: Variant): Promise<Entry> {
  const input = merged(await ctx.use(PROGRAMS), shared, variant);
  const ready = await builtFile(ctx, input);
  if (ready && isChanged(variant))
    throw toolFailure(
      'INVALID_INPUT',
      `${input.file} is already built, so it has no revisions and takes no patch.`,
      'Give its source or its "target".',
    );
  return { variant, input, ready, program: ready ? undefined : await resolveIfAble(ctx, input) };
}

async function needsProject(ctx: Context<unknown>, { variant, ready, program }: Entry): Promise<boolean> {
  if (!program) return !ready;
  return variant.revision !== undefined && Boolean(program.project?.target) && usesBuiltParts(ctx, program);
}

function builtByProject(ctx: Context<unknown>, { variant, input, program }: Entry, index: number) {
  if (variant.patch !== undefined)
    throw toolFailure(
      'INVALID_INPUT',
      "This program is built by the project's own build system, which takes no patch.",
      'Apply the patch, and race the revision HEAD against the working tree.',
    );
  const { sourceDir, target } = program?.project ?? {};
  const named = { ...input, projectDir: input.projectDir ?? sourceDir, target: input.target ?? target };
  // Revisions under one label share a folder, and here all must be there at once.
  return buildByProject(ctx, named, { label: `race-${index + 1}`, revision: variant.revision });
}

async function compiled(ctx: Context<unknown>, program: Program): Promise<Ready | NotBuilt> {
  const build = await (await ctx.use(PROGRAMS)).build(program);
  const description = describeBuild(program);
  return build.success
    ? { program, executable: build.path, description }
    : { failure: describeFailure(build), log: build.process.stderr, description };
}

export async function buildField(ctx: Context<unknown>, shared: ProgramInput, variants: Variant[]): Promise<Entrant[]> {
  const entries: Entry[] = [];
  for (const variant of variants) entries.push(await entryOf(ctx, shared, variant));
  // Two ways of building would differ in more than the variants do, so if one needs the project's, all get it.
  const byProject = (await Promise.all(entries.map((entry) => needsProject(ctx, entry)))).includes(true);
  const builders: (() => Promise<Ready | NotBuilt>)[] = [];
  for (const [index, entry] of entries.entries()) {
    const { ready, program, variant } = entry;
    if (ready) builders.push(async () => ready);
    else if (!program || (byProject && program.project?.target)) {
      const built = await builtByProject(ctx, entry, index);
      builders.push(async () => built);
    } else {
      if (isChanged(variant) && (await usesBuiltParts(ctx, program)))
        ctx.noteLimitation(`What ${variant.name} takes from the project's built libraries is as it is today.`);
      const changed = await withChanges(ctx, program, shared, variant);
      builders.push(() => compiled(ctx, changed));
    }
  }
  ctx.progress('building');
  return Promise.all(
    builders.map(async (build, index) => {
      const built = await build();
      const entrant = { name: variants[index]?.name ?? '', started: 0, printedBytes: 0, ...built };
      if ('executable' in built) return { ...entrant, digest: sha256(readFileSync(built.executable)) };
      ctx.saveView(`build-${index + 1}.txt`, built.log);
      return entrant;
    }),
  );
}
