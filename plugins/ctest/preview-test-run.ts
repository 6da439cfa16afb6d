import { defineTool, pageArguments, pageFields, pageOf, READS, z } from 'ce-kit/plugin';
import { text, texts, toggle } from '../../src/util/optional-fields.ts';
import { counted } from '../../src/util/wording.ts';
import { listedWithoutWriting } from './ask-ctest.ts';
import { aboutSuite, openSuite, select, selectionArguments, suiteFields } from './selection.ts';
import { isDisabled, unbuiltTargetOf } from './suite/test.ts';

export const previewTestRun = defineTool({
  name: 'preview_test_run',
  description: 'The tests that ctest would run for a selection, with those that fixtures add. Runs none.',
  annotations: READS,
  inputSchema: z.object({
    ...selectionArguments,
    engine: z.enum(['index', 'ctest']).optional().describe('With ctest, the real program lists the tests'),
    includeCommands: toggle.describe("Give each test's command"),
    explain: toggle.describe('Say why each other test is left out'),
    ...pageArguments(100),
  }),
  resultSchema: z.object({
    ...pageFields,
    tests: z.array(z.object({ name: z.string(), addedByFixture: text, notBuilt: toggle, command: texts })),
    counts: z.object({ run: z.int(), addedByFixture: z.int(), disabled: z.int(), excluded: z.int() }),
    disabled: z.array(z.string()),
    excluded: z.array(z.object({ name: z.string(), reason: z.string() })).optional(),
    unknownNames: texts,
    ...suiteFields,
  }),
  async run(input, ctx) {
    const indexed = await openSuite(ctx, input);
    const suite = input.engine === 'ctest' ? await listedWithoutWriting(ctx, indexed) : indexed;
    const { tests, addedBy, reasonFor, unknownNames } = await select(ctx, suite, input);
    const disabled = tests.filter(isDisabled);
    const running = tests.filter((test) => !isDisabled(test));
    const { items, ...page } = pageOf(running, input);
    const selected = new Set(tests);
    const excluded = input.explain ? suite.tests.filter((test) => !selected.has(test)) : undefined;
    const added = running.filter((test) => addedBy.has(test)).length;
    const details = [
      added > 0 && `, ${added} of them for fixtures`,
      disabled.length > 0 && `; ${disabled.length} more disabled`,
    ];
    return aboutSuite(
      suite,
      `${page.total} of ${counted(suite.tests.length, 'test')} would run${details.filter(Boolean).join('')}`,
      {
        ...page,
        tests: items.map((test) => ({
          name: test.name,
          addedByFixture: addedBy.get(test),
          notBuilt: unbuiltTargetOf(test) ? true : undefined,
          command: input.includeCommands ? test.command : undefined,
        })),
        counts: {
          run: page.total,
          addedByFixture: added,
          disabled: disabled.length,
          excluded: suite.tests.length - tests.length,
        },
        disabled: pageOf(disabled, input).items.map(({ name }) => name),
        excluded:
          excluded && pageOf(excluded, input).items.map((test) => ({ name: test.name, reason: reasonFor(test) ?? '' })),
        unknownNames,
      },
    );
  },
});
