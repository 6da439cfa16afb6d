import type { Context } from 'ce-kit/plugin';
import { atLevel, type Pair, type PairInput, type Program, portProgram, referenceArguments } from 'ce-kit/toolchain';
import { otherFamilyFor } from '../lab/compilers.ts';
import { withPlainMeaning } from '../lab/flags.ts';
import { buildOnce, type Observation, observe, runAgain, tell, transcriptOf, withPatience } from '../lab/outcome.ts';
import type { Trail } from '../trail.ts';
import type { Facts } from '../verdict/facts.ts';
import type { Inquiry } from './inquiry.ts';

export const namesReference = (input: PairInput): boolean =>
  Object.keys(referenceArguments).some((name) => name in input);

/** The program unoptimised by the other family, if there is one. */
export async function secondOpinionOn(ctx: Context<unknown>, program: Program): Promise<Program | undefined> {
  const other = await otherFamilyFor(ctx, program);
  return other && atLevel(portProgram(program, other, 'behaviour'), '-O0');
}

/** The default reference shares the suspect's flags and front end, and with them perhaps the symptom. */
async function widerReference(
  ctx: Context<unknown>,
  suspect: Observation,
  reference: Observation,
): Promise<Observation> {
  const plain = withPlainMeaning(reference.program);
  for (const program of [plain, await secondOpinionOn(ctx, plain)]) {
    const outcome = program && (await observe(ctx, program));
    if (outcome?.run && outcome.behaviour !== suspect.behaviour) return outcome;
  }
  return reference;
}

async function observePair(ctx: Context<unknown>, input: PairInput, pair: Pair): Promise<[Observation, Observation]> {
  const [build] = await Promise.all([buildOnce(ctx, pair.suspect), buildOnce(ctx, pair.reference)]);
  // A crash is the whole answer, so nothing needs to run.
  if (build.crash) {
    const unrun = { program: pair.reference, build: await buildOnce(ctx, pair.reference), behaviour: 'not run' };
    return [await runAgain(ctx, { program: pair.suspect, build }), unrun];
  }
  const reference = await observe(ctx, pair.reference);
  const suspect = await observe(ctx, input.runTimeoutS ? pair.suspect : withPatience(pair.suspect, reference));
  const widen = suspect.run && suspect.behaviour === reference.behaviour && !namesReference(input);
  return [suspect, widen ? await widerReference(ctx, suspect, reference) : reference];
}

/** Builds and runs both sides, which opens the inquiry. */
export async function reproduce(ctx: Context<unknown>, input: PairInput, trail: Trail, given: Pair): Promise<Inquiry> {
  const [suspect, reference] = await observePair(ctx, input, given);
  const startedAt = Date.now();
  const facts: Facts = { suspect, reference, dependsOn: {}, cures: {}, warnings: {}, uses: {} };
  if (!suspect.build.crash && !suspect.run && !reference.run) {
    const second = await secondOpinionOn(ctx, suspect.program);
    facts.secondBuild = second && (await observe(ctx, second));
  }
  ctx.saveView('suspect.txt', transcriptOf(suspect));
  if (suspect.build.crash) trail.note('reproduce', `${tell(suspect)}.`);
  else {
    ctx.saveView('reference.txt', transcriptOf(reference));
    trail.note('reproduce', `${tell(suspect, reference)}; ${tell(reference, suspect)}.`);
  }
  const pace = reference.run?.stoppedBy ? suspect : reference;
  const patient = (program: Program) => (input.runTimeoutS ? program : withPatience(program, pace));
  const pair = { suspect: patient(suspect.program), reference: patient(reference.program) };
  return { ctx, input, trail, facts, pair, startedAt };
}
