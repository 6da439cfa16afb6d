import { resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  type Diagnostic,
  isGnuC,
  isLibraryFile,
  lineageOf,
  mapFlags,
  PROGRAMS,
  type Program,
  portProgram,
  REGISTRY,
  type Unit,
  withoutOptions,
} from 'ce-kit/toolchain';
import { compilersFor } from '../lab/compilers.ts';
import type { Facts, Warning } from '../verdict/facts.ts';

const SIGNS: Record<Warning, RegExp> = {
  clobbered: /^-Wclobbered /,
  punning: /^-Wstrict-aliasing /,
  constDropped: /^-W(cast-qual|discarded-qualifiers|incompatible-pointer-types-discards-qualifiers) .*(const|discards)/,
  charRange: /^-W(type-limits|char-subscripts|tautological-constant-out-of-range-compare) /,
  nonFinite: /^-Wnan-infinity-disabled /,
  noReturn: /^-Wreturn-type /,
  padded: /^-Wpadded(-bitfield)? /,
  // Faults that a sanitizer can miss: inside one object, inside the C library, or without any access to memory.
  suspicious:
    /^-W(array-bounds|stringop-over(flow|read)|restrict|use-after-free|dangling[\w-]*|return-(local-addr|stack-address)|nonnull(-compare)?|(tautological-undefined-compare|undefined-bool-conversion)|sequence-point|unsequenced|string-compare|implicit-function-declaration|varargs|format)(=\d*)? /,
};

/** What each lineage of compilers says of these files of a program. */
export async function warningsOn(ctx: Context<unknown>, program: Program, units: Unit[]): Promise<Facts['warnings']> {
  if (!isGnuC(program)) return {};
  const compilers = await compilersFor(ctx, program);
  const programs = await ctx.use(PROGRAMS);
  const registry = await ctx.use(REGISTRY);
  const firsts = compilers.filter(
    (compiler) => compilers.find((other) => lineageOf(other) === lineageOf(compiler)) === compiler,
  );
  const passes = await Promise.all(
    firsts.map(async (compiler) => ({ compiler, ...(await registry.familyOf(compiler)).warningPass })),
  );
  // The optimiser's warnings come first, since they know more.
  const asked = passes
    .sort((a, b) => Number(b.output === 'asm') - Number(a.output === 'asm'))
    .flatMap(({ compiler, hazardFlags, output }) => {
      if (!hazardFlags || !output) return [];
      const ported = portProgram({ ...program, units: units as Program['units'] }, compiler, 'behaviour');
      const loud = mapFlags(ported, (own) => [...withoutOptions(own, /^-(w$|W(?![alp],))/), ...hazardFlags]);
      return loud.units.map(async (unit): Promise<Diagnostic[]> => {
        const { diagnostics } = await programs.compile(compiler, unit, output);
        return diagnostics.map((said) => ({ ...said, file: said.file && resolve(unit.directory, said.file) }));
      });
    });
  const said = (await Promise.all(asked)).flat();
  const found = Object.entries(SIGNS).flatMap(([name, sign]) => {
    const matches = said.filter(({ file, flag, message }) => file && sign.test(`${flag} ${message}`));
    const own = matches.find(({ file = '' }) => !isLibraryFile(file));
    const { message, flag } = own ?? matches[0] ?? {};
    const location = own && { file: own.file, line: own.line };
    return message ? [[name, { detail: `${message} [${flag}]`, location }]] : [];
  });
  return Object.fromEntries(found);
}
