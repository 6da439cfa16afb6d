import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { didYouMean, toolFailure } from 'ce-kit/plugin';
import { PathIndex } from '../../../src/util/same-path.ts';
import { isFile } from '../../../src/util/signature.ts';
import { isSameName } from '../../../src/util/wording.ts';
import { buildFactsOf } from './cache.ts';
import type { Reply } from './reply.ts';
import type { CompileGroup, ConfigurationObject, TargetObject, TargetReference } from './reply-types.ts';

export const isUnitySource = (path: string): boolean => /[\\/]Unity[\\/]unity_[^\\/]+$/.test(path);
/** The header that CMake makes to precompile, and the source that it makes to compile it. */
export const isPchFile = (path: string): boolean => basename(path).startsWith('cmake_pch.');

/** The sources that a generated unity file includes, in order. */
export function unityMembers(path: string): string[] {
  const text = isFile(path) ? readFileSync(path, 'utf8') : '';
  return [...text.matchAll(/^#include "(.+)"\r?$/gm)].map(([, member = '']) => resolve(path, '..', member));
}

export interface Source {
  path: string;
  /** Absent for a file that is listed but not compiled, such as a header. */
  group?: CompileGroup;
  /** The generated file that it is compiled through. */
  unity?: string;
  generated?: boolean;
  backtrace?: number;
}

export interface Target {
  name: string;
  type: string;
  project: string;
  /** The user's own files: those that CMake makes for unity builds and precompiled headers are left out. */
  sources: Source[];
  artifacts: string[];
  raw: TargetObject;
}

/** A shared library is linked by a name with its version, which its artifact may lack. */
const withoutVersion = (path: string) => path.replace(/\.so(\.\d+)+$/, '.so').replace(/(\.\d+){1,4}\.dylib$/, '.dylib');

/** One configuration of a build. A target's file is read when that target is first wanted. */
export class Model {
  readonly reply: Reply;
  readonly configuration: ConfigurationObject;
  readonly sourceDir: string;
  readonly buildDir: string;
  readonly #references: Map<string, TargetReference>;
  readonly #targets = new Map<string, Target>();
  #bySource: PathIndex<{ target: Target; source: Source }> | undefined;
  #byArtifact: PathIndex<Target> | undefined;

  constructor(reply: Reply, configuration: ConfigurationObject) {
    const { paths } = reply.object('codemodel');
    this.reply = reply;
    this.configuration = configuration;
    this.sourceDir = paths.source;
    this.buildDir = paths.build;
    const references = [...configuration.targets, ...(configuration.abstractTargets ?? [])];
    this.#references = new Map(references.map((reference) => [reference.id, reference]));
  }

  #sourcesOf({ sources = [], compileGroups = [] }: TargetObject): Source[] {
    const all = sources.map(({ path, compileGroupIndex = -1, isGenerated, backtrace }) => ({
      path: resolve(this.sourceDir, path),
      group: compileGroups[compileGroupIndex],
      generated: isGenerated,
      backtrace,
    }));
    const batches = all.filter(({ path, group }) => group && isUnitySource(path));
    const batchOf = new Map(
      batches.flatMap(({ path, group }) => unityMembers(path).map((member) => [member, { unity: path, group }])),
    );
    return all
      .filter(({ path }) => !isUnitySource(path) && !isPchFile(path))
      .map((source) => ({ ...source, ...batchOf.get(source.path) }));
  }

  byId(id: string | undefined): Target | undefined {
    const reference = this.#references.get(id ?? '');
    if (!reference) return undefined;
    if (!this.#targets.has(reference.id)) {
      const raw = this.reply.read<TargetObject>(reference.jsonFile, 'name', 'type', 'paths');
      this.#targets.set(reference.id, {
        name: raw.name,
        type: raw.type,
        project: this.configuration.projects[reference.projectIndex]?.name ?? '',
        sources: this.#sourcesOf(raw),
        artifacts: (raw.artifacts ?? []).map(({ path }) => resolve(this.buildDir, path)),
        raw,
      });
    }
    return this.#targets.get(reference.id);
  }

  /** With CMake 4.2 and later, imported targets and interface libraries too. */
  targets(): Target[] {
    return [...this.#references.keys()].flatMap((id) => this.byId(id) ?? []);
  }

  findTarget(name: string): Target | undefined {
    return this.byId([...this.#references.values()].find((reference) => reference.name === name)?.id);
  }

  target(name: string): Target {
    const target = this.findTarget(name);
    if (target) return target;
    const names = [...this.#references.values()].map((reference) => reference.name);
    const advice = name.includes('::') ? 'CMake does not list aliases: give the real name.' : 'list_targets has them.';
    throw toolFailure('NOT_FOUND', `${this.buildDir} has no target "${name}".`, didYouMean(name, names) + advice);
  }

  /** The targets that list this file among their sources. */
  listing(file: string): { target: Target; source: Source }[] {
    if (!this.#bySource) {
      const index = new PathIndex<{ target: Target; source: Source }>();
      for (const target of this.targets())
        for (const source of target.sources) index.add(source.path, { target, source });
      this.#bySource = index;
    }
    return this.#bySource.get(file);
  }

  /** The target that makes this program, library or object file. */
  making(path: string): Target | undefined {
    if (!this.#byArtifact) {
      const index = new PathIndex<Target>();
      for (const target of this.targets().filter(({ raw }) => !raw.imported))
        for (const artifact of target.artifacts) index.add(withoutVersion(artifact), target);
      this.#byArtifact = index;
    }
    return this.#byArtifact.get(withoutVersion(path))[0];
  }
}

const models = new WeakMap<Reply, Model[]>();

/** One for each configuration. */
export function modelsOf(reply: Reply): Model[] {
  const all =
    models.get(reply) ??
    reply.object('codemodel').configurations.map((configuration) => new Model(reply, configuration));
  models.set(reply, all);
  return all;
}

export function noConfiguration(buildDir: string, wanted: string | undefined, names: string[]) {
  const fix = names.some(Boolean) ? `It has: ${names.join(', ')}.` : 'It has no build type: leave configuration out.';
  return toolFailure('NOT_FOUND', `${buildDir} has no configuration "${wanted}".`, fix);
}

/** The named configuration, or else the first. */
export function modelOf(reply: Reply, configuration?: string): Model {
  const all = modelsOf(reply);
  const model = configuration ? all.find((found) => isSameName(found.configuration.name, configuration)) : all[0];
  if (model) return model;
  const names = all.map((found) => found.configuration.name);
  throw noConfiguration(reply.buildDir, configuration, names);
}

/** What to give ctest as -C. A multi-config build lists no tests without one, and discovery needs its exact case. */
export function testConfiguration(buildDir: string, wanted: string | undefined): string | undefined {
  const { configurations } = buildFactsOf(buildDir);
  if (configurations.length === 0) return wanted;
  const found = wanted ? configurations.find((name) => isSameName(name, wanted)) : configurations[0];
  if (!found) throw noConfiguration(buildDir, wanted, configurations);
  return found;
}
