import { mkdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import {
  type Compilation,
  PROGRAMS,
  PROJECT_FINDER,
  type Project,
  type ProjectBuild,
  REVISIONS,
  type Variant,
  type VariantRecipe,
} from 'ce-kit/toolchain';
import { mapInParallel } from '../../src/util/parallel.ts';
import { isFile, keyOf } from '../../src/util/signature.ts';

/** A database does not say how files are linked, so its variant is an object for each file. */
export async function fileByFileVariant(
  ctx: Context<unknown>,
  project: Project,
  recipe: VariantRecipe,
): Promise<Variant> {
  const [programs, finder, revisions] = await Promise.all([
    ctx.use(PROGRAMS),
    ctx.use(PROJECT_FINDER),
    ctx.use(REVISIONS),
  ]);
  const side = await finder.sideFolder(project, recipe);
  const { buildDir, sourceDir, copy } = side;
  const owned = [ctx.host.projectRoot, project.sourceDir, project.buildDir ?? project.sourceDir];

  function inVariant(compilation: Compilation) {
    const { driver, unit: own } = programs.readCommand(compilation.command);
    const moved = copy ? revisions.unitInCopy(own, copy.of, copy.at) : own;
    const unit = { ...moved, flags: [...moved.flags, ...(recipe.flags ?? [])] };
    const command = { file: unit.file, directory: unit.directory, argv: [driver, ...unit.flags, '-c', unit.file] };
    return { driver, unit, compilation: { ...compilation, buildDir, command } };
  }

  async function build(): Promise<ProjectBuild> {
    await side.prepare();
    const all = (await project.commands()).map(inVariant).filter(({ unit }) => isFile(unit.file));
    const builds = await mapInParallel(all, ctx.host.limits.jobs, async ({ driver, unit }) => {
      const folder = join(buildDir, `${basename(unit.file)}-${keyOf(unit).slice(0, 8)}`);
      mkdirSync(folder, { recursive: true });
      const compiler = recipe.compiler ?? (await programs.compilerOfCommand(driver, owned));
      const { diagnostics, ...rest } = await programs.compile(compiler, unit, 'object', { folder, env: recipe.env });
      return {
        ...rest,
        diagnostics: diagnostics.map((said) => ({ ...said, file: said.file && resolve(unit.directory, said.file) })),
      };
    });
    return {
      buildDir,
      configured: false,
      failedStep: builds.every(({ success }) => success) ? undefined : 'build',
      diagnostics: builds.flatMap(({ diagnostics }) => diagnostics),
      logs: { build: builds.map(({ process }) => process.stderr).join('') },
    };
  }

  return {
    buildDir,
    sourceDir,
    build,
    commands: async (file) => (await project.commands(file)).map((compilation) => inVariant(compilation).compilation),
    targets: async () => [],
    async workload() {
      throw toolFailure(
        'UNAVAILABLE',
        'A compile database does not say how its files are linked or tested, so the project cannot be run whole.',
        'Give "file" and "extraFiles", or "buildCommand" and "testCommand" in place of "buildDir".',
      );
    },
  };
}
