import { type Context, isFailure } from 'ce-kit/plugin';
import { type Compiler, PROGRAMS, REGISTRY, type Unit } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { planSteps, type Step } from '../analyzers/plan.ts';
import type { Checkout } from './checkout.ts';
import type { Source } from './sources.ts';

export interface JobSettings {
  compiler?: string;
  options?: string;
  analyzers?: string[];
  checks?: string;
}

/** A source that is ready to analyse: its flags have passed the guard, and its analyzers are proven. */
export interface Job {
  compiler: Compiler;
  unit: Unit;
  steps: Step[];
}

export const projectFoldersOf = ({ root, buildDir }: Checkout, ctx: Context<unknown>): string[] => [
  root,
  ctx.host.projectRoot,
  ...(buildDir ? [buildDir] : []),
];

/** A command that cannot be used costs that file alone. A mistake in the call's own arguments is thrown. */
export async function jobFor(
  ctx: Context<unknown>,
  project: Checkout,
  source: Source,
  { compiler: wanted, options, analyzers, checks }: JobSettings,
): Promise<Job | { refusal: string }> {
  const programs = await ctx.use(PROGRAMS);
  const given = programs.userFlags({ options });
  const registry = await ctx.use(REGISTRY);
  const chosen = wanted ? await registry.select(wanted, 'c') : undefined;

  let compiler: Compiler;
  let unit: Unit;
  try {
    const read = programs.readCommand(source);
    unit = { ...read.unit, flags: [...read.unit.flags, ...given] };
    programs.checkUnit(unit);
    compiler =
      chosen ??
      (await once(ctx, `driver ${read.driver}`, () =>
        programs.compilerOfCommand(read.driver, projectFoldersOf(project, ctx)),
      ));
  } catch (error) {
    if (!isFailure(error) || ctx.signal.aborted) throw error;
    return { refusal: `${error.message} ${error.fix}` };
  }
  const { language } = unit;
  if (!compiler.drivers[language]) return { refusal: `${compiler.name} does not compile ${language}.` };
  return {
    compiler,
    unit,
    steps: await planSteps(ctx, { compiler, language, settingsFrom: source.file, checks }, analyzers),
  };
}
