import { resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import type {
  Runnable,
  RunSettings,
  TestList,
  TestRun,
  TestRunRequest,
  TestSelection,
  WorkloadRequest,
} from 'ce-kit/toolchain';
import { bindFirst } from '../../src/util/bind.ts';
import type { Watch } from '../../src/util/file-memo.ts';
import { listSuite } from './outline.ts';
import { runSettingsOf } from './run-settings.ts';
import { runSuite, runUnconfigured } from './run-tests.ts';
import { readSuite, requireTest } from './suite/suite.ts';
import { workingDirectoryOf } from './suite/test.ts';
import { testWorkload } from './workload.ts';

export interface NamedTest {
  name: string;
  /** Its command's first word, and that word as a path. */
  program: string;
  path: string;
  /** How to run another build of its program as ctest would run the real one. */
  runSettings(readable: string[]): Partial<RunSettings>;
}

/** What the CMake provider needs to know of tests. */
export interface CTestService {
  list(buildDir: string, configuration: string | undefined, selection: TestSelection): Promise<TestList>;
  run(buildDir: string, configuration: string | undefined, request: TestRunRequest): Promise<TestRun>;
  /** Configures the sources in a kept folder of its own first. */
  runUnconfigured(sourceDir: string, configuration: string | undefined, request: TestRunRequest): Promise<TestRun>;
  testNamed(buildDir: string, configuration: string | undefined, name: string, watch?: Watch): Promise<NamedTest>;
  /** Builds the tests that a request means, through `build`. Nothing when it means a target. */
  workload(
    buildDir: string,
    request: WorkloadRequest,
    build: (targets: string[]) => Promise<void>,
  ): Promise<{ runnables: Runnable[]; doubt?: string } | undefined>;
}

export const ctestService = (ctx: Context<unknown>): CTestService => ({
  ...bindFirst(ctx, { list: listSuite, run: runSuite, runUnconfigured, workload: testWorkload }),
  async testNamed(buildDir, configuration, name, watch) {
    const suite = await readSuite(ctx, buildDir, configuration, watch);
    const test = requireTest(suite, name);
    const [program = ''] = test.command;
    return {
      name: test.name,
      program,
      path: resolve(workingDirectoryOf(test), program),
      runSettings: (readable) => runSettingsOf(ctx, suite, test, readable),
    };
  },
});
