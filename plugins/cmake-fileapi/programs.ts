import { type Context, isFailure, toolFailure } from 'ce-kit/plugin';
import {
  type Compilation,
  type CompileCommand,
  PROJECT_FINDER,
  type ProgramChoice,
  type ProjectProgram,
  type ProjectRequest,
} from 'ce-kit/toolchain';
import type { Watch } from '../../src/util/file-memo.ts';
import { isSamePath } from '../../src/util/same-path.ts';
import type { NamedTest } from '../ctest/service.ts';
import { commandOfMember } from './build-model.ts';
import { commandsWithLibraries, flatten } from './flatten.ts';
import { buildFactsOf } from './model/cache.ts';
import { commandsOfTarget, databaseOf } from './model/commands.ts';
import { type Model, modelOf, type Target } from './model/model.ts';
import { findReply, replyFix, requireReply } from './model/reply.ts';
import { impliedEnvironment } from './presets/apply.ts';
import { CTEST_SERVICE } from './service.ts';

interface Asking extends ProjectRequest {
  ctx: Context<unknown>;
  watch?: Watch;
}

const compiles = (command: CompileCommand, file: string) =>
  (command.unity ?? [command.file]).some((member) => isSamePath(member, file));

function targetOfTest(model: Model, { name, program, path }: NamedTest): Target {
  const target = model.making(path) ?? model.findTarget(program);
  if (target?.type === 'EXECUTABLE') return target;
  throw toolFailure(
    'INVALID_INPUT',
    `The test ${name} runs ${program}, which is not one of the project's executables, so it cannot be built again.`,
    'Give "target" and "args" instead, or build the project first if its tests are discovered.',
  );
}

/** A target or a test in one configuration of one build. */
async function programOf(asking: Asking, model: Model): Promise<ProgramChoice> {
  const { ctx, watch, whole } = asking;
  const { buildDir } = model.reply;
  const { sourceDir } = buildFactsOf(buildDir);
  const configuration = model.configuration.name || undefined;
  const test = asking.test
    ? await (await ctx.use(CTEST_SERVICE)).testNamed(buildDir, configuration, asking.test, watch)
    : undefined;
  const target = test ? targetOfTest(model, test) : model.target(asking.target ?? '');
  if (whole && target.type !== 'EXECUTABLE' && !asking.asLibrary)
    throw toolFailure(
      'INVALID_INPUT',
      `${target.name} is not an executable.`,
      'Name a test, or a program that links it.',
    );
  const database = await databaseOf(ctx, buildDir, watch);
  const own = commandsOfTarget(database, model, target);
  const chosen = { buildDir, configuration, target: target.name };

  async function finish(): Promise<ProjectProgram> {
    const file = asking.file && (await ctx.use(PROJECT_FINDER)).locate(asking.file, { buildDir, sourceDir });
    const flat = whole ? flatten(ctx, database, model, target) : undefined;
    const all = flat?.commands ?? (file ? commandsWithLibraries(database, model, target) : own);
    const first = file ? all.find((candidate) => compiles(candidate, file)) : all[0];
    if (!first)
      throw toolFailure(
        'NOT_FOUND',
        `${target.name} is not built from ${file ?? 'any source'}.`,
        'get_target lists its sources.',
      );
    if (!whole && !file && own.length > 1)
      ctx.noteLimitation(
        `${target.name} has ${own.length} sources, and this is only ${first.file}. "file" chooses another.`,
      );
    const readable = [model.sourceDir, buildDir, ...(flat?.libraryFolders ?? [])];
    const run = test?.runSettings(readable);
    return {
      commands: [file ? commandOfMember(first, file) : first, ...(whole ? all.filter((other) => other !== first) : [])],
      linkFlags: flat?.linkFlags ?? [],
      run: run ? { ...run, env: { ...impliedEnvironment(ctx, buildDir, 'test', watch), ...run.env } } : { readable },
      project: { ...chosen, sourceDir, test: asking.test },
    };
  }
  return { ...chosen, command: own[0] ?? { file: '', directory: buildDir, argv: [] }, finish };
}

/** A target or a test in each configuration that has it. */
export async function programsOf(asking: Asking, buildDir: string): Promise<ProgramChoice[]> {
  const { configurations } = buildFactsOf(buildDir, asking.watch);
  const names = asking.configuration || configurations.length === 0 ? [asking.configuration] : configurations;
  const choices: ProgramChoice[] = [];
  const failures: unknown[] = [];
  for (const name of names) {
    try {
      choices.push(await programOf(asking, modelOf(requireReply(buildDir, asking.watch), name)));
    } catch (error) {
      if (!isFailure(error)) throw error;
      failures.push(error);
    }
  }
  if (choices.length === 0) throw failures.find((error) => !isFailure(error, 'NOT_FOUND')) ?? failures[0];
  return choices;
}

/** A file of an executable stands for that whole program. Without a File API reply its other files are not known. */
export async function programAround(
  asking: Asking,
  { buildDir, configuration, target }: Compilation,
): Promise<ProjectProgram | undefined> {
  const reply = target ? findReply(buildDir, asking.watch) : undefined;
  const model = reply?.has('codemodel') ? modelOf(reply, configuration) : undefined;
  if (target && !model)
    asking.ctx.noteLimitation(`Only this file of ${target} is built, as the rest is not known. ${replyFix(buildDir)}`);
  if (model?.findTarget(target ?? '')?.type !== 'EXECUTABLE') return undefined;
  return (await programOf({ ...asking, target }, model)).finish();
}
