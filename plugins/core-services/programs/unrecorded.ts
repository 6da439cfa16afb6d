import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type BuildSystem, PROJECT_FINDER, PROJECTS } from 'ce-kit/toolchain';
import { displayPath, findRepository, upwardFrom } from '../../../src/util/paths.ts';
import { shellWord } from '../../../src/util/shell-words.ts';

/** Says so when a file lies in a project that has no build yet, since it then gets none of the project's flags. */
export async function noteUnrecorded(ctx: Context<unknown>, file: string, projectDir?: string): Promise<void> {
  const systems = (await ctx.provisions(PROJECTS)).map(({ provider }) => provider as Partial<BuildSystem>);
  const marks = systems.flatMap(({ sourceMarks = [], buildMarks = [], readsOnly }) =>
    readsOnly || buildMarks.length === 0 ? [] : sourceMarks,
  );
  const markIn = (folder: string) => marks.find((name) => existsSync(join(folder, name)));
  const above = [...upwardFrom(dirname(file))];
  // Outside a repository, only the working folder says how far up the project may reach.
  const reach = above.slice(0, Math.max(0, above.indexOf(findRepository(dirname(file)) ?? ctx.host.cwd)) + 1);
  const top = reach.findLast(markIn);
  if (!top || (await ctx.use(PROJECT_FINDER)).buildFolders({ file, projectDir }).length > 0) return;
  const where = top === ctx.host.cwd ? '' : ` --project-dir ${shellWord(displayPath(top, ctx.host.cwd))}`;
  ctx.noteLimitation(
    `${basename(file)} is compiled without the project's flags, since no build of its ${markIn(top)} has recorded them. "ce-kit build_project${where}" does.`,
  );
}
