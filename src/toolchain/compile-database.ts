import type { CompileCommand } from 'ce-kit/toolchain';

/** An entry as it is written. */
export interface DatabaseEntry {
  directory: string;
  file: string;
  command?: string;
  arguments?: string[];
  output?: string;
}

/** What is kept in memory of an entry. The command stays on disk until it is wanted. */
export interface DatabasePlace {
  file: string;
  /** Told by the object's path, in a database that CMake wrote. */
  target?: string;
  configuration?: string;
  offset: number;
  length: number;
}

export interface CompileDatabase {
  path: string;
  places: DatabasePlace[];
  placesOf(file: string): DatabasePlace[];
  entryAt(place: DatabasePlace): DatabaseEntry;
  commandAt(place: DatabasePlace): CompileCommand;
}

export const DATABASE_NAME = 'compile_commands.json';
