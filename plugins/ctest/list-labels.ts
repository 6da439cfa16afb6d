import { defineTool, READS, z } from 'ce-kit/plugin';
import { projectArguments } from 'ce-kit/toolchain';
import { tally } from '../../src/util/collections.ts';
import { counted } from '../../src/util/wording.ts';
import { aboutSuite, openSuite, suiteFields } from './selection.ts';
import { labelsOf } from './suite/test.ts';

export const listLabels = defineTool({
  name: 'list_labels',
  description: 'CTest labels, with the number of tests that have each.',
  annotations: READS,
  inputSchema: z.object(projectArguments),
  resultSchema: z.object({
    total: z.int(),
    labels: z.array(z.object({ label: z.string(), tests: z.int() })),
    ...suiteFields,
  }),
  async run(input, ctx) {
    const suite = await openSuite(ctx, input);
    const labels = Object.entries(tally(suite.tests.flatMap(labelsOf), String))
      .map(([label, tests]) => ({ label, tests }))
      .sort((a, b) => a.label.localeCompare(b.label));
    return aboutSuite(suite, counted(labels.length, 'label'), { total: labels.length, labels });
  },
});
