import { type Context, isFailure } from 'ce-kit/plugin';
import {
  type Compiler,
  groupOptions,
  includeOf,
  PROGRAMS,
  REGISTRY,
  type Unit,
  withoutOptions,
} from 'ce-kit/toolchain';
import { addTo } from '../../../src/util/collections.ts';
import { pathFrom } from '../../../src/util/links.ts';
import { once } from '../../../src/util/once.ts';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { withoutSilencers } from '../analyzers/flags.ts';
import { planSteps, type Step } from '../analyzers/plan.ts';
import { preprocessed } from '../lines/reach.ts';
import type { Checkout } from './checkout.ts';
import type { Source } from './sources.ts';

export interface JobSettings {
  compiler?: string;
  options?: string;
  analyzers?: string[];
  checks?: string;
  /** Real paths of headers whose warnings must show, even if the build takes them for the system's. */
  exposed?: string[];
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

/** The unit with `-I` for each system folder that holds one of these files. They come last, as system folders do. */
function exposing(unit: Unit, files: string[]): Unit {
  const options = groupOptions(unit.flags).map((option) => {
    const { name = '', path = '' } = includeOf(option) ?? {};
    const folder = name.endsWith('-isystem') && realPathOf(pathFrom(unit.directory, path));
    return { option, path, moves: folder && files.some((file) => isInside(file, folder)) };
  });
  const kept = options.flatMap(({ option, moves }) => (moves ? [] : option));
  return { ...unit, flags: [...kept, ...options.flatMap(({ path, moves }) => (moves ? `-I${path}` : []))] };
}

/** What these change shows in the preprocessed code, or in no finding. */
const SHOWS_IN_TEXT = /^(-[DUIg]|-i(system|quote|dirafter)|-f(no-)?(pi[ce]|PI[CE]|visibility))/;

/** A source's jobs, with those together that hand the same compiler the same code. One of each group is analysed. */
export async function groupAlike(ctx: Context<unknown>, jobs: Job[]): Promise<[Job, ...Job[]][]> {
  const kindOf = ({ compiler, unit }: Job) =>
    JSON.stringify([compiler.id, unit.language, withoutOptions(unit.flags, SHOWS_IN_TEXT)]);
  const groups = new Map<string, Job[]>();
  for (const [index, job] of jobs.entries()) {
    const hasPeer = jobs.some((other) => other !== job && kindOf(other) === kindOf(job));
    addTo(groups, `${kindOf(job)} ${(hasPeer && (await preprocessed(ctx, job))?.hash) || index}`, job);
  }
  return [...groups.values()] as [Job, ...Job[]][];
}

/** A command that cannot be used costs that file alone. A mistake in the call's own arguments is thrown. */
export async function jobFor(
  ctx: Context<unknown>,
  project: Checkout,
  source: Source,
  { compiler: wanted, options, analyzers, checks, exposed = [] }: JobSettings,
): Promise<Job | { refusal: string }> {
  const programs = await ctx.use(PROGRAMS);
  const given = programs.userFlags({ options });
  const registry = await ctx.use(REGISTRY);
  const chosen = wanted ? await registry.select(wanted, 'c') : undefined;

  let compiler: Compiler;
  let unit: Unit;
  try {
    const read = programs.readCommand(source);
    unit = exposing({ ...read.unit, flags: withoutSilencers([...read.unit.flags, ...given]) }, exposed);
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
