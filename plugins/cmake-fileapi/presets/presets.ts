import { resolve } from 'node:path';
import { type Context, didYouMean, isFailure, toolFailure } from 'ce-kit/plugin';
import type { Watch } from '../../../src/util/file-memo.ts';
import { type Fields, fieldsOf, type Kind, readPresets, stringsOf, type Written } from './files.ts';
import { expand, holds, type Scope } from './macros.ts';

/** A preset that can be used on this machine. */
export interface Preset {
  name: string;
  kind: Kind;
  /** A configure preset's own name, or that of the one that this builds on. */
  configurePreset: string;
  /** Absent where the presets leave that to the caller. */
  buildDir?: string;
  /** Undefined removes a variable. */
  environment: Record<string, string | undefined>;
  fields: Fields;
  /** One of its fields, with the macros expanded. Nothing for what is no text. */
  text(value: unknown): string | undefined;
}

export type Presets = Record<Kind, Preset[]>;
type Base = Pick<Scope, 'sourceDir' | 'platform'>;

/** `on` is the configure preset of a build or test preset. */
function usable(kind: Kind, written: Written, base: Base, on?: Preset): Preset[] {
  const { name, hidden, fileDir, fields } = written;
  const inherited = fields.inheritConfigureEnvironment === false ? {} : fieldsOf(on?.fields.environment);
  const environment = { ...inherited, ...fieldsOf(fields.environment) };
  const [generator] = stringsOf((on?.fields ?? fields).generator);
  const scope = { ...base, fileDir, presetName: name, generator, environment };
  const text = (value: unknown) => (typeof value === 'string' ? expand(value, scope) : undefined);
  const isBroken = (value: unknown) => typeof value === 'string' && text(value) === undefined;
  if (hidden || !holds(fields.condition, scope) || [fields.binaryDir, ...Object.values(environment)].some(isBroken))
    return [];
  const binaryDir = text(fields.binaryDir);
  return [
    {
      ...{ name, kind, fields, text, configurePreset: on?.name ?? name },
      buildDir: on ? on.buildDir : binaryDir ? resolve(base.sourceDir, binaryDir) : undefined,
      environment: Object.fromEntries(Object.entries(environment).map(([key, value]) => [key, text(value)])),
    },
  ];
}

export function presetsOf({ host }: Context<unknown>, sourceDir: string, watch?: Watch): Presets {
  const base = { sourceDir, platform: host.platform };
  const written = readPresets(base, watch);
  const configure = written.configure.flatMap((preset) => usable('configure', preset, base));
  const standingOnThose = (kind: Kind) =>
    written[kind].flatMap((preset) => {
      const on = configure.find(({ name }) => name === preset.fields.configurePreset);
      return on ? usable(kind, preset, base, on) : [];
    });
  return { configure, build: standingOnThose('build'), test: standingOnThose('test') };
}

/** For a call that names no preset, which a broken file of them must not stop. */
export function presetsIfAny(ctx: Context<unknown>, sourceDir: string, watch?: Watch): Presets {
  try {
    return presetsOf(ctx, sourceDir, watch);
  } catch (error) {
    if (isFailure(error)) return { configure: [], build: [], test: [] };
    throw error;
  }
}

/** A build or test preset, or else the configure preset of that name. */
export function presetNamed(presets: Presets, kind: Kind, name: string): Preset {
  const all = [...presets[kind], ...presets.configure];
  const found = all.find((preset) => preset.name === name);
  if (found) return found;
  const names = [...new Set(all.map((preset) => preset.name))];
  throw toolFailure(
    'NOT_FOUND',
    `There is no ${kind} preset "${name.slice(0, 80)}" that can be used here.`,
    names.length > 0
      ? `${didYouMean(name, names)}There are: ${names.join(', ')}.`
      : 'The project has none: leave it out.',
  );
}
