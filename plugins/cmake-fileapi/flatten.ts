import { resolve } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { type CompileCommand, type CompileDatabase, groupOptions } from 'ce-kit/toolchain';
import { isFile } from '../../src/util/signature.ts';
import { commandsOfTarget, fragmentWords, libraryFoldersOf } from './model/commands.ts';
import type { Model, Target } from './model/model.ts';

/** These belong to each file's own flags. On the link line they would overrule a caller who changes those. */
const FOR_COMPILING =
  /^-([ODUIgm]|W(?!l,)|w$|std=|pedantic|pipe|isystem|include|f(?!openmp|use-ld|sanitize=|ramework$))/;
const BUILT_LANGUAGES = /^(C|CXX|ASM)$/;
const OBJECT = /\.(o|obj)$/;

interface Links {
  /** The executable, then the project's libraries in the order they are linked. */
  targets: Target[];
  linkFlags: string[];
}

function followLinks(model: Model, top: Target): Links {
  const targets = new Set([top]);
  const linkFlags: string[] = [];
  const isNinja = model.reply.index.cmake.generator.name.includes('Ninja');
  // The set grows as it is walked: a shared library has a link line of its own.
  for (const target of targets) {
    // A static library has no link line. Where no program's line stands for it, its dependencies say what it uses.
    const used = top.raw.link || target.raw.link ? [] : (target.raw.dependencies ?? []);
    for (const library of used.flatMap(({ id }) => model.byId(id) ?? []))
      if (/^(STATIC|SHARED|OBJECT)_LIBRARY$/.test(library.type)) targets.add(library);
    const directory = resolve(model.buildDir, isNinja ? '.' : target.raw.paths.build);
    const fragments = target.raw.link?.commandFragments?.filter(({ role }) => target === top || role !== 'flags');
    const objects = target.sources.filter(({ path }) => OBJECT.test(path)).map(({ path }) => [path]);
    for (const option of [...objects, ...groupOptions(fragmentWords(fragments))]) {
      const [word = ''] = option;
      const path = word && !word.startsWith('-') ? resolve(directory, word) : undefined;
      const own = path && (model.making(path) ?? model.making(resolve(model.buildDir, word)));
      if (own) {
        if (own.type !== 'EXECUTABLE') targets.add(own);
      } else if (path) linkFlags.push(path);
      else if (word && !FOR_COMPILING.test(word)) linkFlags.push(...option);
    }
  }
  return { targets: [...targets], linkFlags };
}

function requireBuildable({ name, sources }: Target): void {
  for (const { group, generated, path } of sources) {
    if (group && !BUILT_LANGUAGES.test(group.language))
      throw toolFailure(
        'UNAVAILABLE',
        `${name} has ${group.language} sources, and ce-kit builds only C, C++ and assembly.`,
        'Ask about one of its C or C++ files.',
      );
    if (group && generated && !isFile(path))
      throw toolFailure('NOT_FOUND', `${path} is not generated yet.`, `Build the target ${name} once.`);
  }
}

/** The commands of a target and of the project's libraries that it links. */
export const commandsWithLibraries = (
  database: CompileDatabase | undefined,
  model: Model,
  top: Target,
): CompileCommand[] => followLinks(model, top).targets.flatMap((target) => commandsOfTarget(database, model, target));

/** A linker takes nothing twice. But libraries that compile one file with different macros make different things of it. */
function withoutRepeats(own: CompileCommand[], linked: CompileCommand[]): CompileCommand[] {
  const ownFiles = new Set(own.map(({ file }) => file));
  const seen = new Set<string>();
  return linked.filter(({ file, argv }) => {
    const key = [file, ...argv.filter((word) => word.startsWith('-D') && !word.endsWith('_EXPORTS'))].join('\0');
    return !ownFiles.has(file) && !seen.has(key) && seen.add(key);
  });
}

export interface Flattened {
  commands: CompileCommand[];
  linkFlags: string[];
  /** Where its outside libraries are, which it loads when it runs. */
  libraryFolders: string[];
}

/** An executable with the project's own libraries turned into more of its sources. */
export function flatten(
  ctx: Context<unknown>,
  database: CompileDatabase | undefined,
  model: Model,
  top: Target,
): Flattened {
  const { targets, linkFlags } = followLinks(model, top);
  targets.forEach(requireBuildable);
  const [own = [], ...linked] = targets.map((target) => commandsOfTarget(database, model, target));
  const commands = [...own, ...withoutRepeats(own, linked.flat())];
  const libraries = targets.filter((target) => target !== top && target.type !== 'OBJECT_LIBRARY');
  if (libraries.length > 0)
    ctx.noteLimitation(
      `Built into the program from source, with every file, used or not: ${libraries.map(({ name }) => name).join(', ')}.`,
    );

  const compileFlags = new Set(own[0]?.argv);
  const hasCxx = targets.some(({ sources }) => sources.some(({ group }) => group?.language === 'CXX'));
  return {
    commands,
    linkFlags: [
      // A library may define what the program does too, such as main. In a real link the first one wins.
      ...(libraries.length > 0 && ctx.host.platform === 'linux' ? ['-Wl,--allow-multiple-definition'] : []),
      ...linkFlags.filter((word) => !(word.startsWith('-f') && compileFlags.has(word))),
      ...(top.raw.link?.language === 'CXX' && !hasCxx ? ['-lstdc++'] : []),
    ],
    libraryFolders: libraryFoldersOf(linkFlags),
  };
}
