import { readFileSync } from 'node:fs';
import { type Context, didYouMean, toolFailure } from 'ce-kit/plugin';
import {
  type AsmFunction,
  addFlags,
  type Build,
  chooseFunctions,
  type Listing,
  PROGRAMS,
  type Program,
  sourceNameOf,
} from 'ce-kit/toolchain';
import { isX86, type Machine } from './simulate.ts';

const NAMES_CPU = /^-m(arch|cpu)=|target-cpu=/;
const LISTED = 12;

function flagFor({ units: [main] }: Program, { triple, cpu }: Machine): string {
  if (main.language === 'rust') return `-Ctarget-cpu=${cpu}`;
  return `${isX86(triple) ? '-march' : '-mcpu'}=${cpu}`;
}

/** With `tuned`, for that processor, unless the flags already name one or the compiler does not know it. */
export async function compileFor(
  ctx: Context<unknown>,
  plain: Program,
  tuned: Machine | undefined,
): Promise<{ build: Build; program: Program; text: string }> {
  const programs = await ctx.use(PROGRAMS);
  const attempt = async (...added: string[]) => {
    const program = addFlags(plain, ...added);
    const build = await programs.compile(program.compiler, program.units[0], 'asm', { lineInfo: true });
    return { build, program, text: build.success ? readFileSync(build.path, 'utf8') : '' };
  };
  if (!tuned || plain.units[0].flags.some((flag) => NAMES_CPU.test(flag))) return attempt();
  const flag = flagFor(plain, tuned);
  const first = await attempt(flag);
  if (first.build.success) return first;
  const second = await attempt();
  if (second.build.success)
    ctx.noteLimitation(`${plain.compiler.name} refused ${flag}, so the code is for its default processor.`);
  return second;
}

/** The functions meant. With none named, the only one, or the only one besides `main`. */
export function functionsMeant({ functions }: Listing, wanted: string | undefined): [AsmFunction, ...AsmFunction[]] {
  const names = [...new Set(functions.map(({ name }) => sourceNameOf(name)))];
  const likely = names.length > 1 ? names.filter((name) => name !== 'main') : names;
  const unnamed = likely.length === 1 ? functions.filter(({ name }) => sourceNameOf(name) === likely[0]) : [];
  const [first, ...others] = wanted === undefined ? unnamed : chooseFunctions(functions, wanted);
  if (first) return [first, ...others];
  const choices =
    names.length > 0
      ? `There are: ${names.slice(0, LISTED).join(', ')}${names.length > LISTED ? ' and more' : ''}.`
      : 'Give code that is not all optimised away.';
  if (wanted === undefined)
    throw toolFailure(
      'INVALID_INPUT',
      names.length > 0 ? 'There are several functions; "function" must name one.' : 'There are no instructions.',
      choices,
    );
  throw toolFailure(
    'NOT_FOUND',
    `There is no code for "${wanted.slice(0, 200)}". If it was inlined, give a line of it as file:line.`,
    didYouMean(wanted, names) + choices,
  );
}
