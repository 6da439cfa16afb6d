import { basename, dirname, resolve } from 'node:path';
import { type Context, didYouMean, toolFailure } from 'ce-kit/plugin';
import {
  type BuildNode,
  type Compilation,
  type CompileCommand,
  groupOptions,
  type LinkModel,
  type ProjectFinder,
  type ProjectProgram,
  type ProjectRequest,
  type RunSettings,
} from 'ce-kit/toolchain';
import { addTo, reachable } from '../../../src/util/collections.ts';
import { displayPath } from '../../../src/util/paths.ts';
import { isSamePath, PathIndex } from '../../../src/util/same-path.ts';
import { isFile } from '../../../src/util/signature.ts';
import { locateFile } from './choose.ts';

type Linked = Exclude<BuildNode, { type: 'object' }>;
type Where = Parameters<ProjectFinder['linkModel']>[1];

const NAMES_SHOWN = 20;
/** These belong to each file's own flags. On the link line they would overrule a caller who changes those. */
const FOR_COMPILING =
  /^-([ODUIgmMx]|W(?!l,)|w$|s$|std=|pedantic|ansi|pipe|i(system|nclude|quote|dirafter)|f(?!openmp|use-ld|sanitize=|ramework$))/;

const isLinked = (node: BuildNode): node is Linked => node.type !== 'object';

/** A linker takes nothing twice. But libraries that compile one file with different macros make different things of it. */
function withoutRepeats(own: CompileCommand[], linked: CompileCommand[]): CompileCommand[] {
  const ownFiles = new Set(own.map(({ file }) => file));
  const seen = new Set<string>();
  return linked.filter(({ file, argv }) => {
    const key = [file, ...argv.filter((word) => word.startsWith('-D') && word !== '-DPIC')].join('\0');
    return !ownFiles.has(file) && !seen.has(key) && seen.add(key);
  });
}

/** Of a library's own link line, only what it links counts for the program. */
function flagsOf({ linkFlags, directory, type }: Linked): string[] {
  return groupOptions(linkFlags).flatMap((option) => {
    const [word = '', value] = option;
    if (word.startsWith('-L')) return `-L${resolve(directory, value ?? word.slice(2))}`;
    if (type !== 'executable') return /^-(l|pthread$|fopenmp|framework$)/.test(word) ? option : [];
    return FOR_COMPILING.test(word) ? [] : option;
  });
}

class Graph {
  readonly #ctx: Context<unknown>;
  readonly #where: Where;
  readonly #byOutput: Map<string, BuildNode>;
  readonly #targets: Linked[];
  readonly #compilations: Compilation[];
  readonly #byFile = new PathIndex<Compilation>();

  constructor(ctx: Context<unknown>, nodes: BuildNode[], where: Where) {
    this.#ctx = ctx;
    this.#where = where;
    this.#byOutput = new Map(nodes.map((node) => [node.output, node]));
    this.#targets = nodes.filter(isLinked);
    const users = new Map<string, string[]>();
    for (const { name, inputs } of this.#targets) for (const input of new Set(inputs)) addTo(users, input, name);
    const { buildDir, configuration } = where;
    this.#compilations = nodes.flatMap((node) =>
      isLinked(node)
        ? []
        : (users.get(node.output) ?? [undefined]).map((target) => ({
            buildDir,
            configuration,
            target,
            command: node.command,
          })),
    );
    for (const compilation of this.#compilations) this.#byFile.add(compilation.command.file, compilation);
  }

  #inputsOf = ({ inputs }: Linked): BuildNode[] => inputs.flatMap((path) => this.#byOutput.get(path) ?? []);

  #librariesOf = (target: Linked): Linked[] => this.#inputsOf(target).filter(isLinked);

  #commandsOf = (target: Linked): CompileCommand[] =>
    this.#inputsOf(target).flatMap((node) => (isLinked(node) ? [] : node.command));

  commands: LinkModel['commands'] = async (file) => (file ? this.#byFile.get(file) : this.#compilations);

  targets: LinkModel['targets'] = async () =>
    this.#targets.map((target) => ({
      name: target.name,
      type: target.type,
      artifacts: [target.output],
      dependencies: this.#librariesOf(target).map(({ name }) => name),
    }));

  #named(wanted: string): Linked {
    const byFileName = this.#targets.filter(({ output }) => basename(output) === wanted);
    const target = this.#targets.find(({ name }) => name === wanted) ?? (byFileName.length === 1 && byFileName[0]);
    if (target) return target;
    const names = this.#targets.map(({ name }) => name);
    throw toolFailure(
      'NOT_FOUND',
      `The build of ${this.#where.sourceDir} has no target "${wanted}".`,
      `${didYouMean(wanted, names)}Its targets are: ${names.slice(0, NAMES_SHOWN).join(', ') || 'none'}.`,
    );
  }

  #linkFlags(all: Linked[]): string[] {
    const outside = all.flatMap(({ inputs }) => inputs.filter((path) => !this.#byOutput.has(path)));
    if (all.length > 1 || outside.length > 0) {
      const names = (paths: string[]) => paths.map((path) => displayPath(path, this.#where.buildDir)).join(', ');
      const libraries = names(all.slice(1).map(({ name }) => name));
      const objects = names(outside.filter((path) => /\.o(bj)?$/.test(path)));
      if (libraries)
        this.#ctx.noteLimitation(`Built into the program from source, with every file, used or not: ${libraries}.`);
      if (objects)
        this.#ctx.noteGap({
          ground: 'reach',
          lacks: `how ${objects} is compiled is not known, so it was linked as it is`,
        });
    }
    // A library may define what the program does too, such as main. In a real link the first one wins.
    const overlaps = all.length > 1 && this.#ctx.host.platform === 'linux';
    return [...(overlaps ? ['-Wl,--allow-multiple-definition'] : []), ...new Set(outside), ...all.flatMap(flagsOf)];
  }

  #finish(top: Linked, { whole, test, ...request }: ProjectRequest, run: Partial<RunSettings> = {}): ProjectProgram {
    const { buildDir, sourceDir } = this.#where;
    const libraries = [...reachable([top], this.#librariesOf)].filter((library) => library !== top);
    const own = this.#commandsOf(top);
    const all = [...own, ...withoutRepeats(own, libraries.flatMap(this.#commandsOf))];
    const file = request.file && locateFile(this.#ctx.host.cwd, request.file, this.#where);
    const first = file ? all.find((command) => isSamePath(command.file, file)) : all[0];
    if (!first)
      throw toolFailure('NOT_FOUND', `${top.name} is not built from ${file ?? 'any source'}.`, 'Name another target.');
    if (!whole && !file && own.length > 1)
      this.#ctx.noteLimitation(
        `${top.name} has ${own.length} sources, and this is only ${first.file}. "file" chooses another.`,
      );
    const missing = whole ? all.find((command) => !isFile(command.file)) : undefined;
    if (missing)
      throw toolFailure('NOT_FOUND', `${missing.file} is not there.`, 'Run build_project, which generates sources.');
    const linkFlags = whole ? this.#linkFlags([top, ...libraries]) : [];
    const outside = linkFlags.flatMap((word) => (word.startsWith('/') ? dirname(word) : []));
    return {
      commands: [first, ...(whole ? all.filter((other) => other !== first) : [])],
      linkFlags,
      run: { ...run, readable: [sourceDir, buildDir, ...outside, ...(run.readable ?? [])] },
      project: { ...this.#where, target: top.name, test },
    };
  }

  programOf: LinkModel['programOf'] = (name, request, run) => {
    const { buildDir, configuration } = this.#where;
    const target = this.#named(name);
    if (request.whole && !request.asLibrary && target.type !== 'executable')
      throw toolFailure('INVALID_INPUT', `${name} is not an executable.`, 'Name a test, or a program that links it.');
    const command = this.#commandsOf(target)[0] ?? { file: '', directory: buildDir, argv: [] };
    return { buildDir, configuration, target: target.name, command, finish: () => this.#finish(target, request, run) };
  };

  programAround: LinkModel['programAround'] = async ({ target }, request) => {
    const top = this.#targets.find(({ name, type }) => name === target && type === 'executable');
    return top && this.#finish(top, request);
  };
}

export function linkModel(
  ctx: Context<unknown>,
  nodes: BuildNode[],
  { buildDir, sourceDir, configuration }: Where,
): LinkModel {
  const { commands, targets, programOf, programAround } = new Graph(ctx, nodes, { buildDir, sourceDir, configuration });
  return { commands, targets, programOf, programAround };
}
