import type { Slot } from '../../plugin/context.ts';
import type { Compiler } from '../compiler.ts';
import type { Unit } from '../program.ts';
import type { CompileCommand } from '../project.ts';

/** All that a compilation could read under any macros, short of the compiler's own folders. */
export interface IncludeReach {
  /** Real paths, the source's included. */
  files: Set<string>;
  /** The last part of each included name, whether or not a file has it. */
  names: Set<string>;
  computed: boolean;
  /** Set when a file asks whether a header exists: the last part of each name that is asked about in plain text. */
  probed?: Set<string>;
}

export interface Includes {
  /** Real paths of all that the compiler reads: the source, then its headers, the system's too. */
  files: string[];
  /** Included names that lead to no file, such as a header that is yet to be generated. */
  missing: string[];
  /** The symbolic links that it went through on the way to them. */
  links?: string[];
  /** Why the preprocessor did not finish. The lists then say nothing. */
  failure?: string;
}

export interface Includer<Command> {
  command: Command;
  /** Those of the wanted files that it reads, spelled as they were given. */
  files: string[];
  /** Why the preprocessor could not confirm it. It then rests on the text of `#include` lines, and may be too much. */
  unconfirmed?: string;
}

export interface IncluderSearch {
  /** The project's source and build folders, as `compilerOfCommand` takes them. */
  projectFolders: string[];
  /** Count an `#include` in a branch that this compiler skips, since another may take it. */
  anyBranch?: boolean;
}

/** Follows `#include` lines as text and runs nothing. It reads each file once, so make a new one for each call. */
export interface IncludeGraph {
  reachOf(source: Pick<Unit, 'file' | 'flags' | 'directory'> | CompileCommand): IncludeReach;
}

/** Which files a compilation reads. */
export interface Headers {
  /** Asks the preprocessor. The answer is kept until one of the files, or a folder that is searched, changes. */
  includesOf(compiler: Compiler, unit: Unit): Promise<Includes>;
  /** The same for a passing copy of the sources, of which nothing is kept. */
  scan(compiler: Compiler, unit: Unit): Promise<Includes>;
  /**
   * For `Answer.cache`: every file, folder and link whose change could make a compilation read other text than it did.
   * `read` is what its dependency file lists. Nothing, when that cannot be known.
   */
  watchedPaths(compiler: Compiler, unit: Unit, read: string[]): Promise<string[] | undefined>;
  /** The commands that read any of `files` (absolute; a deleted one counts where it is still named) through `#include`. */
  includersOf<Command extends CompileCommand>(
    commands: readonly Command[],
    files: readonly string[],
    search: IncluderSearch,
  ): Promise<Includer<Command>[]>;
  newGraph(): IncludeGraph;
  /** The folders that a command adds to the include path. */
  searchFoldersOf(source: Pick<Unit, 'file' | 'flags' | 'directory'> | CompileCommand): string[];
  /** The prerequisites of the first rule in a dependency file, as `cc -M` writes it. */
  parseMakeRule(text: string): string[];
}

export const HEADERS: Slot<Headers> = { name: 'headers' };
