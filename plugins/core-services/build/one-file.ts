import { readFileSync } from 'node:fs';
import type { Context } from 'ce-kit/plugin';
import {
  chooseFunctions,
  describeBuild,
  type Named,
  originOf,
  type ProgramInput,
  parsePlace,
  type Subject,
  sourceNameOf,
  withoutOptions,
} from 'ce-kit/toolchain';
import { withReadableNames } from '../assembly/demangle.ts';
import { parseListing } from '../assembly/listing.ts';
import { resolveProgram } from '../programs/resolve.ts';
import { subjectOf } from './subject.ts';

const LINK_TIME = /^-f(lto|fat-lto-objects|no-fat-lto-objects|whole-program-vtables)/;
/** With these, places would name files that are not there. */
const RENAMES_FILES = /^-f(file|debug)-prefix-map=/;

/** The file that a call names, at -O2 unless something gives it flags, with every pass run when it is compiled. */
export async function resolveSubject(ctx: Context<unknown>, input: ProgramInput) {
  const program = await resolveProgram(ctx, input, { defaultFlags: ['-O2'] });
  const [unit] = program.units;
  const flags = withoutOptions(unit.flags, LINK_TIME);
  if (flags.length < unit.flags.length)
    ctx.noteLimitation('-flto was dropped, so this is the code without link-time optimisation.');
  const subject = subjectOf(ctx, program.compiler, { ...unit, flags: withoutOptions(flags, RENAMES_FILES) });
  return { program, subject, build: describeBuild(program) };
}

/** Dumps do not say which lines a function spans. An unoptimised build does, and has inlined nothing. */
async function atPlace<Item extends { symbol: string }>(
  ctx: Context<unknown>,
  subject: Subject,
  all: Named<Item>[],
  place: string,
): Promise<Named<Item>[]> {
  const { path } = await subject.compile('asm', ['-O0', '-g']);
  const there = await withReadableNames(
    ctx,
    chooseFunctions(parseListing(readFileSync(path, 'utf8')).functions, place),
  );
  const symbols = new Set(there.map(({ symbol }) => symbol));
  const same = all.filter(({ symbol }) => symbols.has(originOf(symbol)));
  // An IR that is not mangled yet has only names to go by.
  const bareName = (name: string) => sourceNameOf(name).split('::').at(-1) ?? name;
  return same.length > 0
    ? same
    : there.flatMap(({ name }) => (name.includes('(') ? [] : chooseFunctions(all, bareName(name))));
}

/** The functions that a name, a demangled name or `file:line` means. Empty when there are none. */
export function functionsMeant<Item extends { symbol: string }>(
  ctx: Context<unknown>,
  subject: Subject,
  all: Named<Item>[],
  wanted: string,
): Promise<Named<Item>[]> {
  return parsePlace(wanted) ? atPlace(ctx, subject, all, wanted) : Promise.resolve(chooseFunctions(all, wanted));
}
