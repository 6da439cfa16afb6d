import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { CompileCommand, IncludeGraph, IncludeOption, IncludeReach, Unit } from 'ce-kit/toolchain';
import { pathFrom } from '../../../src/util/links.ts';
import { realPathOf } from '../../../src/util/paths.ts';
import { isFile, isFolder } from '../../../src/util/signature.ts';
import { expandedFlags } from '../flags/response-files.ts';
import { headersNamedIn } from './directives.ts';
import { includePaths } from './spellings.ts';

type Compiled = Pick<Unit, 'file' | 'flags' | 'directory'> | CompileCommand;

const pathsOf = (source: Compiled, role: IncludeOption['role']): string[] =>
  includePaths('flags' in source ? source.flags : expandedFlags(source), role);

export const searchFoldersOf = (source: Compiled): string[] =>
  pathsOf(source, 'search').map((folder) =>
    folder.includes('..') && isFolder(pathFrom(source.directory, folder))
      ? realPathOf(pathFrom(source.directory, folder))
      : resolve(source.directory, folder),
  );

type Named = ReturnType<typeof headersNamedIn>;

/** A file as an `#include` finds it. Its own quoted includes are looked for beside a link to it, not beside the file. */
interface Place {
  real: string;
  folder: string;
}

interface Node {
  places: Place[];
  named: Named;
}

function memo<Key, Value>(known: Map<Key, Value>, key: Key, compute: () => Value): Value {
  if (!known.has(key)) known.set(key, compute());
  return known.get(key) as Value;
}

function readNames(file: string): Named {
  try {
    return headersNamedIn(isFile(file) ? readFileSync(file, 'latin1') : '');
  } catch {
    return { names: [], computed: true, probes: [] };
  }
}

export class TextIncludeGraph implements IncludeGraph {
  readonly #named = new Map<string, Named>();
  readonly #placesByPath = new Map<string, Place | undefined>();
  readonly #places = new Map<string, Place>();
  readonly #nodesByPath = new Map<string, Map<Place, Node>>();

  #placeOf(path: string): Place {
    const place = { real: realPathOf(path), folder: realPathOf(dirname(path)) };
    return memo(this.#places, `${place.folder}\0${place.real}`, () => place);
  }

  #locate(name: string, folders: string[]): Place[] {
    return folders.flatMap((folder) => {
      const path = pathFrom(folder, name);
      return memo(this.#placesByPath, path, () => (isFile(path) ? this.#placeOf(path) : undefined)) ?? [];
    });
  }

  #node({ real, folder }: Place, folders: string[]): Node {
    const named = memo(this.#named, real, () => readNames(real));
    return { named, places: named.names.flatMap((name) => this.#locate(name, [folder, ...folders])) };
  }

  reachOf(source: Compiled): IncludeReach {
    const folders = searchFoldersOf(source);
    const nodes = memo(this.#nodesByPath, folders.join('\0'), () => new Map<Place, Node>());
    const forced = pathsOf(source, 'forced');
    const places = new Set([
      this.#placeOf(source.file),
      ...forced.flatMap((name) => this.#locate(name, [source.directory, ...folders])),
    ]);
    const reach: IncludeReach = {
      files: new Set(),
      names: new Set(forced.map((name) => basename(name))),
      computed: false,
    };
    for (const place of places) {
      const { places: included, named } = memo(nodes, place, () => this.#node(place, folders));
      reach.files.add(place.real);
      for (const next of included) places.add(next);
      for (const name of named.names) reach.names.add(basename(name));
      reach.computed ||= named.computed || !named.probes;
      if (named.probes?.length !== 0)
        reach.probed = new Set([...(reach.probed ?? []), ...(named.probes ?? []).map((name) => basename(name))]);
    }
    return reach;
  }
}
