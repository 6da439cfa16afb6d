import { existsSync, lstatSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type BuildNode, HEADERS, type VariantRecipe } from 'ce-kit/toolchain';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { isInside } from '../../src/util/paths.ts';
import { keyOf, signatureFrom } from '../../src/util/signature.ts';
import { loadState, removeQuietly, saveState } from '../../src/util/store.ts';
import { type Call, stepsOf, takeCalls } from './calls.ts';
import { MAKEFILE, type Manifest, Mirror, removeFrom } from './mirror.ts';
import { isAssembledFrom, nodesOf, unknownObjects } from './nodes.ts';
import { isAssignment, type Plan } from './plan.ts';
import { runsWhatItMakes } from './recipes.ts';
import { isSanitized, Shims } from './shims.ts';
import { type Arrivals, invalidate, staleSteps, type TrackedStep, track } from './staleness.ts';
import { filesUnder, type Sources } from './tree.ts';
import { Witness } from './witness.ts';

/** These reach a Makefile from the environment, so they decide what it builds. */
export const BUILD_VARIABLES =
  'CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS LDLIBS LIBS CPATH LIBRARY_PATH PKG_CONFIG_PATH'.split(' ');
/** Made with an object or a library, and needed as long as that is. */
const KEPT_WITH_OBJECTS = /\.(d|l[oa]i?|a|gch|pch|gcno|Pl?o)$/;
const LONGEST_MAKEFILE = 16 * 1024 ** 2;
const STATE_VERSION = 2;

interface State {
  key: string;
  manifest: Manifest;
  steps: TrackedStep[];
  /** Once configured: the files that this made. */
  configured?: string[];
  /** The copy's files as they were before the tests last ran. */
  beforeTests?: Record<string, string>;
}

export interface Site {
  /** Holds the copy, the shims and the state. */
  folder: string;
  /** What is copied. */
  root: string;
  sourceDir: string;
  lender?: string;
}

/** A copy of the sources whose compiler calls are intercepted, with what is known of what was built in it. */
export class Workshop {
  readonly site: Site;
  readonly recipe: Omit<VariantRecipe, 'label'>;
  readonly tree: string;
  /** The project's top folder in the copy. */
  readonly top: string;
  readonly bin: string;
  readonly calls: string;
  readonly witness: Witness | undefined;
  readonly #ctx: Context<unknown>;
  readonly #plan: Plan;
  #tools!: { shims: Shims; mirror: Mirror };
  state: State = { key: '', manifest: {}, steps: [] };
  /** Sources compiled since it was opened. */
  compiledFiles = 0;

  constructor(ctx: Context<unknown>, site: Site, plan: Plan, recipe: Omit<VariantRecipe, 'label'> = {}) {
    this.#ctx = ctx;
    this.#plan = plan;
    this.site = site;
    this.recipe = recipe;
    this.tree = join(site.folder, 'copy');
    this.top = join(this.tree, relative(site.root, site.sourceDir));
    this.bin = join(site.folder, 'bin');
    this.calls = join(site.folder, 'calls');
    this.witness = isSanitized(recipe) ? new Witness(site.folder, recipe.flags) : undefined;
    this.#makeTools();
  }

  get #statePath(): string {
    return join(this.site.folder, 'state.json');
  }

  #makeTools(): void {
    const { bin, calls, recipe, tree, witness } = this;
    const { root, lender } = this.site;
    const shims = new Shims(this.#ctx, {
      ...{ bin, calls, recipe, tree, root },
      programFlags: witness ? ['-Xlinker', witness.object] : [],
    });
    const sources: Sources = { root, tree, lender };
    const descriptions = this.#plan.descriptions.map((path) => relative(root, path));
    this.#tools = { shims, mirror: new Mirror(sources, shims, descriptions) };
  }

  #key(): string {
    const { configure, build, suite } = this.#plan;
    const { compiler, flags, linkFlags } = this.recipe;
    const settings = [
      ...(suite?.commands.flat().filter(isAssignment) ?? []),
      ...BUILD_VARIABLES.map((name) => process.env[name]),
    ];
    const compilers = [compiler?.drivers.c?.binary.identity, this.#tools.shims.installed];
    return keyOf([
      STATE_VERSION,
      this.#ctx.host.version,
      this.site,
      configure,
      build,
      settings,
      compilers,
      flags,
      linkFlags,
    ]);
  }

  /** A word of a command, as it must be in the copy. */
  inCopy = (word: string): string => this.#tools.shims.redirect(this.#tools.mirror.moved(word));

  describesBuild = (name: string): boolean => this.#tools.mirror.describesBuild(name);

  load(): void {
    this.state = loadState<State>(this.#statePath) ?? { key: '', manifest: {}, steps: [] };
  }

  save(): void {
    saveState(this.#statePath, this.state);
  }

  get isCurrent(): boolean {
    return this.state.key === this.#key() && existsSync(this.top);
  }

  files = (): string[] => (existsSync(this.tree) ? filesUnder(this.tree) : []);

  /** The text of the project's own Makefiles. */
  makefiles = (): string =>
    Object.keys(this.state.manifest)
      .filter((name) => MAKEFILE.test(basename(name)))
      .map((name) => readLeftBehind(join(this.tree, name), LONGEST_MAKEFILE)?.toString() ?? '')
      .join('\n');

  nodes = (): BuildNode[] => nodesOf(this.state.steps, this.files(), this);

  async startAgain(): Promise<void> {
    for (const path of [this.#statePath, this.tree, this.bin, this.calls]) removeQuietly(path);
    for (const path of [this.calls, this.witness?.folder]) if (path) mkdirSync(path, { recursive: true });
    this.#makeTools();
    this.#tools.shims.install();
    await this.witness?.compile(this.#ctx, this.recipe.compiler);
    this.state = { key: this.#key(), manifest: {}, steps: [] };
    this.#tools.mirror.sync(this.state.manifest);
    this.save();
  }

  /** Takes in the calls that have been made since last time, and gives those that failed. */
  async collect(isUsual: boolean): Promise<Call[]> {
    const calls = takeCalls(this.calls);
    if (calls.length === 0) return [];
    const graph = (await this.#ctx.use(HEADERS)).newGraph();
    const steps = new Map(this.state.steps.map((step) => [step.output, step]));
    for (const call of calls)
      for (const step of stepsOf(call)) {
        // A file that does not compile still has its command, and is tried again.
        if (call.status !== 0) removeFrom(this.tree, step.output);
        steps.set(step.output, track(graph, step, call.endedMs, isUsual && call.status === 0));
        this.compiledFiles += step.sources.length;
      }
    // What has vanished with its sources was a probe of the compiler.
    this.state.steps = [...steps.values()].filter(({ output, sources, inputs }) =>
      [output, ...sources, ...inputs].some((path) => isInside(path, this.tree) && existsSync(path)),
    );
    this.save();
    return calls.filter(({ status }) => status !== 0);
  }

  /** Gives the files that it removed. */
  dropStale(arrivals: Arrivals = { changed: [], added: [] }): { isStale: boolean; removed: string[] } {
    const stale = staleSteps(this.state.steps, this.tree, arrivals);
    const removed = stale.length > 0 ? invalidate(stale, this.nodes(), this.tree) : [];
    this.save();
    return { isStale: stale.length > 0, removed };
  }

  /** What was compiled past the shims may have read any file. */
  #isTracked(): boolean {
    const { steps, manifest } = this.state;
    return steps.length > 0 && unknownObjects(this.nodes()).every(isAssembledFrom(Object.keys(manifest)));
  }

  /** Brings the copy up to date. Gives the outputs that it removed, or nothing if it started again. */
  async refresh(): Promise<string[] | undefined> {
    this.load();
    if (this.isCurrent) {
      await this.collect(false);
      this.undoTests();
      const { manifest } = this.state;
      const before = { ...manifest };
      if (!this.#tools.mirror.sync(manifest)) {
        const contentOf = (entry?: Manifest[string]) => entry?.hash ?? entry?.signature;
        const changed = Object.keys(manifest).filter(
          (name) => manifest[name]?.kind !== 'stale' && contentOf(manifest[name]) !== contentOf(before[name]),
        );
        const gone = Object.keys(before).filter((name) => !manifest[name] && before[name]?.kind !== 'stale');
        const added = [...gone, ...changed.filter((name) => !before[name])];
        if (changed.length + gone.length === 0 || this.#isTracked()) return this.dropStale({ changed, added }).removed;
      }
    }
    await this.startAgain();
    return undefined;
  }

  beginTests(): void {
    this.undoTests();
    this.witness?.forget();
    this.state.beforeTests = Object.fromEntries(this.files().map((path) => [path, signatureFrom(lstatSync(path))]));
    this.save();
  }

  /** A result that the last run left would make the next one skip its test, and a file that it changed would mislead. */
  undoTests(): void {
    const { beforeTests, manifest, steps } = this.state;
    if (!beforeTests) return;
    const outputs = new Map(steps.map(({ output, kind }) => [output, kind]));
    const read = new Set(steps.flatMap(({ reads }) => reads));
    const made = this.files().filter((path) => !(path in beforeTests));
    const left = made.filter((path) => !outputs.has(path) && !read.has(path) && !KEPT_WITH_OBJECTS.test(path));
    // The rule that links a program may also be the one that made its data, or that ran it.
    const programs =
      left.some((path) => !/\.(log|trs)$/.test(path)) || runsWhatItMakes(this.makefiles())
        ? made.filter((path) => outputs.get(path) === 'executable')
        : [];
    for (const path of [...left, ...programs]) removeFrom(this.tree, path);
    const spoilt = Object.entries(beforeTests)
      .filter(
        ([path, signature]) =>
          signatureFrom(existsSync(dirname(path)) ? lstatSync(path, { throwIfNoEntry: false }) : undefined) !==
          signature,
      )
      .map(([path]) => relative(this.tree, path))
      .filter((name) => manifest[name]?.kind === 'source' && !this.describesBuild(name));
    for (const name of spoilt) manifest[name] = { signature: '', kind: 'source' };
    if (spoilt.length > 0) this.#tools.mirror.sync(manifest, new Set(spoilt));
    this.state.beforeTests = undefined;
    this.save();
  }
}
