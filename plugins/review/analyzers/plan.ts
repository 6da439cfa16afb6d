import { type Context, didYouMean, isFailure, messageOf, toolFailure, z } from 'ce-kit/plugin';
import {
  ANALYZERS,
  type Analysis,
  type AnalysisRequest,
  type Analyzer,
  type ReadyAnalyzer,
  type Unit,
} from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { groupBy } from '../findings/finding.ts';
import { prove } from './proof.ts';

export const analyzerArguments = {
  analyzers: z.array(z.string()).optional().describe('Default all: clang-tidy, thread-safety, warnings, gcc-analyzer'),
  checks: z.string().optional().describe('clang-tidy globs to append'),
};

export const stepSchema = z.object({
  analyzer: z.string(),
  state: z.enum(['ran', 'skipped', 'unavailable', 'failed']),
  reason: z.string(),
  fix: z.string().optional(),
  files: z.int(),
});
export type StepReport = z.output<typeof stepSchema>;

/** What one analyzer will do about one file. */
export interface Step extends Omit<StepReport, 'files'> {
  ready?: ReadyAnalyzer;
}

export const allAnalyzers = async (ctx: Context<unknown>): Promise<Analyzer[]> =>
  (await ctx.providers(ANALYZERS)).flat();

export async function planStep(ctx: Context<unknown>, analyzer: Analyzer, request: AnalysisRequest): Promise<Step> {
  const { name } = analyzer;
  const { compiler, language } = request;
  try {
    const ready = await analyzer.prepare(request);
    if ('notApplicable' in ready) return { analyzer: name, state: 'skipped', reason: ready.notApplicable };
    await once(ctx, `proof ${name} ${compiler.id} ${language}`, () => prove(ctx, analyzer, compiler, language));
    return { analyzer: name, state: 'ran', reason: ready.description, ready };
  } catch (error) {
    ctx.signal.throwIfAborted();
    const state = isFailure(error, 'UNAVAILABLE') ? 'unavailable' : 'failed';
    return { analyzer: name, state, reason: messageOf(error), fix: isFailure(error) ? error.fix : undefined };
  }
}

/** A step for every analyzer. One that takes part has been proven on this compiler and language. */
export async function planSteps(ctx: Context<unknown>, request: AnalysisRequest, chosen?: string[]): Promise<Step[]> {
  const analyzers = await allAnalyzers(ctx);
  const names = analyzers.map(({ name }) => name);
  const unknown = chosen?.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw toolFailure(
      'INVALID_INPUT',
      `There is no analyzer "${unknown}".`,
      `${didYouMean(unknown, names)}There are: ${names.join(', ')}.`,
    );
  return Promise.all(
    analyzers.map((analyzer) =>
      chosen?.length && !chosen.includes(analyzer.name)
        ? { analyzer: analyzer.name, state: 'skipped' as const, reason: 'not chosen' }
        : planStep(ctx, analyzer, request),
    ),
  );
}

/** An analyzer that throws has not seen the file, and the others go on. */
export async function runStep(ctx: Context<unknown>, ready: ReadyAnalyzer, unit: Unit): Promise<Analysis> {
  try {
    return await ready.analyze(unit);
  } catch (error) {
    ctx.signal.throwIfAborted();
    return { findings: [], incomplete: messageOf(error) };
  }
}

/** The steps of all files, with those that are alike counted together. */
export function reportSteps(steps: Step[]): StepReport[] {
  const alike = groupBy(steps, ({ analyzer, state, reason }) => `${analyzer} ${state} ${reason}`);
  return [...alike.values()].map((same) => {
    const { ready, ...step } = same[0] as Step;
    return { ...step, files: same.length };
  });
}
