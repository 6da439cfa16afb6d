import type { Context } from 'ce-kit/plugin';
import type { Headers } from 'ce-kit/toolchain';
import { bindFirst } from '../../../src/util/bind.ts';
import { searchFoldersOf, TextIncludeGraph } from './graph.ts';
import { includersOf } from './includers.ts';
import { includesOf, scanIncludes } from './includes.ts';
import { parseMakeRule } from './make-rule.ts';
import { watchedPaths } from './watched-paths.ts';

export const headers = (ctx: Context<unknown>): Headers => ({
  ...bindFirst(ctx, { includesOf, scan: scanIncludes, watchedPaths }),
  includersOf: (commands, files, search) => includersOf(ctx, commands, files, search),
  newGraph: () => new TextIncludeGraph(),
  searchFoldersOf,
  parseMakeRule,
});
