import { dirname, join, relative } from 'node:path';
import { type Context, type ExecResult, toolFailure } from 'ce-kit/plugin';
import {
  type LinkModel,
  PROJECT_FINDER,
  type Project,
  type ProjectBuild,
  type ProjectTarget,
  type Runnable,
  type SideFolder,
  type Variant,
  type VariantRecipe,
  type Workload,
  type WorkloadRequest,
} from 'ce-kit/toolchain';
import { isFile } from '../../src/util/signature.ts';
import { inTurn } from '../../src/util/turns.ts';
import { Builder, outputOf } from './build.ts';
import { noteEscapes, someOf } from './escapes.ts';
import { targetName } from './nodes.ts';
import { describeCommands, type Plan, type Suite } from './plan.ts';
import { nodesAtSources } from './publish.ts';
import { hiddenFailure } from './recipes.ts';
import type { KnownTests } from './record.ts';
import { noSuite, testsOf } from './run-tests.ts';
import { SHELL } from './shell.ts';
import { harnessCommand, harnessResults, stoppedAtCompiler, suiteSettings } from './suite.ts';
import { type Site, Workshop } from './workshop.ts';

/** What a variant needs to know of the project. `planAt` reads the build files of any copy of its sources. */
export interface Origin {
  project: Project;
  known: KnownTests | undefined;
  planAt(sourceDir: string): Plan;
  rootOf(plan: Plan): string;
}

class MakeVariant {
  readonly #ctx: Context<unknown>;
  readonly #origin: Origin;
  readonly #recipe: VariantRecipe;
  readonly #side: SideFolder;
  readonly #site: Site;
  #plan: Plan;
  workshop: Workshop;

  constructor(ctx: Context<unknown>, origin: Origin, recipe: VariantRecipe, side: SideFolder, plan: Plan) {
    const { buildDir: folder, sourceDir, copy } = side;
    const root = join(sourceDir, relative(origin.project.sourceDir, origin.rootOf(plan)));
    this.#ctx = ctx;
    this.#origin = origin;
    this.#recipe = recipe;
    this.#side = side;
    this.#site = { folder, root, sourceDir, lender: copy && origin.rootOf(plan) };
    this.#plan = plan;
    this.workshop = new Workshop(ctx, this.#site, plan, recipe);
  }

  #inTurn = <Value>(work: () => Promise<Value>) => inTurn(this.#site.folder, work, this.#ctx.signal);

  /** Another revision has a Makefile of its own. */
  async #builder(): Promise<Builder> {
    await this.#side.prepare();
    if (this.#side.copy) this.#plan = this.#origin.planAt(this.#side.sourceDir);
    this.workshop = new Workshop(this.#ctx, this.#site, this.#plan, this.#recipe);
    return new Builder(this.#ctx, this.workshop, this.#plan);
  }

  #checkFlagsArrived(): void {
    const { compiler, flags = [] } = this.#recipe;
    if (compiler || flags.length > 0) noteEscapes(this.#ctx, this.workshop);
  }

  async model(): Promise<LinkModel> {
    if (!this.workshop.state.key) this.workshop.load();
    return (await this.#ctx.use(PROJECT_FINDER)).linkModel(nodesAtSources(this.workshop), this.#side);
  }

  async #targets(): Promise<ProjectTarget[]> {
    return (await this.#ctx.use(PROJECT_FINDER)).linkModel(this.workshop.nodes(), this.#side).targets();
  }

  /** A target is a file that the default build makes, or else a goal of make. */
  async #buildWith(builder: Builder, names: string[]): Promise<ProjectBuild> {
    const usual = await (names.length > 0 ? builder.buildForTests() : builder.build());
    const made = usual.failedStep || names.length === 0 ? [] : await this.#targets();
    const isUsual = (path = '') => this.workshop.state.steps.some((step) => step.output === path && step.isUsual);
    const isMade = (name: string) =>
      made.some(
        ({ name: own, type, artifacts: [path] }) =>
          own === name && isFile(path ?? '') && (type === 'static-library' || isUsual(path)),
      );
    const targets = names.filter((name) => !isMade(name));
    const outcome =
      usual.failedStep || targets.length === 0 || !this.#plan.make ? usual : await builder.build({ targets });
    if (!outcome.failedStep) this.#checkFlagsArrived();
    return outcome;
  }

  build = (names: string[] = []): Promise<ProjectBuild> =>
    this.#inTurn(async () => this.#buildWith(await this.#builder(), names));

  /** Only what ran is known to have been checked. */
  async #afterTests(runnable: Runnable, { commands }: Suite, process: ExecResult | undefined): Promise<void> {
    const { workshop } = this;
    const line = describeCommands(commands);
    const failedCalls = await workshop.collect(false);
    if (process && stoppedAtCompiler(failedCalls, process))
      this.#ctx.noteGap({
        ground: 'reach',
        lacks: `${line} stopped at a file that does not build`,
        fix: 'run_tests gives its errors',
      });
    this.#checkFlagsArrived();
    if (!workshop.witness) return;
    const hidden = process?.exitCode === 0 && hiddenFailure(outputOf(process));
    if (hidden)
      this.#ctx.noteGap({
        ground: 'reach',
        lacks: `${line} went on after "${hidden}", so a test may have stopped early`,
        fix: 'Make it pass, or give "target"',
      });
    const named = harnessResults(workshop);
    if (named.length > 0 && named.every(({ outcome }) => outcome === 'skipped'))
      this.#ctx.noteGap({ ground: 'reach', lacks: `every test of ${line} skipped itself` });
    const { ran, overruled, variable } = workshop.witness.read();
    const programs = (await this.#targets()).filter(({ type }) => type === 'executable').map(({ name }) => name);
    // One that was copied or renamed could be any of them.
    const nameOf = (path: string) => {
      const name = targetName(workshop.top, path);
      return programs.includes(name) ? [name] : programs;
    };
    runnable.targets = [...new Set(ran.flatMap(nameOf))];
    if (ran.length === 0)
      this.#ctx.noteGap({
        ground: 'reach',
        lacks: `${line} ran no program that was built with the sanitizers`,
        fix: 'Give testCommand, or "target"',
      });
    if (overruled.length > 0)
      this.#ctx.noteGap({
        ground: 'channel',
        lacks: `${line} replaces ${variable} for ${someOf(workshop.top, overruled)}, so a report could be lost`,
        fix: 'Let it add to the variable, or give "target"',
      });
  }

  async #suiteRunnable(suite: Suite, workload: Workload): Promise<Runnable> {
    const around = <Value>(run: () => Promise<Value>) =>
      this.#inTurn(async () => {
        this.workshop.load();
        this.workshop.beginTests();
        const value = await run();
        const isProcess = typeof value === 'object' && value !== null && 'exitCode' in value;
        await this.#afterTests(runnable, suite, isProcess ? (value as unknown as ExecResult) : undefined);
        workload.compiledFiles = this.workshop.compiledFiles;
        return value;
      });
    const settings = await suiteSettings(this.#ctx, this.workshop, suite.commands);
    const run = { ...settings, around, passes: ({ exitCode }: ExecResult) => exitCode === 0 };
    const runnable: Runnable = { name: suite.name, isTest: true, path: SHELL, run, targets: [] };
    return runnable;
  }

  async #programRunnable(wanted: string | undefined, asTest: boolean): Promise<Runnable> {
    const all = await this.#targets();
    const programs = all.filter(({ type }) => type === 'executable');
    const meant = programs.filter(({ name }) => !wanted || name === wanted || name.endsWith(`/${wanted}`));
    const target = meant.find(({ name }) => name === wanted) ?? (meant.length === 1 ? meant[0] : undefined);
    const choices = `one of: ${programs.map(({ name }) => name).join(', ') || 'no program was built'}`;
    if (!target && !wanted) throw noSuite(`, or "target", ${choices}`);
    if (!target) throw toolFailure('NOT_FOUND', `The build makes no program "${wanted}".`, `Give ${choices}.`);
    const { readable, writable } = await suiteSettings(this.#ctx, this.workshop, []);
    const libraries = all
      .filter(({ type }) => type === 'shared-library')
      .flatMap(({ artifacts }) => artifacts.map(dirname));
    const env: Record<string, string> =
      libraries.length > 0 ? { LD_LIBRARY_PATH: [...new Set(libraries)].join(':') } : {};
    const start = this.#origin.known?.starts.find((one) => one.target === target.name);
    const test = asTest && {
      args: start?.args,
      cwd: join(this.workshop.top, start?.directory ?? dirname(target.name)),
      passes: ({ exitCode }: ExecResult) => exitCode === 0,
    };
    const run = { readable, writable, env, ...test };
    return { name: target.name, isTest: asTest, path: target.artifacts.find(isFile), run, targets: [target.name] };
  }

  /** Nothing where the request means a program. */
  async #suitesFor({ target, test, include }: WorkloadRequest): Promise<Suite[] | undefined> {
    const { suite } = this.#plan;
    const isChosen = test !== undefined || include !== undefined;
    if (!isChosen) return suite && !target ? [suite] : undefined;
    if (suite && test === suite.name) return [suite];
    const all = testsOf(suite, this.#origin.known);
    const { tests } = (await this.#ctx.use(PROJECT_FINDER)).selectTests(all, {
      include,
      names: test ? [test] : undefined,
    });
    if (suite && tests.length > 0)
      return tests.map(({ name }) => (name === suite.name ? suite : { name, commands: [harnessCommand(name)] }));
    if (test) return undefined;
    throw toolFailure(
      'NOT_FOUND',
      'No known test of the project matches.',
      'list_tests has their names, or give "target".',
    );
  }

  workload = (request: WorkloadRequest): Promise<Workload> =>
    this.#inTurn(async () => {
      const builder = await this.#builder();
      const suites = await this.#suitesFor(request);
      const name = request.test ?? request.target;
      const build = await (suites ? builder.buildForTests() : this.#buildWith(builder, name ? [name] : []));
      const workload: Workload = { runnables: [], compiledFiles: this.workshop.compiledFiles };
      const isUnknownGoal = name && build.logs.build?.includes(`No rule to make target '${name}'.`);
      if (build.failedStep && !isUnknownGoal) return { ...workload, failedBuild: build };
      if (!suites) workload.runnables.push(await this.#programRunnable(name, request.test !== undefined));
      for (const suite of suites ?? []) workload.runnables.push(await this.#suiteRunnable(suite, workload));
      return workload;
    });
}

export async function openVariant(ctx: Context<unknown>, origin: Origin, recipe: VariantRecipe): Promise<Variant> {
  const { project } = origin;
  const plan = origin.planAt(project.sourceDir);
  const finder = await ctx.use(PROJECT_FINDER);
  // Its folder must not change once a plain build has been recorded.
  const side = await finder.sideFolder({ ...project, buildDir: undefined }, recipe, [plan.configure, plan.build]);
  const variant = new MakeVariant(ctx, origin, recipe, side, plan);
  return {
    buildDir: side.buildDir,
    sourceDir: side.sourceDir,
    builtIn: variant.workshop.top,
    commands: async (file) => (await variant.model()).commands(file),
    targets: async () => (await variant.model()).targets(),
    build: variant.build,
    workload: variant.workload,
  };
}
