import type { Context } from 'ce-kit/plugin';
import type { TestRunRequest, TestSelection } from 'ce-kit/toolchain';
import type { Watch } from '../../../src/util/file-memo.ts';
import { isSamePath } from '../../../src/util/same-path.ts';
import { isObject } from '../../../src/util/text.ts';
import { buildFactsOf, type Cache, readCache } from '../model/cache.ts';
import { fieldsOf } from './files.ts';
import { type Preset, presetsIfAny } from './presets.ts';

/** How far a folder's cache bears a preset out. */
function agreement({ fields, text }: Preset, cache: Cache): number {
  const scores = Object.entries(fieldsOf(fields.cacheVariables)).map(([name, given]) => {
    const written = isObject(given) ? given.value : given;
    const value = typeof written === 'boolean' ? String(written).toUpperCase() : text(written);
    const found = cache.get(name)?.value;
    // CMake turns a program's name into its path.
    return value === undefined ? 0 : found === value || found?.endsWith(`/${value}`) ? 1 : -1;
  });
  return scores.reduce<number>((sum, score) => sum + score, 0);
}

/** The presets that a folder may have been made for. Its cache does not say, so they are known by their `binaryDir`. */
function presetsOfFolder(ctx: Context<unknown>, buildDir: string, kind: 'build' | 'test', watch?: Watch): Preset[] {
  const { sourceDir } = buildFactsOf(buildDir, watch);
  if (!sourceDir) return [];
  const presets = presetsIfAny(ctx, sourceDir, watch);
  const cache = readCache(buildDir, watch);
  const here = presets.configure.filter((preset) => preset.buildDir && isSamePath(preset.buildDir, buildDir));
  const best = Math.max(...here.map((preset) => agreement(preset, cache)));
  return here
    .filter((preset) => agreement(preset, cache) === best)
    .flatMap((configure) => {
      const own = presets[kind].filter(({ configurePreset }) => configurePreset === configure.name);
      const namesake = own.find(({ name }) => name === configure.name);
      return namesake ?? (own.length > 0 ? own : configure);
    });
}

/** For a call that names no preset: the variables on which those of this folder agree. Their filters are never implied. */
export function impliedEnvironment(
  ctx: Context<unknown>,
  buildDir: string | undefined,
  kind: 'build' | 'test',
  watch?: Watch,
): Record<string, string> {
  const presets = buildDir ? presetsOfFolder(ctx, buildDir, kind, watch) : [];
  const set = presets.flatMap(({ environment }) => Object.entries(definedIn(environment)));
  const isAgreed = ([name, value]: [string, string]) => presets.every(({ environment }) => environment[name] === value);
  const [agreed, disputed] = [set.filter(isAgreed), set.filter((entry) => !isAgreed(entry))];
  const listed = (entries: [string, string][]) => [...new Set(entries.map(([name]) => name))].join(', ');
  const names = presets.map(({ name }) => name).join(', ');
  if (disputed.length > 0)
    ctx.noteLimitation(
      `The presets ${names} differ on ${listed(disputed)}, so that was left out. "${kind}Preset" chooses one.`,
    );
  if (agreed.length > 0 && kind === 'test') ctx.noteLimitation(`Tests get ${listed(agreed)} from the preset ${names}.`);
  return Object.fromEntries(agreed);
}

export const definedIn = (environment: Preset['environment']): Record<string, string> =>
  Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );

/** A test preset's filters and time limit, under the call's own, as with ctest's options. */
export function withTestPreset<Request extends TestSelection & Partial<TestRunRequest>>(
  ctx: Context<unknown>,
  { name, fields, text }: Preset,
  request: Request,
): Request {
  const filter = fieldsOf(fields.filter);
  const [include, exclude] = [fieldsOf(filter.include), fieldsOf(filter.exclude)];
  const fixtures = fieldsOf(exclude.fixtures);
  const { timeout } = fieldsOf(fields.execution);
  if (include.index || exclude.index || include.useUnion)
    ctx.noteLimitation(`The preset ${name} also chooses tests by number, which was not applied.`);
  const listOf = (value: unknown) => (text(value) ? [text(value)] : undefined);
  const implied = {
    ...{ include: text(include.name), labels: listOf(include.label) },
    ...{ exclude: text(exclude.name), excludeLabels: listOf(exclude.label) },
    fixtureExcludeAny: text(fixtures.any),
    fixtureExcludeSetup: text(fixtures.setup),
    fixtureExcludeCleanup: text(fixtures.cleanup),
    runTimeoutS: typeof timeout === 'number' ? timeout : undefined,
  };
  const isOpen = ([key, value]: [string, unknown]) => value && request[key as keyof Request] === undefined;
  return { ...request, ...Object.fromEntries(Object.entries(implied).filter(isOpen)) };
}
