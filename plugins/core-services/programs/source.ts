import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Context, didYouMean, messageOf, toolFailure } from 'ce-kit/plugin';
import { EXTENSIONS, type Language } from 'ce-kit/toolchain';
import { resolveTyped } from '../../../src/util/paths.ts';
import { statOf } from '../../../src/util/signature.ts';
import { entriesOf, inFolder } from '../../../src/util/store.ts';
import { utf16Order } from '../../../src/util/text.ts';

const MAX_SOURCE_BYTES = 256 * 1024 ** 2;
const REFERENCE = /^evidence:([^/]+)\/(.+)$/;

export const isEvidenceReference = (file: string): boolean => file.startsWith('evidence:');

/** The path of a file argument. A view is copied out under its own name, whose extension tells its language. */
export function pathOfArgument(ctx: Context<unknown>, file: string): string {
  if (!isEvidenceReference(file)) return resolveTyped(ctx.host.cwd, file);
  const [, evidenceId = '', view = ''] = REFERENCE.exec(file) ?? [];
  if (!view) throw toolFailure('INVALID_INPUT', `"${file}" names no view.`, 'Write evidence:ID/VIEW.');
  const stored = ctx.ledger.viewPath(evidenceId, view);
  const path = join(ctx.scratch(), evidenceId, view);
  inFolder(dirname(path), () => copyFileSync(stored, path));
  return path;
}

/** Reads a source file and notes its hash, or says why no compiler could use it. */
export function readSource(ctx: Context<unknown>, path: string): Buffer {
  const stats = statOf(path);
  if (!stats)
    throw toolFailure(
      'NOT_FOUND',
      `There is no file ${path}.`,
      `${didYouMean(basename(path), entriesOf(dirname(path)))}Relative paths start from ${ctx.host.cwd}.`,
    );
  if (!stats.isFile())
    throw toolFailure(
      'INVALID_INPUT',
      `${path} is not a regular file.`,
      'Name a source file; for a project, give buildDir and a target or test.',
    );
  if (stats.size > MAX_SOURCE_BYTES)
    throw toolFailure('INVALID_INPUT', `${path} is over the limit of 256 MB.`, 'Split it.');
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw toolFailure('INVALID_INPUT', `Cannot read ${path}: ${messageOf(error)}`, 'Check its permissions.');
  }
  if (utf16Order(bytes))
    throw toolFailure(
      'INVALID_INPUT',
      `${path} is saved as UTF-16, which compilers do not read.`,
      'Save it as UTF-8, for example with: iconv -f utf-16 -t utf-8',
    );
  ctx.noteInput(path, bytes);
  return bytes;
}

export function writeInlineSource(ctx: Context<unknown>, text: string, language: Language): string {
  const name = `example${EXTENSIONS[language][0]}`;
  // A second program of the same call, such as another variant, gets a folder of its own.
  const folder = statOf(join(ctx.scratch(), name)) ? ctx.scratch('source') : ctx.scratch();
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}
