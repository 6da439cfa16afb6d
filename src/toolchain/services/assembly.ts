import type { Slot } from '../../plugin/context.ts';
import type { SourceLine } from '../functions.ts';

export interface AsmLine {
  kind: 'instruction' | 'label' | 'data' | 'alias' | 'directive' | 'comment' | 'blank';
  /** As the compiler wrote it. A whole debug section is one `directive`. */
  text: string;
  /** Without its indent or trailing comment. */
  code: string;
  /** What a label or an alias defines. */
  name?: string;
  /** For an instruction, when the listing was made with `lineInfo`. */
  source?: SourceLine;
}

/** A label and what follows it: a function, or a piece of data. */
export interface AsmBlock {
  /** The label, as written. */
  label: string;
  lines: AsmLine[];
  /** Other labels whose blocks are reached through this one, as through a section anchor. */
  covers?: string[];
}

export interface AsmFunction extends AsmBlock {
  /** As the source's language mangles it: without the underscore that Mach-O adds. */
  symbol: string;
  /** The symbol, until `nameFunctions` demangles it. */
  name: string;
  /** Each place that it has code for, its own first line first. */
  places: SourceLine[];
}

export interface Listing {
  lines: AsmLine[];
  /** A cold part or a clone is a function of its own. */
  functions: AsmFunction[];
  /** Data and aliases, by label. */
  data: Map<string, AsmBlock>;
  /** Labels that other files can see. */
  exported: Set<string>;
  machO: boolean;
}

/** Each drops what it names, as in Compiler Explorer. All are on unless set to false. */
export interface AsmFilters {
  directives?: boolean;
  /** Those that nothing uses, with their data. */
  labels?: boolean;
  commentOnly?: boolean;
}

/** Reads and trims the assembly that compilers write. */
export interface Assembly {
  parse(text: string): Listing;
  /** The whole listing in its own order. With `only`, other functions go, and so does data that these do not use. */
  filter(listing: Listing, filters?: AsmFilters, only?: AsmFunction[]): AsmLine[];
  /** These functions, and after them the data that they use. */
  filterFunctions(listing: Listing, functions: AsmFunction[], filters?: AsmFilters): AsmLine[];
  /** Lines for a reader: tabs as spaces, or with `trim` as little space as will do. */
  format(lines: AsmLine[], trim?: boolean): string;
  /** Every word of a statement that could name a symbol. */
  namesIn(line: AsmLine): string[];
}

export const ASSEMBLY: Slot<Assembly> = { name: 'assembly' };
