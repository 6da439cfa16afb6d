import type { Slot } from '../plugin/context.ts';
import type { Compiler } from './compiler.ts';
import type { Language, Unit } from './program.ts';

/** The most dangerous first. `critical` is kept for what a runtime tool witnessed. */
export const TIERS = ['critical', 'major', 'minor', 'style', 'unrated'] as const;
export type Tier = (typeof TIERS)[number];

/** `file` is absolute. Lines and columns count from 1, and columns count bytes. */
export interface Place {
  file: string;
  line: number;
  column?: number;
}

/** Replaces the text from its place up to, and not including, the end. */
export interface Edit extends Place {
  endLine: number;
  endColumn: number;
  text: string;
}

export interface StaticFinding extends Place {
  /** The rule's name, as the analyzer's own settings spell it. */
  check: string;
  message: string;
  /** Default: by the check's name, else `unrated`. */
  tier?: Exclude<Tier, 'critical'>;
  /** The path that leads to it, and other places that explain it. */
  notes?: (Place & { message: string })[];
  edits?: Edit[];
}

export interface Analysis {
  findings: StaticFinding[];
  /** Why it did not see the whole file, such as a compile error. The file is then never called clean. */
  incomplete?: string;
  /** What it could not see even so. */
  limitations?: string[];
  /** Its raw output. */
  output?: string;
}

export interface AnalysisRequest {
  /** The compiler that builds the file. */
  compiler: Compiler;
  language: Language;
  /** The path to look for the project's settings from. Absent for a snippet and for the planted case. */
  settingsFrom?: string;
  /** The caller's clang-tidy globs. */
  checks?: string;
}

export interface ReadyAnalyzer {
  /** For people: the program, its version and where its settings came from. */
  description: string;
  /** All that decides its findings apart from the unit and the files that it reads. Leave out the checkout's path. */
  identity: unknown;
  /** The unit's flags have passed the guard. It may be a copy of the file at another revision. */
  analyze(unit: Unit): Promise<Analysis>;
  /** The unit with a compiler and flags that take the `#if` branches that it takes, where those may not be the build's. */
  viewOf?(unit: Unit): Promise<Unit>;
}

export interface Analyzer {
  name: string;
  /** The command that installs or repairs it. */
  install: string;
  /** Valid as C and as C++. It is believed only if it reports `check` in the first and nothing in the second. */
  planted: { buggy: string; repaired: string; check: string };
  /** Says why not when the request is not for it. Throws UNAVAILABLE when its program is missing. */
  prepare(request: AnalysisRequest): Promise<ReadyAnalyzer | { notApplicable: string }>;
}

/** A plugin provides one analyzer, or a list of them. */
export const ANALYZERS: Slot<Analyzer | Analyzer[]> = { name: 'analyzers' };
