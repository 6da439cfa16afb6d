import { dirname } from 'node:path';
import { groupOptions, includeOf, mapUnits, type PairInput, PROGRAMS, type Program, type Unit } from 'ce-kit/toolchain';
import { shellLine } from '../../../src/util/shell-words.ts';
import type { Inquiry } from '../gather/inquiry.ts';
import { type Observation, observe } from '../lab/outcome.ts';
import type { Result } from '../result.ts';

/** The steps after the reduction need time too. */
const SHARE_OF_TIME_LEFT = 0.6;

interface Reduction {
  reduced: NonNullable<Result['reduced']>;
  /** The reduced program, as arguments for another tool. */
  input: PairInput;
  outcomes: { suspect: Observation; reference?: Observation };
}

/** Loose files all get the same flags, so those are the first file's, with the include paths and macros of the rest. */
function sharedFlags({ units: [main, ...rest], linkFlags }: Program): string[] {
  const lookups = rest.flatMap(({ flags }) =>
    groupOptions(flags).filter((option) => option[0]?.startsWith('-D') || includeOf(option)?.role === 'search'),
  );
  const distinct = new Map(lookups.map((group) => [group.join(' '), group]));
  return [...main.flags, ...[...distinct.values()].flat(), ...linkFlags];
}

function inputFor(suspect: Program, reference: Program, file: string): PairInput {
  const [main, ...rest] = suspect.units;
  const { args, stdin, env, timeoutS } = suspect.run;
  return {
    ...(rest.length > 0
      ? { file: main.file, suspectFile: main.file, extraFiles: rest.map((unit) => unit.file) }
      : { file }),
    compiler: suspect.compiler.id,
    options: shellLine(sharedFlags(suspect)),
    referenceCompiler: reference.compiler.id,
    referenceOptions: shellLine(sharedFlags(reference)),
    args,
    stdin,
    env,
    runTimeoutS: timeoutS,
  };
}

export async function reduce(inquiry: Inquiry, input: PairInput, budgetS: number): Promise<Reduction | undefined> {
  const { ctx, trail, facts, pair } = inquiry;
  const crashing = facts.suspect.build.crash ? facts.suspect.build.failedUnit : undefined;
  if (pair.suspect.units.length > 1 && !crashing && !input.suspectFile) {
    trail.skip('reduce', 'No single file is known to bring the symptom.');
    return undefined;
  }
  const { result } = await trail.call(
    'reduce',
    'reduce_testcase',
    {
      ...input,
      ...(crashing && pair.suspect.units.length > 1 && { suspectFile: crashing.file }),
      kind: facts.suspect.build.crash ? 'crash' : 'miscompile',
      timeoutS: Math.max(1, Math.min(budgetS, ((ctx.deadline - Date.now()) / 1000) * SHARE_OF_TIME_LEFT)),
    },
    'Raise reduceS.',
  );
  if (!result?.verified || !result.file || result.source === undefined) return undefined;
  const programs = await ctx.use(PROGRAMS);

  const copy = programs.pathOf(result.file);
  // A reduction that was cut short may still include the original's neighbours.
  const neighbours = ({ file }: Unit) =>
    /^\s*#\s*include\s*"/m.test(result.source ?? '') ? ['-iquote', dirname(file)] : [];
  const small = (side: Program) =>
    mapUnits(crashing ? { ...side, units: [crashing] } : side, (unit, index) =>
      index === 0 ? { ...unit, file: copy, flags: [...unit.flags, ...neighbours(unit)] } : unit,
    );
  const [suspect, reference] = [small(pair.suspect), small(pair.reference)];
  return {
    reduced: { source: result.source, file: result.file, verified: true },
    input: inputFor(suspect, reference, result.file),
    outcomes: { suspect: await observe(ctx, suspect), reference: crashing ? undefined : await observe(ctx, reference) },
  };
}
