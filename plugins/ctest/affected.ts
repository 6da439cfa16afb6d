import { basename, join, resolve, sep } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { HEADERS, PROJECT_FINDER, REVISIONS } from 'ce-kit/toolchain';
import { addTo, reachable } from '../../src/util/collections.ts';
import { isInside, realPathOf } from '../../src/util/paths.ts';
import { canonicalPath } from '../../src/util/same-path.ts';
import { isFile, isFolder } from '../../src/util/signature.ts';
import type { Model, Target } from '../cmake-fileapi/model/model.ts';
import { pathsNamedBy, targetsOfTest } from './programs.ts';
import { CMAKE_SERVICE } from './slots.ts';
import { waitsOf } from './suite/order.ts';
import { type Suite, type Test, workingDirectoryOf } from './suite/test.ts';

const CODE = /\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inl|[it]pp|s)$/i;
const PROSE =
  /\.(md|rst|adoc)$|^(README|LICEN[CS]E|COPYING|AUTHORS|CHANGELOG|NEWS)\b|^\.(git|clang|editorconfig|ce-kit)/i;

async function changedPaths(ctx: Context<unknown>, model: Model, ref: string): Promise<string[]> {
  const finder = await ctx.use(PROJECT_FINDER);
  const revisions = await ctx.use(REVISIONS);
  const root = await revisions.repositoryOf(model.sourceDir);
  const folders = [{ projectDir: model.sourceDir }, { within: model.sourceDir }].flatMap((near) =>
    finder.buildFolders(near),
  );
  const builds = [model, ...folders].map(({ buildDir }) => realPathOf(buildDir));
  const isOutput = (path: string) =>
    builds.some((build) => !isInside(realPathOf(model.sourceDir), build) && isInside(path, build));
  const { files } = await revisions.changedFiles(root, ref);
  const paths = files.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : path));
  return paths
    .map((path) => join(root, path))
    .filter((path) => !isOutput(path))
    .map(canonicalPath);
}

/** For each changed file that the build compiles or includes, the targets that do. */
async function readersOf(ctx: Context<unknown>, model: Model, changed: string[]): Promise<Map<string, Target[]>> {
  const cmake = await ctx.use(CMAKE_SERVICE);
  const database = await cmake.databaseOf(model.reply.buildDir);
  const graph = (await ctx.use(HEADERS)).newGraph();
  const readers = new Map<string, Target[]>();
  const gone = new Set(changed.filter((path) => !isFile(path)));
  for (const target of changed.length > 0 ? model.targets() : []) {
    for (const command of cmake.commandsOfTarget(database, model, target)) {
      const { files, names, computed } = graph.reachOf(command);
      const isHeader = (path: string) => CODE.test(path) && model.listing(path).every(({ source }) => !source.group);
      const mayRead = (path: string) =>
        files.has(path) || (gone.has(path) && names.has(basename(path))) || (computed && isHeader(path));
      for (const path of changed.filter(mayRead)) addTo(readers, path, target);
    }
    ctx.signal.throwIfAborted();
  }
  return readers;
}

function withDependents(model: Model, targets: Target[]): Set<Target> {
  const users = new Map<string | undefined, Target[]>();
  for (const target of model.targets()) for (const { id } of target.raw.dependencies ?? []) addTo(users, id, target);
  return new Set([...targets, ...reachable(targets, ({ raw }) => users.get(raw.id) ?? [])]);
}

function isConfigureInput({ reply, sourceDir }: Model, path: string): boolean {
  const inputs = reply.has('cmakeFiles') ? reply.object('cmakeFiles').inputs : [];
  const isIt = (input: { path: string }) =>
    basename(input.path) === basename(path) && canonicalPath(resolve(sourceDir, input.path)) === path;
  return basename(path) === 'CMakeLists.txt' || inputs.some(isIt);
}

/** The tests by the paths that they name, of those that may be a changed file or a folder above one. */
function testsByPath({ tests }: Suite, changed: string[]): Map<string, Test[]> {
  const names = new Set(changed.flatMap((path) => path.split(sep)));
  const naming = new Map<string, Test[]>();
  for (const test of changed.length > 0 ? tests : [])
    for (const path of pathsNamedBy(test))
      if (names.has(basename(path)) || isFolder(path)) addTo(naming, canonicalPath(path), test);
  return naming;
}

/** A test that is sent to a folder of the sources may open these files by relative names. */
function testsRunAbove({ tests, buildDir }: Suite, files: string[]): Test[] {
  if (files.length === 0) return [];
  const build = canonicalPath(buildDir);
  return tests.filter((test) => {
    const folder = canonicalPath(workingDirectoryOf(test));
    return !isInside(folder, build) && files.some((file) => isInside(file, folder));
  });
}

const firstFew = (names: string[]): string => `${names.slice(0, 10).join(', ')}${names.length > 10 ? ' and more' : ''}`;

/** The tests that the changes since `ref` can affect. Where it cannot be told, a test counts as affected, and a note says why. */
export async function affectedTests(ctx: Context<unknown>, suite: Suite, ref: string): Promise<Set<Test>> {
  const model = (await ctx.use(CMAKE_SERVICE)).modelOf(suite.buildDir, suite.configuration);
  const changed = await changedPaths(ctx, model, ref);
  const readers = await readersOf(ctx, model, changed);
  const naming = testsByPath(suite, changed);

  const isProse = (path: string) => !readers.has(path) && !CODE.test(path) && PROSE.test(basename(path));
  const unread = changed.filter((path) => !readers.has(path) && !naming.has(path) && !isProse(path));
  const global = changed.find((path) => isConfigureInput(model, path)) ?? unread.find((path) => !CODE.test(path));
  if (global) {
    const why = isConfigureInput(model, global) ? 'the configure reads it' : 'any test or generator might read it';
    ctx.noteLimitation(`Every test counts as affected: ${global} changed, and ${why}.`);
    return new Set(suite.tests);
  }

  const rebuilt = withDependents(model, [...readers.values()].flat());
  const affected = new Set([
    ...[...naming].flatMap(([named, tests]) => (changed.some((path) => isInside(path, named)) ? tests : [])),
    ...testsRunAbove(suite, unread),
  ]);
  const opaque: string[] = [];
  for (const test of changed.every(isProse) ? [] : suite.tests) {
    const targets = targetsOfTest(model, test);
    if (!targets) opaque.push(test.name);
    if (!targets || targets.some((target) => rebuilt.has(target))) affected.add(test);
  }
  if (opaque.length > 0)
    ctx.noteLimitation(
      `Counted as affected, since they name no target and may run or read anything: ${firstFew(opaque)}.`,
    );
  if (unread.length > 0)
    ctx.noteLimitation(
      `No target compiles or includes these changed files and no test names them, so a test or generator that opens one by itself may be missed: ${firstFew(unread)}.`,
    );

  // A test reads what the setup of its fixtures made.
  const served = new Map<Test, Test[]>();
  for (const test of suite.tests.filter(({ properties }) => properties.FIXTURES_REQUIRED))
    for (const wait of waitsOf(suite, test)) if (wait.test.properties.FIXTURES_SETUP) addTo(served, wait.test, test);
  return new Set([...affected, ...reachable(affected, (test) => served.get(test) ?? [])]);
}
