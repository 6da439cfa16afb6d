import type { Context } from 'ce-kit/plugin';
import { isSameFile, PROGRAMS, type Program, type ProgramInput, sourceArguments } from 'ce-kit/toolchain';
import type { ProfileResult, Share } from './result.ts';
import type { Stack } from './stacks.ts';

const MAX_ASM_LINES = 120;

/** The arguments that compile, as it was profiled, the file that holds this line or inlined it from a header. */
function argumentsFor(input: ProgramInput, program: Program, stacks: Stack[], { file, line }: Share): ProgramInput {
  const above = stacks
    .toSorted((a, b) => b.weight - a.weight)
    .map(({ levels }) => levels.filter(({ own }) => own))
    .find(([nearest]) => nearest?.file === file && nearest?.line === line);
  const units = (above ?? []).flatMap(
    (frame) => program.units.find((unit) => frame.file && isSameFile(unit.file, frame.file)) ?? [],
  );
  const [unit = program.units[0]] = units;
  const given = Object.fromEntries(
    Object.entries(input).filter(([name]) => name in sourceArguments && name !== 'timeoutS'),
  );
  if (program.project)
    return {
      ...given,
      ...program.project,
      sourceDir: undefined,
      test: undefined,
      target: undefined,
      file: unit.file,
    } as ProgramInput;
  const where = program.inline && unit === program.units[0] ? { source: input.source } : { file: unit.file };
  return { ...where, language: unit.language, compiler: program.compiler.id, flags: unit.flags };
}

/** A hot line's assembly, missed optimisations and simulated loop. What cannot be had goes into `unknowns`. */
export async function explainLine(
  ctx: Context<unknown>,
  input: ProgramInput,
  program: Program,
  stacks: Stack[],
  hot: Share,
): Promise<{ explanation: ProfileResult['explanation']; unknowns: string[] }> {
  const source = argumentsFor(input, program, stacks, hot);
  const line = `${hot.file}:${hot.line}`;
  const loop = await ctx.call('analyze_throughput', { ...source, function: line });
  if (loop.result && !loop.error) {
    const { asm, remarks, cyclesPerIteration } = loop.result;
    for (const limitation of loop.limitations) ctx.noteLimitation(`llvm-mca: ${limitation}`);
    return {
      explanation: { line, asm, remarks, throughput: loop.summary, cyclesPerIteration },
      unknowns: loop.unknowns,
    };
  }
  const programs = await ctx.use(PROGRAMS);
  const [compiled, { remarks, unknowns }] = await Promise.all([
    ctx.call('compile', { ...source, function: line, maxAsmLines: MAX_ASM_LINES }),
    programs.missedRemarks(source, line),
  ]);
  const asm = compiled.result?.asm;
  return {
    explanation: { line, asm, remarks },
    unknowns: [
      `The loop was not simulated: ${loop.summary}`,
      ...(asm ? [] : [`There is no assembly: ${compiled.summary}`]),
      ...unknowns,
    ],
  };
}
