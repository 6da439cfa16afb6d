import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { toolFailure } from 'ce-kit/plugin';
import { fileMemo, type Watch } from '../../../src/util/file-memo.ts';
import { realPathOf } from '../../../src/util/paths.ts';
import { statOf } from '../../../src/util/signature.ts';
import { decodeText, isObject } from '../../../src/util/text.ts';
import { expand, type Scope } from './macros.ts';

export const KINDS = ['configure', 'build', 'test'] as const;
export type Kind = (typeof KINDS)[number];
export type Fields = Record<string, unknown>;

/** A preset with what it inherits, before any macro is expanded. */
export interface Written {
  name: string;
  hidden: boolean;
  fileDir: string;
  fields: Fields;
}

const FILES = ['CMakeUserPresets.json', 'CMakePresets.json'];
const NOT_INHERITED = ['name', 'hidden', 'inherits', 'description', 'displayName'];
/** These are inherited key by key, to the depth given. All else comes whole. */
const MERGED: Record<string, number> = { environment: 1, cacheVariables: 1, execution: 1, filter: 2 };
const MAX_BYTES = 8 * 1024 ** 2;

export const stringsOf = (value: unknown): string[] => [value].flat().filter((item) => typeof item === 'string');
export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});

function readDocument(path: string): Fields {
  try {
    if ((statOf(path)?.size ?? 0) <= MAX_BYTES) return fieldsOf(JSON.parse(decodeText(readFileSync(path))));
  } catch {}
  throw toolFailure(
    'INVALID_INPUT',
    `${path} cannot be read as presets.`,
    '"cmake --list-presets" says what is wrong.',
  );
}

function merged(own: Fields, parent: Fields, depthOf: (key: string) => number): Fields {
  const shared = Object.keys(own).filter((key) => depthOf(key) > 0 && isObject(own[key]) && isObject(parent[key]));
  const deep = shared.map((key) => [key, merged(fieldsOf(own[key]), fieldsOf(parent[key]), () => depthOf(key) - 1)]);
  return { ...parent, ...own, ...Object.fromEntries(deep) };
}

/** Of two parents the earlier wins. */
function withInheritance(presets: Written[]): Written[] {
  const byName = new Map(presets.map((preset) => [preset.name, preset]));
  const done = new Map<string, Fields>();
  function fieldsFor({ name, fields: own }: Written): Fields {
    const known = done.get(name);
    if (known) return known;
    // CMake refuses a cycle. Here it only has to end.
    done.set(name, {});
    let fields = own;
    for (const parent of stringsOf(own.inherits).flatMap((other) => byName.get(other) ?? [])) {
      const given = Object.entries(fieldsFor(parent)).filter(
        ([key, value]) => !NOT_INHERITED.includes(key) && value !== null,
      );
      fields = merged(fields, Object.fromEntries(given), (key) => MERGED[key] ?? 0);
    }
    done.set(name, fields);
    return fields;
  }
  return presets.map((preset) => ({ ...preset, fields: fieldsFor(preset) }));
}

function load(base: Omit<Scope, 'fileDir'>, watch: Watch): Record<Kind, Written[]> {
  const documents = new Map<string, { fileDir: string; document: Fields }>();
  function visit(path: string): void {
    watch(path);
    if (!statOf(path)?.isFile() || documents.has(realPathOf(path))) return;
    const [fileDir, document] = [dirname(path), readDocument(path)];
    documents.set(realPathOf(path), { fileDir, document });
    for (const other of stringsOf(document.include)) visit(resolve(fileDir, expand(other, { ...base, fileDir }) ?? ''));
  }
  for (const name of FILES) visit(join(base.sourceDir, name));

  const presetsOf = (kind: Kind) =>
    [...documents.values()].flatMap(({ fileDir, document }) =>
      [document[`${kind}Presets`]]
        .flat()
        .map(fieldsOf)
        .flatMap((fields) =>
          stringsOf(fields.name).map((name) => ({ name, hidden: fields.hidden === true, fileDir, fields })),
        ),
    );
  return Object.fromEntries(KINDS.map((kind) => [kind, withInheritance(presetsOf(kind))])) as Record<Kind, Written[]>;
}

const memo = fileMemo<Record<Kind, Written[]>>(16);

/** A project's presets, read as data. Throws INVALID_INPUT for a file that is no JSON. */
export const readPresets = (base: Omit<Scope, 'fileDir'>, watch?: Watch): Record<Kind, Written[]> =>
  memo(base.sourceDir, (inner) => load(base, inner), watch);
