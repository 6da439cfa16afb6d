import type { Context } from 'ce-kit/plugin';
import {
  type CompilerFamily,
  type Detection,
  type Diagnostic,
  describeFailure,
  distinctFindings,
  type Finding,
  isLibraryFile,
  type Program,
  type UbWarning,
} from 'ce-kit/toolchain';
import { compileUnit } from '../build/build.ts';
import { familyOf } from '../compilers/families.ts';
import { located } from './places.ts';

const nameOf = (flag: string): string => flag.replace(/=\d*$/, '');

/** The flags that turn on all of a family's warnings about undefined behaviour. */
export function warningFlags({ ubWarnings }: CompilerFamily): string[] {
  return ubWarnings ? [...ubWarnings.flags, ...ubWarnings.warnings.map(({ flag }) => flag)] : [];
}

export function warningFor({ ubWarnings }: CompilerFamily, flag: string | undefined): UbWarning | undefined {
  return ubWarnings?.warnings.find((warning) => flag !== undefined && nameOf(warning.flag) === nameOf(flag));
}

function findingOf(family: CompilerFamily, { flag, message, file, line, column }: Diagnostic): Finding[] {
  const warning = warningFor(family, flag);
  if (!warning || !file || isLibraryFile(file)) return [];
  const proves = typeof warning.proves === 'boolean' ? warning.proves : warning.proves.test(message);
  const doubt = proves ? undefined : 'This warning alone does not show a fault.';
  const { kind } = warning;
  return [
    { sanitizer: 'warning', kind, message, file, line, column, stacks: [], proves, doubt, flag: nameOf(warning.flag) },
  ];
}

/** Compiles each file with the program's compiler for its warnings about undefined behaviour. Runs nothing. */
export async function runWarnings(ctx: Context<unknown>, program: Program): Promise<Detection> {
  const { compiler } = program;
  const family = await familyOf(ctx, compiler);
  const check = { detector: 'warnings', compiler: compiler.id };
  if (!family.ubWarnings) return { ...check, outcome: 'unavailable', reason: 'it has none', findings: [] };
  const { output } = family.ubWarnings;
  const builds = await Promise.all(
    program.units.map((unit) =>
      compileUnit(ctx, compiler, { ...unit, flags: [...unit.flags, ...warningFlags(family)] }, output),
    ),
  );
  const findings = distinctFindings(
    builds.flatMap(({ diagnostics }, index) =>
      diagnostics
        .flatMap((diagnostic) => findingOf(family, diagnostic))
        .map((finding) => ({
          ...located(finding, {
            ...program,
            units: [program.units[index] ?? program.units[0]],
            inline: program.inline && index === 0,
          }),
          compiler: compiler.id,
        })),
    ),
  );
  const failed = builds.find(({ success }) => !success);
  const outcome = findings.length > 0 ? 'found' : failed ? 'unavailable' : 'clean';
  const reason = failed && `it does not build: ${describeFailure(failed)}`;
  return { ...check, outcome, reason, findings, output: builds.map(({ process }) => process.stderr).join('') };
}
