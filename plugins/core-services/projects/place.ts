import { dirname } from 'node:path';
import { type Context, didYouMean, isFailure, toolFailure } from 'ce-kit/plugin';
import type { BuildSystem, Opening, ProjectChoice, ProjectPlace } from 'ce-kit/toolchain';
import { displayPath, resolveTyped } from '../../../src/util/paths.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { isFolder } from '../../../src/util/signature.ts';
import { isSameName } from '../../../src/util/wording.ts';
import type { Chooser } from './choose.ts';
import type { FolderSearch } from './search.ts';

const FOREIGN_FIX = 'Delete it, or give another buildDir.';

const invalid = (message: string, fix: string) => toolFailure('INVALID_INPUT', message, fix);
const namesOf = ({ name, aliases = [] }: BuildSystem) => [name, ...aliases];
const needsNoFolder = ({ keptBuild, buildMarks }: BuildSystem) => Boolean(keptBuild) || buildMarks.length === 0;

export function noteForeign(ctx: Context<unknown>, buildDir: string, source: string, isUsed: boolean): void {
  const lacks = `${displayPath(buildDir, ctx.host.cwd)} was copied or moved, or configured from elsewhere: it builds ${source}`;
  if (isUsed) ctx.noteGap({ ground: 'subject', lacks, fix: FOREIGN_FIX });
  else ctx.noteLimitation(`${lacks}, so it was passed over.`);
}

function systemNamed({ systems }: FolderSearch, name: string): BuildSystem {
  const system = systems.find((candidate) => namesOf(candidate).some((own) => isSameName(own, name)));
  if (system) return system;
  const names = systems.flatMap(namesOf);
  const fix = `${didYouMean(name, names)}The build systems are: ${names.join(', ')}.`;
  throw invalid(`There is no build system "${name.slice(0, 80)}".`, fix);
}

/** Decides which build system and which folders a call means. */
class Placing {
  readonly #ctx: Context<unknown>;
  readonly #chooser: Chooser;
  readonly #search: FolderSearch;
  readonly #opening: Opening;
  readonly #projectDir: string | undefined;
  readonly #choice: ProjectChoice;

  constructor(ctx: Context<unknown>, chooser: Chooser, choice: ProjectChoice, opening: Opening) {
    this.#ctx = ctx;
    this.#chooser = chooser;
    this.#search = chooser.search;
    this.#opening = opening;
    this.#choice = choice;
    this.#projectDir = choice.projectDir ? resolveTyped(ctx.host.cwd, choice.projectDir) : undefined;
    if (this.#projectDir && !isFolder(this.#projectDir))
      throw toolFailure('NOT_FOUND', `There is no folder ${this.#projectDir}.`, 'Correct "projectDir".');
  }

  /** A Makefile in a subfolder, as for the docs, does not outrank the project's own build system. */
  #sources(): string {
    if (this.#projectDir) return this.#projectDir;
    const { cwd, projectRoot, buildCommand } = this.#ctx.host;
    const [here] = this.#search.claimantsOf(cwd);
    if (!here?.takesCommands) return here ? cwd : projectRoot;
    if (this.#choice.buildCommand || this.#choice.buildSystem) return cwd;
    const [top] = this.#search.claimantsOf(projectRoot);
    return buildCommand || (top && top.rank < here.rank) ? projectRoot : cwd;
  }

  /** By its name, or else by a command, which only one kind of provider can follow. */
  #wanted(): BuildSystem | undefined {
    const { buildSystem, buildCommand, testCommand, buildDir, preset } = this.#choice;
    if (buildSystem) return systemNamed(this.#search, buildSystem);
    const { host } = this.#ctx;
    const taker = this.#search.systems.find(({ takesCommands }) => takesCommands);
    if (buildCommand) return taker;
    if (!taker || buildDir || preset) return undefined;
    const sources = this.#sources();
    const configured = this.#opening.unconfigured && isSamePath(sources, host.projectRoot) ? host : undefined;
    if (configured?.buildCommand) return taker;
    const claimants = testCommand || configured?.testCommand ? this.#search.claimantsOf(sources) : undefined;
    return claimants && (claimants.length === 0 || claimants.includes(taker)) ? taker : undefined;
  }

  #claimant(sourceDir: string, wanted: BuildSystem | undefined): BuildSystem {
    const system = wanted ?? this.#search.claimantsOf(sourceDir)[0];
    if (system) return system;
    const { systems } = this.#search;
    const marks = systems.flatMap(({ sourceMarks, readsOnly }) => (readsOnly ? [] : sourceMarks));
    const otherwise = systems.some(({ takesCommands }) => takesCommands) ? ', or buildCommand and testCommand' : '';
    throw toolFailure(
      'NOT_FOUND',
      `${sourceDir} has no ${marks.join(' or ')}.`,
      `Give projectDir, the top folder of a project${otherwise}.`,
    );
  }

  /** Whether the sources alone serve the call better than the folder that the search found. */
  #passesOver(found: string): boolean {
    const { configuration } = this.#choice;
    if (this.#search.ownerOf(found)?.readsOnly)
      return this.#search.claimantsOf(this.#sources()).some(({ readsOnly }) => !readsOnly);
    if (configuration && this.#search.isKept(found)) return true;
    const foreign = this.#search.foreignSourceOf(found);
    if (foreign) noteForeign(this.#ctx, found, foreign, false);
    return foreign !== undefined;
  }

  /** The build folder to use, or nothing where the sources alone are to be opened. */
  #existing(wanted: BuildSystem | undefined): string | undefined {
    const { buildDir, preset } = this.#choice;
    const { unconfigured, mayCreate } = this.#opening;
    const projectDir = this.#projectDir;
    if (preset && !buildDir) return undefined;
    const path = buildDir && this.#chooser.pathOf(buildDir, projectDir);
    if (mayCreate && path && (preset || isFolder(path))) return path;
    // A command starts from the sources that the call means, whatever was built around them.
    if (wanted?.takesCommands && !buildDir) return undefined;
    try {
      const found = this.#chooser.buildDir({ ...this.#choice, buildSystem: wanted?.name }, { projectDir });
      return unconfigured && !buildDir && this.#passesOver(found) ? undefined : found;
    } catch (error) {
      if (!isFailure(error, 'NOT_FOUND') || (buildDir && !mayCreate)) throw error;
      const system = wanted ?? this.#search.claimantsOf(this.#sources())[0];
      if (!unconfigured && !(system && needsNoFolder(system))) throw error;
      return mayCreate ? path || (projectDir ? undefined : this.#chooser.configured[0]) : undefined;
    }
  }

  #checkCheckout(buildDir: string, recorded: string): void {
    const projectDir = this.#projectDir === buildDir ? undefined : this.#projectDir;
    const isOther = projectDir && this.#opening.mayCreate && !isSamePath(recorded, projectDir);
    const foreign = isOther ? recorded : this.#search.foreignSourceOf(buildDir, projectDir);
    if (!foreign) return;
    if (this.#opening.unconfigured) throw invalid(`${buildDir} was configured from ${foreign}.`, FOREIGN_FIX);
    noteForeign(this.#ctx, buildDir, foreign, true);
  }

  /** A tool that builds may make the configuration, and its provider decides. Any other gets it or is refused. */
  #checkConfiguration(buildDir: string, configurations: string[]): void {
    const { configuration } = this.#choice;
    if (!configuration || this.#opening.unconfigured) return;
    if (configurations.some((name) => isSameName(name, configuration))) return;
    throw toolFailure(
      'NOT_FOUND',
      `${buildDir} has no configuration "${configuration}".`,
      configurations.length > 0
        ? `It has: ${configurations.join(', ')}. build_project makes another, given configuration and a new buildDir.`
        : 'It has no build type: leave configuration out.',
    );
  }

  #checkCommands({ name, takesCommands }: BuildSystem): void {
    const { buildCommand, testCommand } = this.#choice;
    if (takesCommands || !(buildCommand || testCommand)) return;
    throw invalid(
      `${name} builds and tests a project in its own way, and takes no ${buildCommand ? 'buildCommand' : 'testCommand'}.`,
      'Leave it out, or give both buildCommand and testCommand, and no buildSystem or buildDir.',
    );
  }

  choose(): { system: BuildSystem; place: ProjectPlace } {
    const wanted = this.#wanted();
    const buildDir = this.#existing(wanted);
    const owner = buildDir ? this.#search.ownerOf(buildDir) : undefined;
    const { sourceDir: recorded, configurations = [] } = buildDir ? this.#search.describe(buildDir) : {};
    if (buildDir && recorded) {
      this.#checkCheckout(buildDir, recorded);
      this.#checkConfiguration(buildDir, configurations);
    }
    if (owner && wanted && owner !== wanted)
      throw invalid(`${buildDir} is a build folder of ${owner.name}.`, 'Give another buildDir.');
    const namesSources = this.#projectDir && this.#projectDir !== buildDir;
    const sourceDir = recorded || (owner && buildDir && !namesSources ? dirname(buildDir) : this.#sources());
    const system = owner ?? this.#claimant(sourceDir, wanted);
    this.#checkCommands(system);
    const { configuration, preset, buildCommand, testCommand } = this.#choice;
    const buildSystem = this.#choice.buildSystem?.toLowerCase();
    return { system, place: { sourceDir, buildDir, configuration, preset, buildSystem, buildCommand, testCommand } };
  }
}

/** A folder that is already configured decides the build system; otherwise rank does, unless the call names one. */
export const choosePlace = (ctx: Context<unknown>, chooser: Chooser, choice: ProjectChoice, opening: Opening) =>
  new Placing(ctx, chooser, choice, opening).choose();
