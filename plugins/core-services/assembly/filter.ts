import type { AsmBlock, AsmFilters, AsmFunction, AsmLine, Listing } from 'ce-kit/toolchain';
import { namesIn } from './statement.ts';

/** The names that these blocks use, directly or through data, and the data reached on the way. */
function reach(listing: Listing, roots: AsmBlock[]): { used: Set<string>; blocks: Set<AsmBlock> } {
  const used = new Set<string>();
  const blocks = new Set(roots);
  const add = (name: string) => {
    used.add(name);
    const block = listing.data.get(name);
    if (!block || blocks.has(block)) return undefined;
    blocks.add(block);
    return block;
  };
  // What an anchor covers is added with it, so that the two stay together.
  const use = (name: string) => add(name)?.covers?.forEach(add);
  // A set's iterator also visits what is added on the way.
  for (const block of blocks) {
    used.add(block.label);
    block.covers?.forEach(use);
    for (const line of block.lines) if (line.kind !== 'directive') namesIn(line).forEach(use);
  }
  return { used, blocks };
}

function keeper(used: Set<string>, { directives = true, labels = true, commentOnly = true }: AsmFilters) {
  return ({ kind, name = '' }: AsmLine): boolean => {
    if (kind === 'label') return !labels || used.has(name) || /^\d/.test(name);
    if (kind === 'directive') return !directives;
    return kind === 'comment' ? !commentOnly : kind !== 'blank';
  };
}

/** These functions, and after them the data that they use. */
export function filterFunctions(listing: Listing, functions: AsmFunction[], filters: AsmFilters = {}): AsmLine[] {
  const { used, blocks } = reach(listing, functions);
  return [...blocks].flatMap(({ lines }) => lines).filter(keeper(used, filters));
}

/** The whole listing in its own order. With `only`, other functions go, and so does data that these do not use. */
export function filterListing(listing: Listing, filters: AsmFilters = {}, only?: AsmFunction[]): AsmLine[] {
  const { directives = true, labels = true } = filters;
  const data = [...listing.data.values()];
  const roots = only ? [] : data.filter(({ label }) => !labels || listing.exported.has(label));
  const { used, blocks } = reach(listing, [...(only ?? listing.functions), ...roots]);
  const dropped = new Set<AsmLine>();
  const live = new Set<AsmLine>();
  for (const block of [...listing.functions, ...data])
    for (const line of block.lines) (blocks.has(block) ? live : dropped).add(line);
  const keeps = keeper(used, filters);
  return listing.lines.filter((line) => {
    if (line.kind === 'data' || line.kind === 'alias') return !directives || live.has(line);
    return keeps(line) && !(only && dropped.has(line));
  });
}
