import type { Slot } from '../../plugin/context.ts';
import type { BuildFolder, BuildNode, LinkModel, Project, VariantRecipe } from '../build-system.ts';
import type { CompileDatabase } from '../compile-database.ts';
import type { ProjectProgram, ProjectRequest } from '../project.ts';
import type { ProjectTest, TestList, TestRun, TestSelection } from '../tests.ts';

/** How every tool is told which project it works on. Paths are as the user gave them. */
export interface ProjectChoice {
  projectDir?: string;
  /** A path, or a unique end of one. */
  buildDir?: string;
  configuration?: string;
  /** A provider's name, for sources that several could build. */
  buildSystem?: string;
  /** The build system's own name for a set of options. It decides the build folder, unless `buildDir` does. */
  preset?: string;
  buildCommand?: string;
  testCommand?: string;
}

export interface Opening {
  /** With no build folder to be found, the sources alone will do. For tools that build. */
  unconfigured?: boolean;
  /** `buildDir` may name a folder that is yet to be made. */
  mayCreate?: boolean;
}

export interface SideFolder {
  buildDir: string;
  /** The project's own, or its place in the copy. */
  sourceDir: string;
  /** For a variant at a revision: the checkout, and its copy. */
  copy?: { of: string; at: string };
  /** Brings the copy to its revision. Call it before each build. */
  prepare(): Promise<void>;
}

/** Chooses among the providers of the project slot and their build folders. It runs nothing of the project's. */
export interface ProjectFinder {
  /** The one project that a call means. Throws with the choices when there are several. */
  open(choice: ProjectChoice, opening?: Opening): Promise<Project>;
  /**
   * Those that config names, or else those in and around a project: the working folder's, that of `file`, or `projectDir`.
   * With `within`, all that lie just under that folder, whoever they belong to.
   */
  buildFolders(near?: { file?: string; projectDir?: string; within?: string }): BuildFolder[];
  /** Where a provider keeps a variant. `key` is whatever else decides it. */
  sideFolder(project: Project, recipe: VariantRecipe, key?: unknown): Promise<SideFolder>;
  /** The program of a file, a target or a test, from any provider, or `only` from the build system of that name. */
  resolve(request: ProjectRequest, dependsOn: string[], only?: string): Promise<ProjectProgram | undefined>;
  /** Where a file argument leads: from the working folder, or else from the sources of this build. */
  locate(file: string, folder: Pick<BuildFolder, 'buildDir' | 'sourceDir'>): string;
  /** The index of a compile_commands.json, if the file is there. It is read again only when it changes. */
  openDatabase(path: string, watch?: (path: string) => void): Promise<CompileDatabase | undefined>;

  /** For a provider that knows what its build compiles and links. */
  linkModel(nodes: BuildNode[], build: { buildDir: string; sourceDir: string; configuration?: string }): LinkModel;
  /** For a provider with no selection of its own. `failed` names those that failed last time. */
  selectTests(
    tests: ProjectTest[],
    selection: TestSelection,
    failed?: string[],
  ): Pick<TestList, 'tests' | 'unknownNames'>;
  /** Runs a round `repeat` times, and gives each test's first failure and the flaky ones. */
  inRounds(repeat: number, round: () => Promise<TestRun['results']>): Promise<Pick<TestRun, 'results' | 'flaky'>>;
}

export const PROJECT_FINDER: Slot<ProjectFinder> = { name: 'project-finder' };
