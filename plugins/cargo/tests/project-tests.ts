import { type Context, toolFailure } from 'ce-kit/plugin';
import type { ProjectPlace, TestList, TestRun, TestRunRequest, TestSelection } from 'ce-kit/toolchain';
import { displayPath } from '../../../src/util/paths.ts';
import { isFile } from '../../../src/util/signature.ts';
import { inTurn } from '../../../src/util/turns.ts';
import { counted } from '../../../src/util/wording.ts';
import { type Cargo, NotBuilt, openCargo } from '../cargo.ts';
import { profileArguments, profileOf, sideFolderOf } from '../folders.ts';
import { changedSince, recordStore, type TestRecord } from './record.ts';
import { runRounds, togetherName } from './run.ts';
import { selectTests, testsOf } from './select.ts';
import { planTests } from './suites.ts';

const storeOf = (ctx: Context<unknown>, { sourceDir, configuration }: ProjectPlace) =>
  recordStore(ctx, sourceDir, profileOf(configuration));

/** Builds and lists the tests, and keeps the list for queries. Throws NotBuilt. */
export async function recordTests(ctx: Context<unknown>, place: ProjectPlace, cargo: Cargo): Promise<TestRecord> {
  const store = storeOf(ctx, place);
  const builtAt = Date.now();
  const record = { plan: (await planTests(ctx, cargo)).plan, builtAt, failed: store.load()?.failed };
  store.save(record);
  return record;
}

/** The same outside the checkout. */
export function recordTestsAside(ctx: Context<unknown>, place: ProjectPlace): Promise<TestRecord> {
  const { sourceDir, configuration } = place;
  const targetDir = place.buildDir ?? sideFolderOf(ctx, sourceDir, 'tests');
  return inTurn(targetDir, async () =>
    recordTests(ctx, place, await openCargo(ctx, { sourceDir, targetDir, args: profileArguments(configuration) })),
  );
}

function requireRecord(ctx: Context<unknown>, place: ProjectPlace): TestRecord {
  const record = storeOf(ctx, place).load();
  if (record) return record;
  throw toolFailure(
    'NOT_FOUND',
    `Rust's tests are known only once they are built, and ce-kit has not built those of ${place.sourceDir}${place.configuration ? ` for ${place.configuration}` : ''}.`,
    'build_project or run_tests records them.',
  );
}

function choose(ctx: Context<unknown>, { plan, failed }: TestRecord, selection: TestSelection) {
  if (selection.rerunFailed && !failed?.length)
    ctx.noteLimitation(failed ? 'No test failed in the last run.' : 'run_tests has not run here before.');
  if (plan.leftOut.length > 0)
    ctx.noteLimitation(
      `As with "cargo test" in this folder, these members of the workspace are left out: ${plan.leftOut.join(', ')}. Give a member's folder as projectDir.`,
    );
  const failedTogether = testsOf(plan).filter(({ suite }) => failed?.includes(togetherName(suite)));
  return selectTests(ctx, plan, selection, [...(failed ?? []), ...failedTogether.map(({ name }) => name)]);
}

export function stalenessOf(ctx: Context<unknown>, place: ProjectPlace): string | undefined {
  const record = storeOf(ctx, place).load();
  const changed = record && changedSince(record);
  return (
    changed &&
    `${displayPath(changed, ctx.host.cwd)} has changed since the tests were listed. run_tests lists them again.`
  );
}

export async function listTests(
  ctx: Context<unknown>,
  place: ProjectPlace,
  selection: TestSelection,
): Promise<TestList> {
  const record = requireRecord(ctx, place);
  const { tests, unknownNames } = await choose(ctx, record, selection);
  const { warnings } = record.plan;
  return {
    tests: tests.map(({ name, labels, ignored, directory }) => ({
      ...{ name, labels, directory },
      disabled: ignored || undefined,
    })),
    ...{ unknownNames, warnings, isWhole: warnings.length === 0, configuration: profileOf(place.configuration) },
  };
}

function subjectOf(ctx: Context<unknown>, record: TestRecord, isBuilt: boolean) {
  if (isBuilt) return { holds: 'cargo built the tests from these sources in this call' };
  const changed = changedSince(record);
  return changed
    ? { lacks: `${displayPath(changed, ctx.host.cwd)} is newer than the tests that ran`, fix: 'Leave "build" on' }
    : { holds: 'no source or manifest is newer than the tests that ran' };
}

export async function runTests(ctx: Context<unknown>, place: ProjectPlace, request: TestRunRequest): Promise<TestRun> {
  const built = request.build ? ['all'] : [];
  let record: TestRecord;
  try {
    record = request.build ? await recordTestsAside(ctx, place) : requireRecord(ctx, place);
  } catch (error) {
    if (!(error instanceof NotBuilt)) throw error;
    return {
      built,
      results: [],
      flaky: [],
      buildFailure: `The build failed: ${error.summary}`,
      failedBuild: error.build,
    };
  }
  const { plan } = record;
  const { tests, unknownNames } = await choose(ctx, record, request);
  const gone = tests.find(({ suite }) => !isFile(suite.program))?.suite.program;
  if (gone) throw toolFailure('NOT_FOUND', `${gone} is not there.`, 'Leave "build" on, and have rustdoc installed.');

  const outcome = await inTurn(plan.targetDir, () => runRounds(ctx, plan, tests, request), ctx.signal);
  const failed = outcome.results.filter((result) => result.outcome === 'failed').map(({ name }) => name);
  if (tests.length > 0) storeOf(ctx, place).save({ ...record, failed });
  return {
    ...{ built, unknownNames, buildDir: plan.targetDir, ...outcome },
    grounds: {
      subject: [subjectOf(ctx, record, request.build)],
      reach: [
        { holds: `each of ${counted(tests.length, 'chosen test')} has a result` },
        ...plan.warnings.map((lacks) => ({ lacks })),
      ],
      channel: [{ holds: "each program's count of tests and its exit code were checked against its list" }],
    },
  };
}
