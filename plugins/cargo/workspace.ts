import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { didYouMean, toolFailure } from 'ce-kit/plugin';
import { isObject } from '../../src/util/text.ts';
import type { CargoTarget } from './messages.ts';

export const MANIFEST = 'Cargo.toml';

export interface Package {
  name: string;
  manifest_path: string;
  targets: CargoTarget[];
  dependencies: { name: string; path?: string }[];
}

/** What `cargo metadata --no-deps` tells. */
export interface Workspace {
  workspace_root: string;
  target_directory: string;
  packages: Package[];
}

/** One target of one package. */
export interface Crate {
  owner: Package;
  target: CargoTarget;
}

const NAMED_KINDS = ['bin', 'test', 'example', 'bench', 'custom-build'] as const;
export type Kind = (typeof NAMED_KINDS)[number] | 'lib';

export const kindOf = ({ kind }: CargoTarget): Kind => NAMED_KINDS.find((name) => kind.includes(name)) ?? 'lib';

export const folderOf = ({ manifest_path }: Pick<Package, 'manifest_path'>): string => dirname(manifest_path);

export const cratesOf = ({ packages }: Workspace): Crate[] =>
  packages
    .flatMap((owner) => owner.targets.map((target) => ({ owner, target })))
    .filter(({ target }) => kindOf(target) !== 'custom-build');

/** A name that no other crate of the workspace has: `app/lib`, `app/bin/app`, `app/test/parser`. */
export function idOf({ owner, target }: Crate): string {
  const kind = kindOf(target);
  return [owner.name, kind, ...(kind === 'lib' ? [] : [target.name])].join('/');
}

/** The arguments that make cargo choose it. */
export function selectorOf({ owner, target }: Crate): string[] {
  const kind = kindOf(target);
  return ['--manifest-path', owner.manifest_path, kind === 'lib' ? '--lib' : `--${kind}=${target.name}`];
}

/** The crates that a name means: an id, a target's own name, or a package's. A program comes before its library. */
export function cratesNamed(workspace: Workspace, name: string): [Crate, ...Crate[]] {
  const all = cratesOf(workspace).toSorted(
    (a, b) => Number(kindOf(b.target) === 'bin') - Number(kindOf(a.target) === 'bin'),
  );
  const isMain = ({ target }: Crate) => ['bin', 'lib'].includes(kindOf(target));
  const [first, ...others] =
    [
      all.filter((crate) => idOf(crate) === name),
      all.filter(({ target }) => target.name === name),
      all.filter((crate) => crate.owner.name === name && isMain(crate)),
    ].find(({ length }) => length > 0) ?? [];
  if (first) return [first, ...others];
  const names = [...new Set(all.map(({ target }) => target.name))];
  throw toolFailure(
    'NOT_FOUND',
    `The workspace has no target "${name.slice(0, 80)}".`,
    `${didYouMean(name, names)}It has: ${names.slice(0, 30).join(', ')}.`,
  );
}

export function crateNamed(workspace: Workspace, name: string): Crate {
  const [first, ...others] = cratesNamed(workspace, name);
  const rivals = others.filter(({ target }) => kindOf(target) !== 'lib');
  if (rivals.length === 0) return first;
  const ids = [first, ...rivals].map(idOf).join(', ');
  throw toolFailure('INVALID_INPUT', `"${name}" means several targets.`, `Give one of: ${ids}.`);
}

/** False for `harness = false`, which cargo's own answers leave out. Such a test is a program, judged by its exit code. */
export async function hasHarness({ owner, target }: Crate): Promise<boolean> {
  const { parse } = await import('smol-toml');
  const kind = kindOf(target);
  const tables = [parse(readFileSync(owner.manifest_path, 'utf8').replace(/^\uFEFF/, ''))[kind]].flat();
  return !tables.some(
    (table) => isObject(table) && table.harness === false && (kind === 'lib' || table.name === target.name),
  );
}
