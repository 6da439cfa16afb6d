import type { Context } from 'ce-kit/plugin';
import { HEADERS } from 'ce-kit/toolchain';
import { reachable } from '../../src/util/collections.ts';
import { displayPath } from '../../src/util/paths.ts';
import { statOf } from '../../src/util/signature.ts';
import type { Model, Target } from '../cmake-fileapi/model/model.ts';
import { targetsOfTest } from './programs.ts';
import { CMAKE_SERVICE } from './slots.ts';
import type { Test } from './suite/test.ts';

const timeOf = (path: string | undefined): number | undefined => (path ? statOf(path)?.mtimeMs : undefined);

/** Says which source has changed since a program of these tests, or any loadable module, was built from it. */
export async function staleSource(ctx: Context<unknown>, model: Model, tests: Test[]): Promise<string | undefined> {
  // No test names the modules that it loads, so building what the tests name leaves those as they were.
  const modules = model.targets().filter(({ type }) => type === 'MODULE_LIBRARY');
  const named = [...new Set([...modules, ...tests.flatMap((test) => targetsOfTest(model, test) ?? [])])];
  if (named.length === 0) return undefined;
  const cmake = await ctx.use(CMAKE_SERVICE);
  const database = await cmake.databaseOf(model.reply.buildDir);
  const graph = (await ctx.use(HEADERS)).newGraph();
  const byId = new Map(model.targets().map((target) => [target.raw.id, target]));
  const usedBy = ({ raw }: Target) => (raw.dependencies ?? []).flatMap(({ id }) => byId.get(id ?? '') ?? []);
  const isLinkedIn = ({ type }: Target) => type === 'STATIC_LIBRARY' || type === 'OBJECT_LIBRARY';
  const read = new Map<Target, string[]>();
  const filesOf = (target: Target) => {
    const commands = () => cmake.commandsOfTarget(database, model, target);
    if (!read.has(target))
      read.set(target, [...new Set(commands().flatMap((command) => [...graph.reachOf(command).files]))]);
    return read.get(target) ?? [];
  };

  for (const program of new Set([...named, ...reachable(named, usedBy)])) {
    const builtAt = isLinkedIn(program) ? undefined : timeOf(program.artifacts[0]);
    if (builtAt === undefined) continue;
    const parts = [program, ...reachable([program], (target) => usedBy(target).filter(isLinkedIn))];
    const newer = parts.flatMap(filesOf).find((file) => (timeOf(file) ?? 0) > builtAt);
    if (newer) return `${displayPath(newer, ctx.host.cwd)} has changed since ${program.name} was built`;
  }
  return undefined;
}
