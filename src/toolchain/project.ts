import type { Slot } from '../plugin/context.ts';
import type { Program, RunSettings } from './program.ts';

/** A compiler's command line as a build system runs it. */
export interface CompileCommand {
  file: string;
  directory: string;
  argv: string[];
  /** In a unity build: the sources that are compiled as one, in order. `file` is one of them, or the generated file. */
  unity?: string[];
}

export interface ProjectRequest {
  /** As the user gave it: absolute, or relative to the working folder or to a source folder. */
  file?: string;
  projectDir?: string;
  buildDir?: string;
  configuration?: string;
  target?: string;
  test?: string;
  /** The caller will link and run it, so it needs every file of the program. */
  whole: boolean;
  /** The caller brings its own `main`, so `target` may be a library: its files and libraries, and those of what it uses. */
  asLibrary?: boolean;
}

export interface ProjectProgram {
  /** The requested file first. */
  commands: [CompileCommand, ...CompileCommand[]];
  linkFlags: string[];
  run?: Partial<RunSettings>;
  project: NonNullable<Program['project']>;
}

export interface ProjectProvider {
  /** The build folders that config or the command line names. */
  buildDirs?: string[];
  /**
   * Gives nothing when it does not know the request. Either way it adds to `dependsOn` each path whose change,
   * appearance or removal could alter its answer.
   */
  resolve(request: ProjectRequest, dependsOn: string[]): Promise<ProjectProgram | undefined>;
}

export const PROJECTS: Slot<ProjectProvider> = { name: 'projects' };
