import type { Slot } from '../../plugin/context.ts';
import type { Listing } from './assembly.ts';

export type Named<Item> = Item & { name: string };

/** Readable C++ and Rust names. Other symbols stay as they are. */
export interface Demangler {
  /** By symbol. One that is not mangled has no entry. */
  demangle(symbols: Iterable<string>): Promise<Map<string, string>>;
  demangleText(text: string): Promise<string>;
  /** The mangled names in a text, outside its strings. */
  mangledIn(text: string): string[];
  /** The text with the names that `demangle` gave in place of their symbols. */
  withNames(text: string, names: Map<string, string>): string;
  named<Item extends { symbol: string }>(items: Item[]): Promise<Named<Item>[]>;
  /** Gives each function its readable `name`. Symbols in `also` are demangled by the same process. */
  nameFunctions(listing: Listing, also?: string[]): Promise<Map<string, string>>;
}

export const DEMANGLER: Slot<Demangler> = { name: 'demangler' };
