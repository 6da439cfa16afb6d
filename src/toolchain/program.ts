import type { ExecResult } from '../plugin/process.ts';
import type { Compiler } from './compiler.ts';

export const LANGUAGES = ['c', 'c++', 'rust', 'llvm-ir'] as const;
export type Language = (typeof LANGUAGES)[number];

/** One source file and how it is compiled. */
export interface Unit {
  file: string;
  language: Language;
  flags: string[];
  /** Where the compiler runs, and where relative paths in `flags` start. */
  directory: string;
  /** Set when this file is built by another compiler than the rest. */
  compiler?: Compiler;
  /** Its flags come from a project that the user has not vouched for, so whatever carries them runs in the sandbox. */
  untrusted?: boolean;
}

export interface RunSettings {
  args: string[];
  stdin?: string;
  env: Record<string, string>;
  timeoutS: number;
  /** Default: an empty scratch folder. */
  cwd?: string;
  /** What the sandbox lets it reach beside its own folder. */
  readable?: string[];
  writable?: string[];
  /** It may write in these too, but what it writes is thrown away. */
  overlaid?: string[];
  /** A test's pass rule. Where there is one, passing or failing is the behaviour, and the output is not. */
  passes?(run: ExecResult): boolean;
  /** Runs a test's fixtures before and after it. */
  around?<Value>(run: () => Promise<Value>): Promise<Value>;
}

/** Everything needed to build a program again with other flags or another compiler, and to run it. */
export interface Program {
  compiler: Compiler;
  /** The first is the file that the call is about. */
  units: [Unit, ...Unit[]];
  linkFlags: string[];
  run: RunSettings;
  /** The first unit came as text and lives in scratch space. */
  inline: boolean;
  /** Files, other than sources, that decided the above. */
  dependsOn: string[];
  /** Set when a project gave the flags. */
  project?: { buildDir: string; sourceDir?: string; configuration?: string; target?: string; test?: string };
}

export interface Pair {
  suspect: Program;
  reference: Program;
}
