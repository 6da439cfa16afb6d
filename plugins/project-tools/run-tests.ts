import { CHANGES, defineTool, timeoutArgument, z } from 'ce-kit/plugin';
import {
  buildArguments,
  countTests,
  describeTestResult,
  PROJECT_FINDER,
  projectArguments,
  testCountsSchema,
  testResultSchema,
  testSelectionArguments,
} from 'ce-kit/toolchain';
import { unlessEmpty } from '../../src/util/collections.ts';
import { text, texts } from '../../src/util/optional-fields.ts';
import { counted, describeCounts } from '../../src/util/wording.ts';

const TESTS_SHOWN = 100;
const ORDER = ['failed', 'skipped', 'passed', 'disabled'];
const SANDBOX =
  'Tests get a clean environment. In the sandbox they have no network, and may write only in the build folder and /tmp.';

export const runTests = defineTool({
  name: 'run_tests',
  description:
    "Build what a selection of a project's tests needs and run them; failures come first. repeat finds flaky ones.",
  annotations: { ...CHANGES, openWorldHint: true },
  inputSchema: z.object({
    ...projectArguments,
    ...buildArguments,
    ...testSelectionArguments,
    repeat: z.int().min(1).default(1),
    jobs: z.int().min(1).default(1),
    build: z.boolean().default(true),
    runTimeoutS: z.number().positive().optional(),
    ...timeoutArgument,
  }),
  resultSchema: z.object({
    built: z.array(z.string()),
    buildFailed: z.boolean().optional(),
    total: z.int(),
    counts: testCountsSchema,
    flaky: texts,
    tests: z.array(testResultSchema.extend({ failedRuns: z.int().optional(), output: text })),
    unknownNames: texts,
  }),
  async run(input, ctx) {
    const project = await (await ctx.use(PROJECT_FINDER)).open(input);
    const { built, buildFailure, results, flaky, unknownNames } = await project.runTests(input);
    const counts = countTests(results);
    const tests = results.toSorted((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome)).slice(0, TESTS_SHOWN);
    const result = { built, total: results.length, counts, flaky: unlessEmpty(flaky), tests, unknownNames };
    if (buildFailure)
      return { summary: `No test ran. ${buildFailure}`, problem: true, result: { ...result, buildFailed: true } };
    if (results.length === 0) {
      const isAnswer = (input.changedSince || input.rerunFailed) && !unknownNames;
      return { status: isAnswer ? 'ok' : 'inconclusive', summary: 'The selection has no tests, so none ran.', result };
    }
    const rounds = input.repeat > 1 ? ` in ${input.repeat} rounds, ${flaky.length} flaky` : '';
    const unknown = unknownNames ? `; there is no test ${unknownNames.join(' or ')}` : '';
    return {
      status: counts.failed === 0 && (counts.passed === 0 || unknownNames) ? 'inconclusive' : 'ok',
      summary: `${counted(results.length, 'test')}: ${describeCounts(counts)}${rounds}${unknown}.`,
      problem: counts.failed > 0,
      result,
      limitations: counts.failed > 0 ? [SANDBOX] : [],
    };
  },
  render({ built, flaky = [], tests, total }, { red, green, dim }) {
    const lines = tests.map((test) => {
      const paint = { failed: red, passed: green, skipped: dim, disabled: dim }[test.outcome];
      const flakiness = flaky.includes(test.name) ? `, flaky: ${counted(test.failedRuns ?? 0, 'failure')}` : '';
      const output = test.output?.trim() ? `\n${test.output.trimEnd().replace(/^/gm, '    ')}` : '';
      return `${test.name}: ${paint(describeTestResult(test))}${flakiness}${output}`;
    });
    const more = total > tests.length ? `and ${total - tests.length} more` : '';
    return [built.length > 0 && dim(`built: ${built.join(', ')}`), ...lines, more].filter(Boolean).join('\n');
  },
});
