import { definePlugin, provide, z } from 'ce-kit/plugin';
import { PROJECTS } from 'ce-kit/toolchain';
import { findFileTargets } from './find-file-targets.ts';
import { getCacheVariables } from './get-cache-variables.ts';
import { getCmakeInputs } from './get-cmake-inputs.ts';
import { getCompileCommands } from './get-compile-commands.ts';
import { getProjectSummary } from './get-project-summary.ts';
import { getTarget } from './get-target.ts';
import { getTargetDependencies } from './get-target-dependencies.ts';
import { getToolchains } from './get-toolchains.ts';
import { listBuildDirs } from './list-build-dirs.ts';
import { listTargets } from './list-targets.ts';
import { CMAKE } from './model/binaries.ts';
import { cmakeSystem } from './provider.ts';
import { selfTest } from './self-test.ts';
import { CMAKE_SERVICE, cmakeService } from './service.ts';

export default definePlugin({
  name: 'cmake-fileapi',
  version: '0.2.0',
  description: "CMake's build model, and a project's own flags for every tool",
  binaries: { cmake: { ...CMAKE, optional: true } },
  optionsSchema: z.object({ buildDirs: z.array(z.string()).optional() }),
  safeOptions: ['buildDirs'],
  selfTest,
  provides: { ...provide(PROJECTS, cmakeSystem), ...provide(CMAKE_SERVICE, cmakeService) },
  tools: [
    listBuildDirs,
    getProjectSummary,
    listTargets,
    getTarget,
    getTargetDependencies,
    findFileTargets,
    getCompileCommands,
    getCacheVariables,
    getToolchains,
    getCmakeInputs,
  ],
});
