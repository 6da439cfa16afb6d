import { type Context, defineTool, pageArguments, pageFields, pageOf, READS, z } from 'ce-kit/plugin';
import {
  countTests,
  type ProjectChoice,
  type TestResult,
  type TestSelection,
  testResultSchema,
} from 'ce-kit/toolchain';
import { unlessEmpty } from '../../src/util/collections.ts';
import { counted, describeCounts } from '../../src/util/wording.ts';
import { openRun, runArguments } from './results/run.ts';
import { verdictOn } from './results/verdict.ts';
import { openSuite, select, selectionArguments } from './selection.ts';
import { filterOf } from './suite/select.ts';

/** Names and labels are in the results themselves. Only the other ways to select need the build folder. */
async function selectorOf(
  ctx: Context<unknown>,
  input: TestSelection & ProjectChoice,
): Promise<(result: TestResult) => boolean> {
  if (
    input.rerunFailed ||
    input.changedSince ||
    input.fixtureExcludeAny ||
    input.fixtureExcludeSetup ||
    input.fixtureExcludeCleanup
  ) {
    const { tests } = await select(ctx, await openSuite(ctx, input), input);
    const names = new Set(tests.map(({ name }) => name));
    return ({ name }) => names.has(name);
  }
  const filter = filterOf({ ...input, names: unlessEmpty(input.names) });
  return ({ name, labels = [] }) => !filter({ name, labels: () => labels });
}

export const listTestResults = defineTool({
  name: 'list_test_results',
  description: "Status, time and exit of the tests in ctest's last recorded run.",
  annotations: READS,
  positional: ['testXml'],
  inputSchema: z.object({
    ...selectionArguments,
    ...runArguments,
    status: z
      .enum(['passed', 'failed', 'notrun', 'skipped', 'disabled'])
      .optional()
      .describe('Only tests that ended so'),
    ...pageArguments(100),
  }),
  resultSchema: z.object({ ...pageFields, tests: z.array(testResultSchema) }),
  async run(input, ctx) {
    const run = await openRun(ctx, input);
    const all = run.entries.map(({ result }) => result);
    const isSelected = await selectorOf(ctx, input);
    const selected = all.filter(isSelected);
    const matching = selected.filter(
      ({ status, outcome }) => !input.status || [status, outcome].includes(input.status),
    );
    if ((input.labels || input.excludeLabels) && !all.some(({ labels }) => labels))
      ctx.noteLimitation(`${run.path} records no labels.`);
    const { items: tests, ...page } = pageOf(matching, input);
    const counts = countTests(matching);
    const summary = `${page.total} of ${counted(all.length, 'result')}${page.total > 0 ? `: ${describeCounts(counts)}` : ''}.`;
    return {
      ...verdictOn(ctx, run, selected.length > 0 ? selected : all, summary),
      problem: counts.failed > 0,
      result: { ...page, tests },
    };
  },
});
