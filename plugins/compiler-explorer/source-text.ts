import { toolFailure } from 'ce-kit/plugin';
import { PROGRAMS } from 'ce-kit/toolchain';
import { shellLine } from '../../src/util/shell-words.ts';
import { decodeText } from '../../src/util/text.ts';
import type { ExplorerContext } from './options.ts';

/** The one text that an instance or a link gets. */
export async function sourceTextOf(
  ctx: ExplorerContext,
  { file, source }: { file?: string; source?: string },
): Promise<string> {
  if ((file === undefined) === (source === undefined))
    throw toolFailure('INVALID_INPUT', 'Exactly one of "file" and "source" is needed.', 'Give one of them.');
  if (file === undefined) return source ?? '';
  const programs = await ctx.use(PROGRAMS);
  const text = decodeText(programs.readSource(programs.pathOf(file)));
  if (/^[ \t]*#[ \t]*include[ \t]*"/m.test(text))
    ctx.noteLimitation(`Only ${file} itself is included, not the headers beside it.`);
  return text;
}

export const optionsTextOf = ({ options = '', flags = [] }: { options?: string; flags?: string[] }): string =>
  `${options} ${shellLine(flags)}`.trim();
