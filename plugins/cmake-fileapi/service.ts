import type { Context, Slot } from 'ce-kit/plugin';
import { bindFirst } from '../../src/util/bind.ts';
import type { CTestService } from '../ctest/service.ts';
import { programOfBuild } from './model/binaries.ts';
import { buildFactsOf } from './model/cache.ts';
import { commandsOfTarget, databaseOf, fragmentWords, libraryFoldersOf } from './model/commands.ts';
import { type Model, modelOf, testConfiguration } from './model/model.ts';
import { isUpToDate, noteStaleness, requireReply } from './model/reply.ts';
import { openBuildDir } from './open.ts';

/** What CTest's plugin needs to know of a build. */
export const cmakeService = (ctx: Context<unknown>) => ({
  ...bindFirst(ctx, { openBuildDir, noteStaleness, programOfBuild, databaseOf }),
  buildFactsOf,
  testConfiguration,
  isUpToDate,
  commandsOfTarget,
  /** A single-configuration build has one model, whatever ctest is given as -C. */
  modelOf: (buildDir: string, configuration?: string): Model =>
    modelOf(requireReply(buildDir), buildFactsOf(buildDir).configurations.length > 0 ? configuration : undefined),
  libraryFoldersOf: (model: Model): string[] =>
    libraryFoldersOf(model.targets().flatMap(({ raw }) => fragmentWords(raw.link?.commandFragments))),
});

export type CMakeService = ReturnType<typeof cmakeService>;
export const CMAKE_SERVICE: Slot<CMakeService> = { name: 'cmake-builds' };
export const CTEST_SERVICE: Slot<CTestService> = { name: 'ctest-suites' };
