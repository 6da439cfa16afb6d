import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import type { BuildFolder, BuildSystem } from 'ce-kit/toolchain';
import type { Watch } from '../../../src/util/file-memo.ts';
import { findRepository, isInside, realPathOf, upwardFrom } from '../../../src/util/paths.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { statOf } from '../../../src/util/signature.ts';

/** Folders that often hold a build folder for each preset. */
const HOLDS_BUILDS = /build|^out$/i;
const STICKY = 0o1000;

/** Finds the folders that build systems claim, by the files that mark them. */
export class FolderSearch {
  /** By rank. */
  readonly systems: BuildSystem[];
  readonly #watch: Watch | undefined;

  constructor(systems: BuildSystem[], watch?: Watch) {
    this.systems = systems;
    this.#watch = watch;
  }

  #holds(folder: string, names: string[]): boolean {
    return names.some((name) => {
      const path = `${folder}${sep}${name}`;
      this.#watch?.(path);
      return existsSync(path);
    });
  }

  #isBuild(folder: string): boolean {
    return this.systems.some(({ buildMarks }) => this.#holds(folder, buildMarks));
  }

  /** The build system whose build folder this is. */
  ownerOf(folder: string): BuildSystem | undefined {
    return this.systems.find(({ buildMarks, partMarks = [] }) => this.#holds(folder, [...buildMarks, ...partMarks]));
  }

  /** The build systems whose sources start here. */
  claimantsOf(folder: string): BuildSystem[] {
    const claimants = this.systems.filter(({ sourceMarks }) => this.#holds(folder, sourceMarks));
    const owner = claimants.length > 0 ? this.ownerOf(folder) : undefined;
    // A generator leaves a Makefile in its build folder.
    return owner && !owner.readsOnly ? claimants.filter(({ takesCommands }) => !takesCommands) : claimants;
  }

  /** Whether a provider keeps this folder for itself, outside the sources. */
  isKept(buildDir: string): boolean {
    const keptBuild = this.ownerOf(buildDir)?.keptBuild;
    const sourceDir = keptBuild && this.describe(buildDir).sourceDir;
    return Boolean(sourceDir && keptBuild(sourceDir) === buildDir);
  }

  /**
   * The sources that a build folder was configured from, when they are not those of the checkout that it lies in, or of
   * `projectDir`. Its commands and tests then name another checkout's files.
   */
  foreignSourceOf(buildDir: string, projectDir?: string): string | undefined {
    const { sourceDir } = this.describe(buildDir);
    if (!sourceDir || this.isKept(buildDir)) return undefined;
    const source = realPathOf(sourceDir);
    const start = realPathOf(projectDir ?? buildDir);
    const repository = findRepository(start);
    const marks = this.ownerOf(buildDir)?.sourceMarks ?? [];
    const isTop = (folder: string) =>
      isInside(folder, repository ?? folder) &&
      !((statOf(folder)?.mode ?? 0) & STICKY) &&
      marks.some((mark) => existsSync(join(folder, mark)));
    const top = projectDir ? start : [...upwardFrom(start)].find(isTop);
    if (!top || isInside(source, top)) return undefined;
    // A work tree may lie inside the checkout that it was made from.
    const isPartOfIt = isInside(top, source) && (!repository || isInside(source, repository));
    return isPartOfIt ? undefined : sourceDir;
  }

  /** Those that providers keep, or that the sources' own files name. */
  #buildsKnownTo(sourceDir: string, claimants: BuildSystem[]): string[] {
    const named = claimants.flatMap((system) => system.namedBuilds?.(sourceDir, this.#watch) ?? []);
    const keepers = this.systems.filter((system) => system.takesCommands || claimants.includes(system));
    return [...named, ...keepers.flatMap((system) => system.keptBuild?.(sourceDir) || [])].filter(
      (folder) => this.#isBuild(folder) && isSamePath(this.describe(folder).sourceDir ?? '', sourceDir),
    );
  }

  describe(buildDir: string): BuildFolder {
    const owner = this.ownerOf(buildDir);
    return { buildDir, buildSystem: owner?.name, configurations: [], ...owner?.describeBuild(buildDir, this.#watch) };
  }

  #foldersIn(folder: string, isWatched = true): string[] {
    if (isWatched) this.#watch?.(folder);
    try {
      return readdirSync(folder, { withFileTypes: true })
        .filter((entry) => !entry.isFile() && entry.name !== '.git')
        .map(({ name }) => join(folder, name));
    } catch {
      return [];
    }
  }

  #buildsAt(folder: string, depth: number): string[] {
    if (this.#isBuild(folder)) return [folder];
    if (depth === 0 || !HOLDS_BUILDS.test(basename(folder))) return [];
    return this.#foldersIn(folder).flatMap((child) => this.#buildsAt(child, depth - 1));
  }

  #buildsUnder(folder: string): string[] {
    return this.#foldersIn(folder).flatMap((child) => this.#buildsAt(child, 2));
  }

  /** Such as ../build, where it says that it was made from this folder. */
  #buildsBeside(sourceDir: string): string[] {
    return this.#foldersIn(dirname(sourceDir), false)
      .filter((other) => other !== sourceDir && HOLDS_BUILDS.test(basename(other)))
      .flatMap((other) => this.#buildsAt(other, 2))
      .filter((folder) => isSamePath(this.describe(folder).sourceDir ?? '', sourceDir));
  }

  /**
   * The build folders in, above and beside the projects that hold these folders, the nearest first.
   * Outside a project it lists no folder, and costs a few stats for each level.
   */
  near(starts: string[]): string[] {
    const found: string[] = [];
    const seen = new Set<string>();
    for (const start of starts) {
      for (let folder = start; !seen.has(folder); folder = dirname(folder)) {
        seen.add(folder);
        // Anyone can leave a build folder in /tmp.
        if (folder !== start && (statOf(folder)?.mode ?? 0) & STICKY) break;
        if (this.#isBuild(folder)) found.push(folder);
        const claimants = this.claimantsOf(folder);
        if (claimants.length > 0) found.push(...this.#buildsUnder(folder), ...this.#buildsBeside(folder));
        else if (this.#isBuild(join(folder, 'build'))) found.push(join(folder, 'build'));
        found.push(...this.#buildsKnownTo(folder, claimants));
        if (existsSync(join(folder, '.git'))) break;
      }
    }
    return this.distinct(found);
  }

  /** For a caller who is sure that there is a build, so that a wider look is worth its cost. */
  within(folder: string): string[] {
    return this.distinct([...(this.ownerOf(folder) ? [folder] : []), ...this.#buildsUnder(folder)]);
  }

  /** Those of the folders that are builds of these sources, or of a part of them. */
  buildsOf(sourceDir: string, folders: string[]): string[] {
    const top = realPathOf(sourceDir);
    return folders.filter((folder) => isInside(realPathOf(this.describe(folder).sourceDir ?? folder), top));
  }

  /** A provider's kept build counts only while the owner has none, and the nearest only. */
  ownersFirst(folders: string[]): string[] {
    const kept = folders.length > 1 ? folders.filter((folder) => this.isKept(folder)) : [];
    if (kept.length === 0) return folders;
    const owners = folders.filter((folder) => !kept.includes(folder));
    return owners.some((folder) => !this.ownerOf(folder)?.readsOnly) ? owners : [...owners, ...kept.slice(0, 1)];
  }

  /** Editors want a link to the compile database at the top of the project. The build folder is where the link leads. */
  distinct(folders: string[]): string[] {
    const byRealPath = new Map<string, string>();
    for (const folder of folders) {
      const owner = this.ownerOf(folder);
      const home = owner?.readsOnly ? dirname(realPathOf(join(folder, owner.buildMarks[0] ?? ''))) : folder;
      const isLinked = !isSamePath(home, folder) && this.ownerOf(home) !== owner;
      const chosen = isLinked && this.ownerOf(home) ? home : folder;
      if (!byRealPath.has(realPathOf(chosen))) byRealPath.set(realPathOf(chosen), chosen);
    }
    return [...byRealPath.values()];
  }
}
