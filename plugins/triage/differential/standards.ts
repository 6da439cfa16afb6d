import { type Context, toolFailure } from 'ce-kit/plugin';
import { type Compiler, type Language, mapFlags, PROGRAMS, type Program } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';

/** What compilers called each standard while it was a draft. */
const DRAFTS: Record<string, Record<string, string>> = {
  c: { 89: '89', 90: '90', 99: '9x', 11: '1x', 17: '18', 23: '2x', '2y': '2y' },
  'c++': { 98: '98', '03': '03', 11: '0x', 14: '1y', 17: '1z', 20: '2a', 23: '2b', 26: '2c' },
};

export interface Standard {
  /** "c++23" */
  name: string;
  language: Language;
  spellings: string[];
}

/** From "23", "C++23", "-std=c++2b" or "gnu17". */
export function readStandard(typed: string, language: Language): Standard {
  const [, dialect = 'c', plus, given = ''] =
    /^(?:-?std=)?(?:(c|gnu)(\+\+|xx|pp)?)?(\w\w)$/.exec(typed.trim().toLowerCase()) ?? [];
  const drafts = Object.entries(DRAFTS[language] ?? {});
  const [year, draft] = drafts.find((names) => names.includes(given)) ?? [];
  const isOtherLanguage = /^\D/.test(typed.trim()) && Boolean(plus) !== (language === 'c++');
  const prefix = dialect + (language === 'c++' ? '++' : '');
  if (year && !isOtherLanguage)
    return { name: prefix + year, language, spellings: [...new Set([prefix + year, prefix + draft])] };
  const known = drafts.map(([name]) => language + name).join(', ');
  throw toolFailure(
    'INVALID_INPUT',
    `"${typed}" is no standard of ${language}.`,
    known ? `Use: ${known}.` : '"standards" is for C and C++.',
  );
}

/** The first spelling that this compiler takes, found by asking it. */
export function spellingFor(
  ctx: Context<unknown>,
  compiler: Compiler,
  { language, spellings }: Standard,
): Promise<string | undefined> {
  const key = ['standard', compiler.drivers[language]?.binary.identity, compiler.id, spellings];
  const ask = async () => {
    const programs = await ctx.use(PROGRAMS);
    const unit = { file: programs.writeSource('int x;\n', language), language, directory: ctx.scratch() };
    for (const spelling of spellings)
      if (
        (await programs.compile(compiler, { ...unit, flags: [`-std=${spelling}`] }, 'object', { quiet: true })).success
      )
        return spelling;
    return '';
  };
  return once(ctx, JSON.stringify(key), async () => (await ctx.remember(key, ask, Boolean)) || undefined);
}

export const withStandard = (program: Program, { language }: Standard, spelling: string): Program =>
  mapFlags(program, (flags, unit) =>
    unit.language === language
      ? [...flags.filter((flag) => !/^(--?std=|-ansi$)/.test(flag)), `-std=${spelling}`]
      : flags,
  );
