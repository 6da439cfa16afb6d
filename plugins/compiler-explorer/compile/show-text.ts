import { type Context, toolFailure } from 'ce-kit/plugin';
import { chooseFunctions, DEMANGLER, functionsOfIr } from 'ce-kit/toolchain';
import { counted } from '../../../src/util/wording.ts';
import type { Shown } from './schema.ts';
import { noSuchFunction } from './show-assembly.ts';

export const isLlvmIr = (text: string): boolean => /^(; ModuleID|source_filename)/.test(text);

/** The functions of one of gcc's dumps, each under a heading with its name and its symbol. */
function functionsOfDump(dump: string) {
  return dump.split(/^(?=;; Function )/m).flatMap((text) => {
    const symbol = /\(\*?([\w.$]+), funcdef_no=/.exec(text.slice(0, text.indexOf('\n')))?.[1];
    return symbol ? [{ symbol, text: text.trimEnd() }] : [];
  });
}

const linesOf = (text: string): string => counted(text.trimEnd().split('\n').length, 'line');

/** IR or preprocessed source. The view's name lets another tool take it as a file. */
export async function showText(
  ctx: Context<unknown>,
  text: string,
  kind: 'ir' | 'preprocessed',
  { function: wanted, language }: { function?: string; language: string },
): Promise<Shown> {
  const views = {
    ir: isLlvmIr(text) ? 'ir.ll' : 'ir',
    preprocessed: `preprocessed.${language === 'c++' ? 'ii' : 'i'}`,
  };
  const noun = kind === 'ir' ? 'optimised IR' : 'preprocessed source';
  ctx.saveView(views[kind], text);
  if (!wanted) return { what: `${linesOf(text)} of ${noun}`, text: text.trim(), view: views[kind] };
  if (kind === 'preprocessed')
    throw toolFailure('INVALID_INPUT', '"function" does not apply to preprocessed source.', 'Leave it out.');

  const found = isLlvmIr(text) ? functionsOfIr(text) : functionsOfDump(text);
  const demangler = await ctx.use(DEMANGLER);
  const names = await demangler.demangle(found.map(({ symbol }) => symbol));
  const all = found.map((one) => ({ ...one, name: names.get(one.symbol) ?? one.symbol }));
  const chosen = chooseFunctions(all, wanted);
  if (chosen.length === 0) throw noSuchFunction(wanted, all, 'It may have been inlined. In IR, choose by name.');
  const part = chosen.map((one) => one.text.trimEnd()).join('\n\n');
  return { what: `${linesOf(part)} of ${noun}`, text: part, functions: chosen.map(({ name }) => name) };
}
