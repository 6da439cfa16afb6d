import { readFileSync } from 'node:fs';
import { type Context, type EvidenceRecord, isFailure, type ResultOf, toolFailure, type Warrant } from 'ce-kit/plugin';
import type { TestRun, TestRunRequest } from 'ce-kit/toolchain';
import { inTurn } from '../../src/util/turns.ts';
import type { buildProject } from '../project-tools/build-project.ts';
import { checkConfiguration, keptBuildOf } from './configuration.ts';
import { buildForTests, EVERYTHING, exactSuite, type Prepared } from './prepare.ts';
import { runRounds } from './rounds.ts';
import { select } from './selection.ts';
import { CMAKE_SERVICE } from './slots.ts';
import { staleSource } from './stale.ts';
import { readSuite } from './suite/suite.ts';
import type { Suite, Test } from './suite/test.ts';

/** From build_project's record of a build that did not succeed. */
function notBuilt(ctx: Context<unknown>, built: string[], record: EvidenceRecord): TestRun {
  const { error, summary, evidenceId, views } = record;
  if (error) throw toolFailure(error.code, error.message, `${error.fix} Or give build: false.`);
  const { buildDir, configured, failedStep, diagnostics } = record.result as ResultOf<typeof buildProject>;
  const logOf = (step: string) =>
    views.some(({ name }) => name === `${step}.log`)
      ? readFileSync(ctx.ledger.viewPath(evidenceId, `${step}.log`), 'utf8')
      : undefined;
  const failedBuild = {
    buildDir,
    configured,
    failedStep,
    diagnostics,
    logs: { configure: logOf('configure'), build: logOf('build') },
  };
  return { built, buildDir, results: [], flaky: [], buildFailure: summary, failedBuild };
}

/** Programs that this call did not build may be those of older sources. */
async function unbuiltDoubt(
  ctx: Context<unknown>,
  { buildDir, configuration }: Suite,
  tests: Test[],
): Promise<Warrant | undefined> {
  try {
    const lacks = await staleSource(ctx, (await ctx.use(CMAKE_SERVICE)).modelOf(buildDir, configuration), tests);
    return lacks ? { lacks, fix: 'Build it with build_project' } : undefined;
  } catch (error) {
    if (isFailure(error)) return undefined;
    throw error;
  }
}

export async function runSuite(
  ctx: Context<unknown>,
  buildDir: string,
  configuration: string | undefined,
  input: TestRunRequest,
): Promise<TestRun> {
  const cmake = await ctx.use(CMAKE_SERVICE);
  const first = await readSuite(ctx, buildDir, configuration);
  await checkConfiguration(ctx, first);
  // A selection that cannot be read must not cost a build.
  await select(ctx, first, { ...input, changedSince: undefined });
  const canBuild = input.build && cmake.buildFactsOf(buildDir).generator;
  const {
    built,
    failedBuild,
    suite: prepared,
  }: Prepared = canBuild ? await buildForTests(ctx, first, input) : { suite: first, built: [] };
  if (failedBuild) return notBuilt(ctx, built, failedBuild);

  const ctest = await cmake.programOfBuild(buildDir, 'ctest');
  const suite = await exactSuite(ctx, ctest, prepared);
  const { tests, unknownNames } = await select(ctx, suite, input);
  if (tests.length === 0) return { built, buildDir, results: [], flaky: [], unknownNames };
  const rounds = await inTurn(buildDir, () => runRounds(ctx, ctest, suite, tests, input), ctx.signal);
  const grounds = {
    subject: [
      { holds: `the tests are those of ${buildDir}, and the results bear this call's mark` },
      built.includes(EVERYTHING) ? undefined : await unbuiltDoubt(ctx, suite, input.build ? [] : tests),
    ],
    reach: [{ holds: 'ctest gave a result for each chosen test' }],
    channel: [{ holds: "ctest judged each by the project's own pass rule" }],
  };
  return { built, buildDir, unknownNames, grounds, ...rounds };
}

/** For sources with no build folder. Only build_project makes one in the checkout. */
export async function runUnconfigured(
  ctx: Context<unknown>,
  sourceDir: string,
  configuration: string | undefined,
  input: TestRunRequest,
): Promise<TestRun> {
  const buildDir = keptBuildOf(ctx, sourceDir, configuration);
  ctx.noteLimitation(`No build folder of ${sourceDir} was found, so one with CMake's defaults is kept at ${buildDir}.`);
  // Each time, since nobody else will when a glob matches a new file.
  const record = await ctx.call('build_project', {
    projectDir: sourceDir,
    buildDir,
    configuration,
    configureOnly: true,
  });
  if (record.error) throw toolFailure(record.error.code, record.error.message, record.error.fix);
  if (record.problem) return notBuilt(ctx, [], record);
  return runSuite(ctx, buildDir, configuration, input);
}
