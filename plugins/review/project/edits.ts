import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, isFailure } from 'ce-kit/plugin';
import { type ChangedFile, REVISIONS } from 'ce-kit/toolchain';
import { changedLines, type Span } from '../lines/changed.ts';
import { type Outline, outlineOf } from '../lines/outline.ts';
import { type Change, isInSubmodule } from './change.ts';

/** What a change did to one file of code. */
export interface Edit {
  path: string;
  /** Only its comments or its layout differ. */
  isCosmetic: boolean;
  /** The lines that some command must compile. A submodule's are another project's, and only their effect counts. */
  code?: { outline: Outline; lines: Span[] };
  /** Git lists it, and it is not there, as in a sparse checkout. */
  isAbsent?: boolean;
}

async function textAtBase(ctx: Context<unknown>, root: string, base: string, path: string): Promise<string> {
  try {
    return await (await ctx.use(REVISIONS)).git(root, ['cat-file', 'blob', `${base}:${path}`], { quiet: true });
  } catch (error) {
    // Every line then counts as changed.
    if (isFailure(error, 'TOOL_FAILED')) return '';
    throw error;
  }
}

/** Only a directive's end depends on where lines break. */
const tokensOf = ({ lines }: Outline): string =>
  lines.map(({ text }) => (text.startsWith('#') ? `\n${text}\n` : text)).join(' ');

export async function editOf(ctx: Context<unknown>, root: string, change: Change, file: ChangedFile): Promise<Edit> {
  const { path, oldPath = path, status } = file;
  if (status === 'deleted' || isInSubmodule(change, path)) return { path, isCosmetic: false };
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  if (!stats?.isFile()) return { path, isCosmetic: false, isAbsent: !stats };
  const outline = outlineOf(readFileSync(join(root, path), 'utf8'));
  const before = outlineOf(status === 'added' ? '' : await textAtBase(ctx, root, change.base, oldPath));
  const isCosmetic = status === 'modified' && tokensOf(before) === tokensOf(outline);
  return { path, isCosmetic, code: { outline, lines: isCosmetic ? [] : changedLines(before, outline) } };
}
