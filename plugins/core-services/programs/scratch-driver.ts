import { basename } from 'node:path';
import { type Context, isFailure } from 'ce-kit/plugin';
import {
  groupOptions,
  includeOf,
  PROJECT_FINDER,
  type ProgramInput,
  type ProjectProgram,
  type Unit,
} from 'ce-kit/toolchain';
import { type Asked, type Base, fromCommands } from './from-commands.ts';

/** Whether a build that the call could mean has a command for the file. Nothing if there is no build to ask. */
export async function isInBuild(
  ctx: Context<unknown>,
  input: ProgramInput,
  file: string,
): Promise<boolean | undefined> {
  const finder = await ctx.use(PROJECT_FINDER);
  const { projectDir } = input;
  const near = () => finder.buildFolders({ file, projectDir }).map(({ buildDir }) => buildDir);
  let answer: boolean | undefined;
  for (const buildDir of input.buildDir ? [input.buildDir] : near()) {
    try {
      answer ||= (await (await finder.open({ buildDir, projectDir })).commands(file)).length > 0;
    } catch (error) {
      // Whoever resolves the file says what is wrong with this folder.
      if (!isFailure(error) || ctx.signal.aborted) throw error;
    }
  }
  return answer;
}

/** Each of the files that the project compiles, as it compiles it. */
export async function projectParts(
  ctx: Context<unknown>,
  { input, dependsOn }: Asked,
  files: string[],
): Promise<ProjectProgram[]> {
  const finder = await ctx.use(PROJECT_FINDER);
  const { projectDir, buildDir, configuration } = input;
  const parts: ProjectProgram[] = [];
  for (const file of files) {
    const request = { file, projectDir, buildDir, configuration, whole: false };
    const found = (await isInBuild(ctx, input, file)) && (await finder.resolve(request, dependsOn));
    if (found) parts.push(found);
  }
  return parts;
}

/** A file that the project does not compile, with the flags of one that it does, and the include folders of the others. */
function withFlagsOf(unit: Unit, [model, ...others]: Base['units']): Unit {
  const isOwnToModel = (option: string[]) =>
    /^-x/.test(option.join('')) ||
    // The members of a unity build.
    /^-include .*\.(c|cc|cpp|cxx)$/.test(option.join(' ')) ||
    (unit.language !== model.language && /^-(std=|W|include|f(no-)?(rtti|permissive))/.test(option.join(' ')));
  const own = groupOptions(model.flags).filter((option) => !isOwnToModel(option));
  const folders = others
    .filter(({ directory }) => directory === model.directory)
    .flatMap(({ flags }) => groupOptions(flags).filter((option) => includeOf(option)?.role === 'search'));
  const seen = new Set(own.map((option) => option.join(' ')));
  const more = folders.filter((option) => !seen.has(option.join(' ')) && seen.add(option.join(' ')));
  return { ...model, file: unit.file, language: unit.language, flags: [...own, ...more].flat() };
}

/** A throwaway file with its own `main`, built against a target or some files of the project. Nothing if it names neither. */
export async function asScratchDriver(
  ctx: Context<unknown>,
  asked: Asked,
  driver: Unit,
  extraFiles: string[],
): Promise<Base | undefined> {
  const { input, whole, dependsOn } = asked;
  const { projectDir, buildDir, configuration, target } = input;
  const finder = await ctx.use(PROJECT_FINDER);
  const request = { projectDir, buildDir, configuration, target, whole, asLibrary: true };
  const library = target ? await finder.resolve(request, dependsOn) : undefined;
  const parts = library ? [library] : await projectParts(ctx, asked, extraFiles);
  const [first] = parts;
  if (!first) return undefined;

  const commands = parts.flatMap((part) => part.commands) as ProjectProgram['commands'];
  const base = await fromCommands(ctx, asked, { ...first, commands }, true);
  ctx.noteLimitation(
    `${basename(driver.file)} is not a part of the project, so it has the flags of ${basename(commands[0].file)}.`,
  );
  // The target may have a main of its own. The driver comes first, and so wins.
  const overriding = library && whole && ctx.host.platform === 'linux' ? ['-Wl,--allow-multiple-definition'] : [];
  return {
    ...base,
    units: [withFlagsOf(driver, base.units), ...(library && !whole ? [] : base.units)],
    linkFlags: [...overriding, ...base.linkFlags],
    inline: input.source !== undefined,
  };
}
