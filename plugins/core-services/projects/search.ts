import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import type { BuildFolder, BuildSystem } from 'ce-kit/toolchain';
import type { Watch } from '../../../src/util/file-memo.ts';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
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
    return this.systems.filter(({ sourceMarks }) => this.#holds(folder, sourceMarks));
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
        if (this.claimantsOf(folder).length > 0)
          found.push(...this.#buildsUnder(folder), ...this.#buildsBeside(folder));
        else if (this.#isBuild(join(folder, 'build'))) found.push(join(folder, 'build'));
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
