import { type Answer, type Context, defineTool, RUNS, type Terminal, z } from 'ce-kit/plugin';
import {
  type Culprit,
  DEMANGLER,
  mapUnits,
  type Outcome,
  PROGRAMS,
  type Program,
  programArguments,
  referenceArguments,
  type Search,
  suspectFileArgument,
  type Unit,
} from 'ce-kit/toolchain';
import { once } from '../../src/util/once.ts';
import { shellLine } from '../../src/util/shell-words.ts';
import { headOf, unifiedDiff } from '../../src/util/unified-diff.ts';
import { commandShowing } from './bisect/command.ts';
import { type Fault, reproduce, SYMPTOMS } from './bisect/fault.ts';
import { supportOf } from './support.ts';

const DIFF_LINES = 60;
const MAY_ONLY_EXPOSE =
  "This pass is where the fault first shows. It may only expose another pass's fault, or undefined behaviour in the program.";

const resultSchema = z.object({
  reproduced: z.boolean(),
  symptom: z.enum(SYMPTOMS).optional(),
  culprit: z
    .object({
      pass: z.string(),
      function: z.string().optional(),
      symbol: z.string().optional().describe('The function as the IR names it'),
      file: z.string(),
      flags: z.array(z.string()).describe('Seen to cure it'),
      alsoCuredBy: z.array(z.string()),
      command: z.string().describe('Builds the good side, then the bad one'),
      before: z.string().optional().describe('evidence:ID/VIEW'),
      after: z.string().optional(),
    })
    .optional(),
  diff: z.string().optional().describe('The start of the diff view'),
  diffTruncated: z.boolean().optional(),
  probes: z.int().optional().describe('Builds that were judged'),
});
type Result = z.output<typeof resultSchema>;

async function searchOf(ctx: Context<unknown>, { judge, symptom }: Fault, program: Program, index: number) {
  const withFlags = (flags: string[]) =>
    mapUnits(program, (unit, at) => (at === index ? { ...unit, flags: [...unit.flags, ...flags] } : unit));
  const outcomes: Outcome[] = [];
  const probe = async (flags: string[]) => {
    const outcome = await judge(withFlags(flags));
    const done = outcomes.push(outcome);
    ctx.progress(`Build ${done} is ${outcome}`, { done, partial: { reproduced: true, symptom, probes: done } });
    return outcome;
  };
  const search: Search = {
    ...(await ctx.use(PROGRAMS)).subjectOf(program.compiler, program.units[index] as Unit),
    test: (flags) => once(outcomes, JSON.stringify(flags), () => probe(flags)),
  };
  /** A fault that comes and goes can steer a search anywhere, so both sides are built and run once more. */
  const holds = async ({ flags, badFlags }: Culprit) =>
    (await Promise.all([flags, badFlags].map((side) => judge(withFlags(side), true)))).join() === 'good,bad';
  return { search, outcomes, holds };
}

function saveChange(ctx: Context<unknown>, change: Culprit['change']) {
  if (!change) return {};
  const before = ctx.saveView(`before${change.extension}`, change.before);
  if (change.after === undefined) return { before };
  const { text } = unifiedDiff(change.before, change.after);
  ctx.saveView('diff', text);
  return { before, after: ctx.saveView(`after${change.extension}`, change.after), diff: headOf(text, DIFF_LINES) };
}

const noCulprit = ({ symptom, description }: Fault, reason: string, probes?: number): Answer<Result> => ({
  status: 'inconclusive',
  summary: `Reproduced, but no pass can be named: ${reason}.`,
  problem: true,
  observed: [`${description}.`],
  result: { reproduced: true, symptom, probes },
});

async function searchPasses(ctx: Context<unknown>, fault: Fault, program: Program, index: number) {
  const { search, outcomes, holds } = await searchOf(ctx, fault, program, index);
  const found = await (await supportOf(ctx, search.compiler, 'findCulprit'))(search);
  if ('reason' in found) return noCulprit(fault, found.reason, outcomes.length);
  if (!(await holds(found)))
    return noCulprit(fault, `the search ended at ${found.pass}, but a second try did not repeat it`, outcomes.length);

  const { pass, symbol, flags, alsoCuredBy } = found;
  const demangler = await ctx.use(DEMANGLER);
  const name = symbol && ((await demangler.demangle([symbol])).get(symbol) ?? symbol);
  const { diff, ...views } = saveChange(ctx, found.change);
  const crashes = fault.symptom === 'compiler_crash';
  const command = await commandShowing(ctx, program, search, found, !crashes);
  const broken = outcomes.filter((outcome) => outcome === 'broken').length;
  return {
    summary: `The ${crashes ? 'crash' : 'fault'} comes in with ${pass}${name ? ` on ${name}` : ''}; ${shellLine(flags)} cures it.`,
    problem: true,
    targetTriple: search.compiler.target,
    observed: [`${fault.description}.`, ...found.observed, 'Both sides were then built again, with the same outcome.'],
    unknowns: found.unknowns,
    limitations: [crashes ? 'This pass may only make the code on which a later one crashes.' : MAY_ONLY_EXPOSE],
    coverage: [
      `${outcomes.length} builds were judged${broken > 0 ? `; ${broken} broke and counted for neither side` : ''}.`,
    ],
    result: {
      reproduced: true,
      symptom: fault.symptom,
      culprit: { pass, function: name, symbol, file: search.unit.file, flags, alsoCuredBy, command, ...views },
      diff: diff?.text,
      diffTruncated: diff?.truncated,
      probes: outcomes.length,
    },
  };
}

function render({ culprit, diff, diffTruncated }: Result, terminal: Terminal): string {
  if (!culprit) return '';
  const others =
    culprit.alsoCuredBy.length > 0 ? `${terminal.dim('also cured by:')} ${culprit.alsoCuredBy.join(', ')}\n` : '';
  const rest = diffTruncated ? terminal.dim('… the rest is in the diff view') : '';
  return `${terminal.dim('file:')} ${culprit.file}\n${others}${terminal.dim('to see it:')} ${culprit.command}\n\n${terminal.diff(diff ?? '')}${rest}`;
}

export const bisectPasses = defineTool({
  name: 'bisect_passes',
  description:
    'Find the pass behind wrong output, a hang or a compiler crash, with its function, diff and the flags that cure it.',
  annotations: RUNS,
  inputSchema: z.object({ ...programArguments, ...referenceArguments, ...suspectFileArgument }),
  resultSchema,
  render,
  async run(input, ctx): Promise<Answer<Result>> {
    const programs = await ctx.use(PROGRAMS);
    const pair = await programs.resolvePair(input);
    await supportOf(ctx, pair.suspect.compiler, 'findCulprit');
    const fault = await reproduce(ctx, pair);
    if ('reason' in fault)
      return {
        status: fault.settled ? 'ok' : 'inconclusive',
        summary: `${fault.settled ? 'Not reproduced' : 'Nothing to bisect'}: ${fault.reason}.`,
        result: { reproduced: false },
      };
    const isOneFile = input.suspectFile !== undefined || fault.program.units.length === 1;
    const place = isOneFile
      ? { program: fault.program, index: 0 }
      : await programs.findFile({ ...pair, suspect: fault.program }, fault.judge);
    return 'reason' in place ? noCulprit(fault, place.reason) : searchPasses(ctx, fault, place.program, place.index);
  },
});

declare module 'ce-kit/plugin' {
  interface Tools {
    bisect_passes: typeof bisectPasses;
  }
}
