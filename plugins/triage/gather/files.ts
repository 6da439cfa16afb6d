import type { Context } from 'ce-kit/plugin';
import { isolateFile, type Pair, PROGRAMS, type Unit } from 'ce-kit/toolchain';
import { displayPath, realPathOf } from '../../../src/util/paths.ts';
import { observe } from '../lab/outcome.ts';
import type { Stage } from './inquiry.ts';

/** For a unit of one side, the same file on the other. */
export function counterpartsIn({ units }: Pair['suspect']): (unit: Unit) => Unit | undefined {
  const byFile = new Map(units.map((unit) => [realPathOf(unit.file), unit]));
  return (unit) => byFile.get(realPathOf(unit.file));
}

/** The file that brings the symptom when it alone is built the suspect way. Nothing if no single file does. */
export async function bisectFiles(ctx: Context<unknown>, pair: Pair, good: string): Promise<string | undefined> {
  const programs = await ctx.use(PROGRAMS);
  const found = await programs.findFile(pair, async (mixed) => {
    const { run, behaviour } = await observe(ctx, mixed);
    return !run ? 'broken' : behaviour === good ? 'good' : 'bad';
  });
  const file = 'index' in found ? pair.suspect.units[found.index]?.file : undefined;
  if (!file) return undefined;
  const alone = isolateFile(pair, file);
  const [bad, control] = await Promise.all([observe(ctx, alone.suspect), observe(ctx, alone.reference)]);
  // Isolating a file also moves it in the link, so the good side must survive that too.
  return bad.run && bad.behaviour !== good && control.behaviour === good ? file : undefined;
}

export const findCulpritFile: Stage = async (inquiry) => {
  const { ctx, facts, pair, trail } = inquiry;
  const total = pair.suspect.units.length;
  if (total === 1) return;
  facts.culpritFile = await bisectFiles(ctx, pair, facts.reference.behaviour);
  if (facts.culpritFile) inquiry.pair = isolateFile(pair, facts.culpritFile);
  trail.note(
    'files',
    facts.culpritFile
      ? `Of ${total} files, ${displayPath(facts.culpritFile, ctx.host.cwd)} alone brings the symptom.`
      : `No one of the ${total} files brings the symptom alone.`,
  );
};
