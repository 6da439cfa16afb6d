import type { Context } from 'ce-kit/plugin';
import type { Assembly, Demangler } from 'ce-kit/toolchain';
import { bindFirst } from '../../../src/util/bind.ts';
import { demangle, demangleText, mangledIn, nameFunctions, withNames, withReadableNames } from './demangle.ts';
import { filterFunctions, filterListing } from './filter.ts';
import { formatLines } from './format.ts';
import { parseListing } from './listing.ts';
import { namesIn } from './statement.ts';

export const assembly: Assembly = {
  parse: parseListing,
  filter: filterListing,
  filterFunctions,
  format: formatLines,
  namesIn,
};

export const demangler = (ctx: Context<unknown>): Demangler => ({
  ...bindFirst(ctx, { demangle, demangleText, nameFunctions }),
  named: (items) => withReadableNames(ctx, items),
  mangledIn,
  withNames,
});
