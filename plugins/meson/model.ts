import { readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  type BuildNode,
  type CompileCommand,
  DATABASE_NAME,
  groupOptions,
  type LinkModel,
  PROJECT_FINDER,
} from 'ce-kit/toolchain';
import { tally } from '../../src/util/collections.ts';
import { fileMemo, type Watch } from '../../src/util/file-memo.ts';
import { shellWords } from '../../src/util/shell-words.ts';
import { isFile } from '../../src/util/signature.ts';
import { buildTypeOf, readInfo } from './info.ts';
import { type Edge, parseEdges } from './ninja.ts';

/** The build's own libraries become sources of a rebuilt program, so how they were grouped and found no longer matters. */
const ABOUT_OWN_LIBRARIES = /^-Wl,(--(start|end)-group|--(no-)?whole-archive|-rpath,\$ORIGIN.*|-rpath-link,.*)$/;

const edgeMemo = fileMemo<Edge[]>(4);

export function edgesOf(buildDir: string, outerWatch?: Watch): Edge[] {
  const path = join(buildDir, 'build.ninja');
  const load = (watch: Watch) => {
    watch(path);
    return isFile(path) ? parseEdges(readFileSync(path, 'utf8')).filter(({ rule }) => /LINKER|^phony$/.test(rule)) : [];
  };
  return edgeMemo(path, load, outerWatch);
}

/** By the file that each makes. Two targets may share a name, and then go by their paths. */
export function targetNames(buildDir: string, watch?: Watch): Map<string, string> {
  const targets = readInfo(buildDir, 'intro-targets', watch);
  const { build } = readInfo(buildDir, 'meson-info', watch).directories;
  const counts = tally(targets, ({ name }) => name);
  return new Map(
    targets.flatMap(({ name, filename }) =>
      filename.map((path) => [resolve(path), counts[name] === 1 ? name : relative(build, path)]),
    ),
  );
}

function linkNodes(buildDir: string, watch?: Watch): BuildNode[] {
  const { build } = readInfo(buildDir, 'meson-info', watch).directories;
  const names = targetNames(buildDir, watch);
  return edgesOf(buildDir, watch).flatMap(({ rule, outputs: [made = ''], inputs, variables }): BuildNode[] => {
    if (rule === 'phony') return [];
    const output = resolve(build, made);
    const isArchive = rule.startsWith('STATIC_');
    const options = groupOptions(isArchive ? [] : shellWords(variables.LINK_ARGS ?? '', 'build.ninja'));
    const isFileName = ([word = '']: string[]) => !word.startsWith('-');
    const isShared = options.some(([word = '']) => /^-(shared|dynamiclib|bundle)$/.test(word));
    return [
      {
        type: isArchive ? 'static-library' : isShared ? 'shared-library' : 'executable',
        ...{ output, name: names.get(output) ?? made, directory: build },
        inputs: [...inputs, ...options.filter(isFileName).flat()].map((path) => resolve(build, path)),
        linkFlags: options.filter((option) => !isFileName(option) && !ABOUT_OWN_LIBRARIES.test(option[0] ?? '')).flat(),
      },
    ];
  });
}

export interface Reading {
  watch?: Watch;
  /** Only this file's commands are wanted, which spares reading the rest of a large database. */
  file?: string;
  change?(command: CompileCommand): CompileCommand;
}

/** Meson's introspection does not say what is linked, so that comes from the Ninja file. */
export async function modelOf(
  ctx: Context<unknown>,
  buildDir: string,
  { watch, file, change }: Reading = {},
): Promise<LinkModel> {
  const finder = await ctx.use(PROJECT_FINDER);
  const { source: sourceDir } = readInfo(buildDir, 'meson-info', watch).directories;
  const database = await finder.openDatabase(join(buildDir, DATABASE_NAME), watch);
  const objects = ((file ? database?.placesOf(file) : database?.places) ?? []).flatMap((place): BuildNode[] => {
    const command = database?.commandAt(place);
    if (!command) return [];
    const output = database?.entryAt(place).output ?? command.argv[command.argv.lastIndexOf('-o') + 1] ?? '';
    // A header that is precompiled is no source of a program.
    if (/\.[gp]ch$/.test(output)) return [];
    return [{ type: 'object', output: resolve(command.directory, output), command: change?.(command) ?? command }];
  });
  const configuration = buildTypeOf(buildDir, watch);
  return finder.linkModel([...objects, ...linkNodes(buildDir, watch)], { buildDir, sourceDir, configuration });
}
