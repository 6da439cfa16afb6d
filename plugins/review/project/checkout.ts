import { dirname, relative, sep } from 'node:path';
import { type Context, isFailure, toolFailure } from 'ce-kit/plugin';
import {
  type BuildFolder,
  type CompileCommand,
  languageOfFile,
  PROJECT_FINDER,
  type ProjectChoice,
  REVISIONS,
} from 'ce-kit/toolchain';
import { nulSeparated } from '../../../src/util/lines.ts';
import { isInside, realPathOf, resolveTyped } from '../../../src/util/paths.ts';
import { isFile, isFolder, statOf } from '../../../src/util/signature.ts';
import { isSameName } from '../../../src/util/wording.ts';

/** A repository, and the build whose flags its sources are analysed with. */
export interface Checkout {
  /** The top of the repository. Reports name files from here. */
  root: string;
  /** The part of it that the call is about. */
  folder: string;
  buildDir?: string;
  /** Where the commands come from: a compile database, or else the build folder. */
  database?: string;
  otherDatabases: string[];
  commands: CompileCommand[];
  /** What brings the commands up to date. */
  commandsFix?: string;
  /** Folders whose files a build made. */
  buildFolders: string[];
}

interface Candidate {
  buildDir: string;
  database: string;
  commands: CompileCommand[];
  /** How many of the checkout's files it compiles. */
  known: number;
  staleness?: string;
  commandsFix?: string;
}

export const nameIn = (root: string, path: string): string =>
  isInside(path, root) ? relative(root, path).split(sep).join('/') : path;

export const isGenerated = ({ buildFolders }: Checkout, path: string): boolean =>
  buildFolders.some((folder) => isInside(path, folder));

async function readBuild(ctx: Context<unknown>, root: string, choice: ProjectChoice): Promise<Candidate> {
  const project = await (await ctx.use(PROJECT_FINDER)).open(choice);
  const { configuration } = choice;
  const compilations = (await project.commands()).filter(
    (one) => !configuration || isSameName(one.configuration, configuration),
  );
  const commands = compilations.map(({ command }) => command).filter(({ file }) => languageOfFile(file) !== 'rust');
  const files = new Set(commands.flatMap(({ file, unity }) => unity ?? [file]).map(realPathOf));
  const buildDir = realPathOf(project.buildDir ?? project.sourceDir);
  return {
    buildDir,
    database: realPathOf(project.database ?? buildDir),
    commands,
    known: [...files].filter((file) => isInside(file, root)).length,
    staleness: project.staleness?.(),
    commandsFix: project.commandsFix?.(),
  };
}

/** The build that knows the most of this checkout's files comes first; among equals, the newest. */
async function readBuilds(ctx: Context<unknown>, root: string, choices: ProjectChoice[]): Promise<Candidate[]> {
  const read = await Promise.allSettled(choices.map((choice) => readBuild(ctx, root, choice)));
  const timeOf = ({ database }: Candidate) => statOf(database)?.mtimeMs ?? 0;
  const builds = read
    .flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []))
    .sort((a, b) => b.known - a.known || timeOf(b) - timeOf(a));
  if (builds[0]?.known) return builds;
  const errors: unknown[] = read.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
  const damaged = errors.find((error) => !isFailure(error, 'UNAVAILABLE'));
  if (damaged) throw damaged;
  for (const error of errors) if (isFailure(error)) ctx.noteLimitation(`${error.message} ${error.fix}`);
  return builds;
}

/** A database among the sources does not make their folder a build folder. */
async function holdsOnlyOutput(
  ctx: Context<unknown>,
  { buildDir, sourceDir }: BuildFolder,
  root: string,
): Promise<boolean> {
  const folder = realPathOf(buildDir);
  if (isInside(root, folder) || !isInside(folder, root)) return !isInside(root, folder);
  if (sourceDir) return realPathOf(sourceDir) !== folder;
  const tracked = await (await ctx.use(REVISIONS)).git(folder, ['ls-files', '-z'], { quiet: true });
  return !nulSeparated(tracked).some(languageOfFile);
}

export async function openCheckout(ctx: Context<unknown>, input: ProjectChoice): Promise<Checkout> {
  const [finder, revisions] = await Promise.all([ctx.use(PROJECT_FINDER), ctx.use(REVISIONS)]);
  const named = realPathOf(resolveTyped(ctx.host.cwd, input.projectDir ?? '.'));
  if (!isFolder(named)) throw toolFailure('NOT_FOUND', `There is no folder ${named}.`, 'Correct "projectDir".');
  const root = realPathOf(await revisions.repositoryOf(named));
  const folder = input.projectDir ? named : root;
  const tops = [...new Set([folder, root])];
  const near = tops.flatMap((projectDir) => finder.buildFolders({ projectDir }));
  const inTree = tops.flatMap((within) => finder.buildFolders({ within }));
  const found = [...new Set((near.length > 0 ? near : inTree).map(({ buildDir }) => buildDir))];

  const { configuration } = input;
  const isDatabase =
    input.buildDir && tops.concat(ctx.host.cwd).some((top) => isFile(resolveTyped(top, input.buildDir ?? '')));
  const given = isDatabase ? dirname(input.buildDir ?? '') : input.buildDir;
  const choices = (given ? [given] : found).map((buildDir) => ({ projectDir: folder, buildDir, configuration }));
  const [best, ...others] = await readBuilds(ctx, root, choices);
  const chosen = best?.known ? best : undefined;
  if (!chosen && configuration)
    throw toolFailure(
      'NOT_FOUND',
      `No build of ${folder} has the configuration "${configuration}".`,
      'Configure one, or leave configuration out.',
    );
  if (!chosen && given && !best)
    throw toolFailure('NOT_FOUND', `${given} holds no compile commands.`, 'build_project records them.');
  if (!chosen && best)
    ctx.noteLimitation(
      `${best.database} names no file of this checkout and was not used. If the checkout moved, configure again.`,
    );

  if (chosen?.staleness) ctx.noteLimitation(chosen.staleness);

  const folders = new Map(
    [...(chosen ? [{ buildDir: chosen.buildDir, configurations: [] }] : []), ...near, ...inTree].map((one) => [
      realPathOf(one.buildDir),
      one,
    ]),
  );
  const areOutput = await Promise.all([...folders.values()].map((one) => holdsOnlyOutput(ctx, one, root)));
  return {
    ...{ root, folder, buildDir: chosen?.buildDir, database: chosen?.database },
    otherDatabases: [...(chosen || !best ? [] : [best]), ...others].map(({ database }) => database),
    commands: chosen?.commands ?? [],
    commandsFix: chosen?.commandsFix,
    buildFolders: [...folders.keys()].filter((_, index) => areOutput[index]),
  };
}
