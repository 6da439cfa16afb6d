import { dirname } from 'node:path';
import { type Context, isFailure, type Provision, type ToolFailure, toolFailure } from 'ce-kit/plugin';
import {
  type BuildSystem,
  PROJECTS,
  type ProjectFinder,
  type ProjectProgram,
  type ProjectProvider,
  type ProjectRequest,
} from 'ce-kit/toolchain';
import type { Watch } from '../../../src/util/file-memo.ts';
import { resolveTyped } from '../../../src/util/paths.ts';
import { isFile } from '../../../src/util/signature.ts';
import { Chooser, locateFile } from './choose.ts';
import { openDatabase } from './database.ts';
import { linkModel } from './link-model.ts';
import { choosePlace, noteForeign } from './place.ts';
import { guardedSystem, isBuildSystem } from './providers.ts';
import { explainUnknown, type OpenBuild, resolveAmong } from './resolve.ts';
import { FolderSearch } from './search.ts';
import { sideFolderOf } from './side-folder.ts';
import { inRounds, selectTests } from './test-runs.ts';

class Finder implements ProjectFinder {
  readonly #ctx: Context<unknown>;
  readonly #systems: BuildSystem[];
  /** These still claim their folders and serve whole projects, but lend no flags to a tool that was given a file. */
  readonly #switchedOff: Set<BuildSystem>;
  readonly #resolvers: Provision<ProjectProvider>[];
  readonly #configured: string[];

  constructor(ctx: Context<unknown>, provisions: Provision<ProjectProvider>[]) {
    const systems = provisions
      .filter(isBuildSystem)
      .map((provision) => ({ ...provision, system: guardedSystem(ctx, provision) }));
    this.#ctx = ctx;
    this.#systems = systems.map(({ system }) => system).sort((a, b) => a.rank - b.rank);
    this.#switchedOff = new Set(systems.flatMap(({ system, switchedOff }) => (switchedOff ? [system] : [])));
    this.#resolvers = provisions.filter(
      (provision) =>
        !isBuildSystem(provision) || (provision.provider.buildMarks.length === 0 && !provision.switchedOff),
    );
    this.#configured = provisions.flatMap(({ provider }) =>
      Array.isArray(provider.buildDirs) ? provider.buildDirs : [],
    );
  }

  #chooser(watch?: Watch): Chooser {
    return new Chooser(this.#ctx.host, new FolderSearch(this.#systems, watch), this.#configured);
  }

  open: ProjectFinder['open'] = async (choice, opening = {}) => {
    const { system, place } = choosePlace(this.#ctx, this.#chooser(), choice, opening);
    return system.open(place);
  };

  buildFolders: ProjectFinder['buildFolders'] = ({ file, projectDir, within } = {}) => {
    const absolute = (path: string | undefined) => path && resolveTyped(this.#ctx.host.cwd, path);
    const chooser = this.#chooser();
    const near = { file: absolute(file), projectDir: absolute(projectDir) };
    return (within ? chooser.search.within(within) : chooser.known(near)).map((folder) =>
      chooser.search.describe(folder),
    );
  };

  sideFolder: ProjectFinder['sideFolder'] = (project, recipe, key) => sideFolderOf(this.#ctx, project, recipe, key);

  locate: ProjectFinder['locate'] = (file, folder) => locateFile(this.#ctx.host.cwd, file, folder);

  openDatabase = openDatabase;

  linkModel: ProjectFinder['linkModel'] = (nodes, build) => linkModel(this.#ctx, nodes, build);

  selectTests: ProjectFinder['selectTests'] = (tests, selection, failed) =>
    selectTests(this.#ctx, tests, selection, failed);

  inRounds: ProjectFinder['inRounds'] = (repeat, round) => inRounds(this.#ctx, repeat, round);

  async #buildsFor(request: ProjectRequest, watch: Watch, only: string | undefined): Promise<OpenBuild[]> {
    const file = request.file && resolveTyped(this.#ctx.host.cwd, request.file);
    if (file && !isFile(file)) watch(dirname(file));
    const chooser = this.#chooser(watch);
    const near = { file, projectDir: request.projectDir && resolveTyped(this.#ctx.host.cwd, request.projectDir) };
    const folders = request.buildDir
      ? [chooser.buildDir(request, near)]
      : chooser.search.ownersFirst(chooser.known(near));
    const builds: OpenBuild[] = [];
    for (const buildDir of folders) {
      const system = chooser.search.ownerOf(buildDir);
      if (!system) this.#ctx.noteLimitation(`${buildDir} is not configured, so it was passed over.`);
      if (!system || this.#switchedOff.has(system) || (only ?? system.name) !== system.name) continue;
      const foreign = chooser.search.foreignSourceOf(buildDir);
      if (foreign) noteForeign(this.#ctx, buildDir, foreign, Boolean(request.buildDir));
      if (foreign && !request.buildDir) continue;
      const { sourceDir = dirname(buildDir) } = chooser.search.describe(buildDir);
      builds.push(
        (await system.open({ sourceDir, buildDir, configuration: request.configuration, watch })) as OpenBuild,
      );
    }
    return builds;
  }

  /** One provider's refusal stops no other from being asked. It is the answer only if none knows better. */
  async resolve(request: ProjectRequest, dependsOn: string[], only?: string): Promise<ProjectProgram | undefined> {
    const { file, buildDir, configuration, target, test } = request;
    let builds: OpenBuild[] = [];
    let refusal: ToolFailure | undefined;
    try {
      if (file || target || test) builds = await this.#buildsFor(request, (path) => void dependsOn.push(path), only);
      const found = builds.length > 0 ? await resolveAmong(this.#ctx, request, builds) : undefined;
      if (found) return found;
    } catch (error) {
      if (!isFailure(error) || this.#ctx.signal.aborted) throw error;
      refusal = error;
    }
    if (only) return undefined;

    const failures: ToolFailure[] = [];
    for (const { attempt } of this.#resolvers) {
      const { value, failure } = await attempt('find a program', async (provider) => {
        const found = await provider.resolve(request, dependsOn);
        if (found && !Array.isArray(found.commands?.[0]?.argv)) throw new Error('its answer has no compile command');
        return found;
      });
      if (value) return value;
      if (failure) failures.push(failure);
    }
    if (refusal) throw refusal;
    if (builds.length > 0) explainUnknown(this.#ctx, request, builds);
    if (!(buildDir || configuration || target || test)) return undefined;
    throw (
      failures[0] ??
      toolFailure(
        'NOT_FOUND',
        `No project knows ${test ?? target ?? file ?? buildDir}.`,
        'Give buildDir, a configured build folder, with a file, a target or a test.',
      )
    );
  }
}

export const projectFinder = async (ctx: Context<unknown>): Promise<ProjectFinder> =>
  new Finder(ctx, await ctx.provisions(PROJECTS));
