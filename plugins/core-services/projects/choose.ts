import { existsSync } from 'node:fs';
import { dirname, normalize, resolve, sep } from 'node:path';
import { didYouMean, type HostInfo, isFailure, toolFailure } from 'ce-kit/plugin';
import type { BuildFolder, BuildSystem, Opening, ProjectChoice, ProjectPlace } from 'ce-kit/toolchain';
import { displayPath, resolveTyped } from '../../../src/util/paths.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { isFolder } from '../../../src/util/signature.ts';
import { isSameName } from '../../../src/util/wording.ts';
import type { FolderSearch } from './search.ts';

const CONFIGURE_FIX = 'Configure the project (ce-kit build_project), or give buildDir.';

export function locateFile(cwd: string, file: string, folder: Pick<BuildFolder, 'buildDir' | 'sourceDir'>): string {
  const here = resolveTyped(cwd, file);
  if (existsSync(here)) return here;
  const there = resolve(folder.sourceDir ?? dirname(folder.buildDir), file);
  return existsSync(there) ? there : here;
}

/** Decides which build system and which folders a call means. */
export class Chooser {
  readonly search: FolderSearch;
  readonly #host: HostInfo;
  /** From config or the command line. Where there are any, none is searched for. */
  readonly #configured: string[];

  constructor(host: HostInfo, search: FolderSearch, configured: string[]) {
    this.search = search;
    this.#host = host;
    this.#configured = configured;
  }

  /** `file` and `projectDir` are absolute. */
  known({ file, projectDir }: { file?: string; projectDir?: string } = {}): string[] {
    const { search } = this;
    const { cwd } = this.#host;
    if (projectDir && search.ownerOf(projectDir) && search.claimantsOf(projectDir).length === 0)
      return search.distinct([projectDir]);
    if (projectDir) {
      const configured = search.buildsOf(projectDir, this.#configured).filter((folder) => search.ownerOf(folder));
      const found = () => search.buildsOf(projectDir, [...search.near([projectDir]), ...search.within(projectDir)]);
      return search.distinct(configured.length > 0 ? configured : found());
    }
    if (this.#configured.length > 0) return search.distinct(this.#configured);
    const near = search.near(file ? [dirname(file), cwd] : [cwd]);
    if (file || near.length > 0) return near;
    return search.ownerOf(cwd) ? [cwd] : search.within(cwd);
  }

  #listed(folders: string[]): string {
    return folders.map((folder) => displayPath(folder, this.#host.cwd)).join(', ');
  }

  /** A relative build folder starts from the working folder, or else from the project's. */
  #pathOf(buildDir: string, projectDir: string | undefined): string {
    const [here, there] = [this.#host.cwd, projectDir ?? this.#host.cwd].map((base) => resolveTyped(base, buildDir));
    return (this.search.ownerOf(here as string) || !this.search.ownerOf(there as string) ? here : there) as string;
  }

  /** Each filter applies only if it leaves something, so that what is left can say what it lacks. */
  #narrowed(folders: string[], { configuration }: ProjectChoice, projectDir: string | undefined): string[] {
    const filters: ((folder: BuildFolder) => unknown)[] = [
      // A copy of the compile database at the top of the project is no second build.
      ({ buildDir }) => !this.search.ownerOf(buildDir)?.readsOnly,
      ({ sourceDir = '' }) => projectDir && isSamePath(sourceDir, projectDir),
      ({ configurations }) => configuration && configurations.some((name) => isSameName(name, configuration)),
    ];
    let left = folders.length > 1 ? folders.map((folder) => this.search.describe(folder)) : [];
    for (const filter of filters) if (left.some(filter)) left = left.filter(filter);
    return left.length > 0 ? left.map(({ buildDir }) => buildDir) : folders;
  }

  /** The one build folder that a call means: `buildDir` is its path or a unique end of it, or there is only one. */
  buildDir(choice: ProjectChoice, near: { file?: string; projectDir?: string } = {}): string {
    const { search } = this;
    const given = choice.buildDir;
    const path = given ? this.#pathOf(given, near.projectDir) : undefined;
    if (path && search.ownerOf(path)) return path;
    const known = this.known(near).filter(
      (folder) => !choice.buildSystem || search.ownerOf(folder)?.name === choice.buildSystem,
    );
    const ending = sep + normalize(given ?? '').replace(/^[\\/]|[\\/]$/g, '');
    const matches = given
      ? known.filter((folder) => folder.endsWith(ending))
      : this.#narrowed(known, choice, near.projectDir);
    const [only] = matches;
    if (only && matches.length === 1 && search.ownerOf(only)) return only;
    if (matches.length > 1)
      throw toolFailure(
        'INVALID_INPUT',
        `There are several build folders: ${this.#listed(matches)}.`,
        'Give buildDir.',
      );
    const named = only ?? path;
    if (!named)
      throw toolFailure(
        'NOT_FOUND',
        `No build folder was found near ${near.projectDir ?? this.#host.cwd}.`,
        CONFIGURE_FIX,
      );
    const marks = search.systems.flatMap(({ buildMarks, partMarks = [] }) => [...buildMarks, ...partMarks]);
    throw toolFailure(
      'NOT_FOUND',
      isFolder(named)
        ? `${named} is not a build folder: it holds none of ${marks.join(', ')}.`
        : `There is no build folder ${named}.`,
      known.length > 0 && !only ? `The build folders are: ${this.#listed(known)}.` : CONFIGURE_FIX,
    );
  }

  #named(name: string): BuildSystem {
    const system = this.search.systems.find((candidate) => isSameName(candidate.name, name));
    if (system) return system;
    const names = this.search.systems.map((candidate) => candidate.name);
    const fix = `${didYouMean(name, names)}The build systems are: ${names.join(', ')}.`;
    throw toolFailure('INVALID_INPUT', `There is no build system "${name.slice(0, 80)}".`, fix);
  }

  #sourceDir(projectDir: string | undefined): string {
    const { cwd, projectRoot } = this.#host;
    return projectDir ?? (this.search.claimantsOf(cwd).length > 0 ? cwd : projectRoot);
  }

  #claimant(sourceDir: string, wanted: BuildSystem | undefined): BuildSystem {
    const system = wanted ?? this.search.claimantsOf(sourceDir)[0];
    if (system) return system;
    const marks = this.search.systems.flatMap(({ sourceMarks, readsOnly }) => (readsOnly ? [] : sourceMarks));
    throw toolFailure(
      'NOT_FOUND',
      `${sourceDir} has no ${marks.join(' or ')}.`,
      'Give projectDir, the top folder of a project.',
    );
  }

  /** The build folder to use, or nothing where the sources alone are to be opened. */
  #existing(choice: ProjectChoice, projectDir: string | undefined, opening: Opening): string | undefined {
    const { search } = this;
    const { buildDir, preset } = choice;
    if (preset && !buildDir) return undefined;
    const isSource = (folder: string) => search.claimantsOf(folder).some(({ readsOnly }) => !readsOnly);
    const path = buildDir && this.#pathOf(buildDir, projectDir);
    if (opening.mayCreate && path && (preset || isFolder(path))) return path;
    try {
      const found = this.buildDir(choice, { projectDir });
      const isPassive = opening.unconfigured && !buildDir && search.ownerOf(found)?.readsOnly;
      return isPassive && isSource(this.#sourceDir(projectDir)) ? undefined : found;
    } catch (error) {
      if (!isFailure(error, 'NOT_FOUND') || !opening.unconfigured || (buildDir && !opening.mayCreate)) throw error;
      return opening.mayCreate ? path || (projectDir ? undefined : this.#configured[0]) : undefined;
    }
  }

  /** A folder that is already configured decides the build system; otherwise rank does, unless the call names one. */
  choose(given: ProjectChoice, opening: Opening): { system: BuildSystem; place: ProjectPlace } {
    const wanted = given.buildSystem ? this.#named(given.buildSystem) : undefined;
    const projectDir = given.projectDir ? resolveTyped(this.#host.cwd, given.projectDir) : undefined;
    if (projectDir && !isFolder(projectDir))
      throw toolFailure('NOT_FOUND', `There is no folder ${projectDir}.`, 'Correct "projectDir".');
    const buildDir = this.#existing({ ...given, buildSystem: wanted?.name }, projectDir, opening);
    const owner = buildDir ? this.search.ownerOf(buildDir) : undefined;
    const recorded = buildDir && this.search.describe(buildDir).sourceDir;
    const namesSources = projectDir && projectDir !== buildDir;
    if (recorded && namesSources && opening.mayCreate && !isSamePath(recorded, projectDir))
      throw toolFailure(
        'INVALID_INPUT',
        `${buildDir} was configured from ${recorded}.`,
        'Delete it, or give another buildDir.',
      );
    if (owner && wanted && owner !== wanted)
      throw toolFailure('INVALID_INPUT', `${buildDir} is a build folder of ${owner.name}.`, 'Give another buildDir.');
    const sourceDir =
      recorded || (owner && buildDir && !namesSources ? dirname(buildDir) : this.#sourceDir(projectDir));
    const { configuration, preset, buildCommand, testCommand } = given;
    return {
      system: owner ?? this.#claimant(sourceDir, wanted),
      place: { sourceDir, buildDir, configuration, preset, buildCommand, testCommand },
    };
  }
}
