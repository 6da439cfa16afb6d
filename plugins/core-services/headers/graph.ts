import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import {
  type CompileCommand,
  groupOptions,
  type IncludeGraph,
  type IncludeOption,
  type IncludeReach,
  includeOf,
  type Unit,
} from 'ce-kit/toolchain';
import { realPathOf } from '../../../src/util/paths.ts';
import { isFile } from '../../../src/util/signature.ts';
import { expandedFlags } from '../flags/response-files.ts';
import { type Directives, parseDirectives } from './directives.ts';

type Compiled = Pick<Unit, 'file' | 'flags' | 'directory'> | CompileCommand;

function pathsOf(source: Compiled, role: IncludeOption['role']): string[] {
  const flags = 'flags' in source ? source.flags : expandedFlags(source);
  return groupOptions(flags.filter((flag) => flag !== '-Xclang')).flatMap((option) => {
    const include = includeOf(option);
    return include?.role === role ? [include.path] : [];
  });
}

export const searchFoldersOf = (source: Compiled): string[] =>
  pathsOf(source, 'search').map((folder) => resolve(source.directory, folder));

interface Node {
  files: string[];
  directives: Directives;
}

function memo<Value>(known: Map<string, Value>, key: string, compute: () => Value): Value {
  if (!known.has(key)) known.set(key, compute());
  return known.get(key) as Value;
}

function readDirectives(file: string): Directives {
  try {
    return parseDirectives(isFile(file) ? readFileSync(file, 'latin1') : '');
  } catch {
    return { names: [], computed: true };
  }
}

export class TextIncludeGraph implements IncludeGraph {
  readonly #directives = new Map<string, Directives>();
  readonly #realFiles = new Map<string, string | undefined>();
  readonly #nodesByPath = new Map<string, Map<string, Node>>();

  #locate(name: string, folders: string[]): string[] {
    return folders.flatMap((folder) => {
      const path = resolve(folder, name);
      return memo(this.#realFiles, path, () => (isFile(path) ? realPathOf(path) : undefined)) ?? [];
    });
  }

  #node(file: string, folders: string[]): Node {
    const directives = memo(this.#directives, file, () => readDirectives(file));
    return { directives, files: directives.names.flatMap((name) => this.#locate(name, [dirname(file), ...folders])) };
  }

  reachOf(source: Compiled): IncludeReach {
    const folders = searchFoldersOf(source);
    const nodes = memo(this.#nodesByPath, folders.join('\0'), () => new Map<string, Node>());
    const forced = pathsOf(source, 'forced');
    const reach: IncludeReach = {
      files: new Set([
        realPathOf(source.file),
        ...forced.flatMap((name) => this.#locate(name, [source.directory, ...folders])),
      ]),
      names: new Set(forced.map((name) => basename(name))),
      computed: false,
    };
    for (const file of reach.files) {
      const { files, directives } = memo(nodes, file, () => this.#node(file, folders));
      for (const included of files) reach.files.add(included);
      for (const name of directives.names) reach.names.add(basename(name));
      reach.computed ||= directives.computed;
    }
    return reach;
  }
}
