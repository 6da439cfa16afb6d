import { existsSync } from 'node:fs';
import { dirname, normalize, resolve, sep } from 'node:path';
import { type HostInfo, toolFailure } from 'ce-kit/plugin';
import type { BuildFolder, ProjectChoice } from 'ce-kit/toolchain';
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

/** Decides which build folder a call means. */
export class Chooser {
  readonly search: FolderSearch;
  readonly #host: HostInfo;
  /** From config or the command line. Where there are any, none is searched for. */
  readonly configured: string[];

  constructor(host: HostInfo, search: FolderSearch, configured: string[]) {
    this.search = search;
    this.#host = host;
    this.configured = configured;
  }

  /** `file` and `projectDir` are absolute. */
  known({ file, projectDir }: { file?: string; projectDir?: string } = {}): string[] {
    const { search } = this;
    const { cwd } = this.#host;
    if (projectDir && search.ownerOf(projectDir) && search.claimantsOf(projectDir).length === 0)
      return search.distinct([projectDir]);
    if (projectDir) {
      const configured = search.buildsOf(projectDir, this.configured).filter((folder) => search.ownerOf(folder));
      const found = () => search.buildsOf(projectDir, [...search.near([projectDir]), ...search.within(projectDir)]);
      return search.distinct(configured.length > 0 ? configured : found());
    }
    if (this.configured.length > 0) return search.distinct(this.configured);
    const near = search.near(file ? [dirname(file), cwd] : [cwd]);
    if (file || near.length > 0) return near;
    return search.ownerOf(cwd) ? [cwd] : search.within(cwd);
  }

  #listed(folders: string[]): string {
    return folders.map((folder) => displayPath(folder, this.#host.cwd)).join(', ');
  }

  /** A relative build folder starts from the working folder, or else from the project's. */
  pathOf(buildDir: string, projectDir: string | undefined): string {
    const [here, there] = [this.#host.cwd, projectDir ?? this.#host.cwd].map((base) => resolveTyped(base, buildDir));
    return (this.search.ownerOf(here as string) || !this.search.ownerOf(there as string) ? here : there) as string;
  }

  /** Each filter applies only if it leaves something, so that what is left can say what it lacks. */
  #narrowed(folders: string[], { configuration }: ProjectChoice, projectDir: string | undefined): string[] {
    const filters: ((folder: BuildFolder) => unknown)[] = [
      ({ buildDir }) => !this.search.foreignSourceOf(buildDir),
      // A copy of the compile database at the top of the project is no second build.
      ({ buildDir }) => !this.search.ownerOf(buildDir)?.readsOnly,
      ({ sourceDir = '' }) => projectDir && isSamePath(sourceDir, projectDir),
      ({ configurations }) => configuration && configurations.some((name) => isSameName(name, configuration)),
    ];
    let left = folders.length > 1 ? folders.map((folder) => this.search.describe(folder)) : [];
    for (const filter of filters) if (left.some(filter)) left = left.filter(filter);
    return this.search.ownersFirst(left.length > 0 ? left.map(({ buildDir }) => buildDir) : folders);
  }

  /** The one build folder that a call means: `buildDir` is its path or a unique end of it, or there is only one. */
  buildDir(choice: ProjectChoice, near: { file?: string; projectDir?: string } = {}): string {
    const { search } = this;
    const given = choice.buildDir;
    const path = given ? this.pathOf(given, near.projectDir) : undefined;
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
}
