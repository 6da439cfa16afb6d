import type { Context } from 'ce-kit/plugin';
import type { BuildModel, CompileCommand, ProjectTarget } from 'ce-kit/toolchain';
import type { Watch } from '../../src/util/file-memo.ts';
import { isSamePath } from '../../src/util/same-path.ts';
import { compilationsOf, everyCompilation } from './model/commands.ts';
import { modelOf } from './model/model.ts';
import { requireReply } from './model/reply.ts';

const TYPES: Record<string, ProjectTarget['type']> = {
  EXECUTABLE: 'executable',
  SHARED_LIBRARY: 'shared-library',
  MODULE_LIBRARY: 'shared-library',
  STATIC_LIBRARY: 'static-library',
};

/** A unity file's command, as that of one member. */
export function commandOfMember(command: CompileCommand, file: string): CompileCommand {
  const member = command.unity?.find((path) => isSamePath(path, file));
  if (!member) return command;
  return { ...command, file: member, argv: command.argv.map((word) => (word === command.file ? member : word)) };
}

export const buildModelOf = (
  ctx: Context<unknown>,
  buildDir: string,
  configuration?: string,
  watch?: Watch,
): BuildModel => ({
  async commands(file) {
    if (!file) return everyCompilation(ctx, buildDir);
    const found = await compilationsOf(ctx, buildDir, file, watch);
    return found.map((compilation) => ({ ...compilation, command: commandOfMember(compilation.command, file) }));
  },
  async targets() {
    const model = modelOf(requireReply(buildDir, watch), configuration);
    return model.targets().map(({ name, type, artifacts, raw }) => ({
      name,
      type: TYPES[type] ?? 'other',
      artifacts,
      dependencies: (raw.dependencies ?? []).flatMap(({ id }) => model.byId(id)?.name ?? []),
    }));
  },
});
