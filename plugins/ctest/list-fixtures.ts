import { defineTool, READS, z } from 'ce-kit/plugin';
import { projectArguments } from 'ce-kit/toolchain';
import { counted } from '../../src/util/wording.ts';
import { aboutSuite, openSuite, suiteFields } from './selection.ts';
import { fixturesOf } from './suite/select.ts';
import type { Test } from './suite/test.ts';

const names = z.array(z.string());
const namesOf = (tests: Test[]) => tests.map(({ name }) => name);

export const listFixtures = defineTool({
  name: 'list_fixtures',
  description: 'CTest fixtures: which tests set up, need and clean up each.',
  annotations: READS,
  inputSchema: z.object(projectArguments),
  resultSchema: z.object({
    total: z.int(),
    fixtures: z.array(z.object({ name: z.string(), setup: names, required: names, cleanup: names })),
    ...suiteFields,
  }),
  async run(input, ctx) {
    const suite = await openSuite(ctx, input);
    const fixtures = [...fixturesOf(suite)]
      .map(([name, { setup, required, cleanup }]) => ({
        name,
        setup: namesOf(setup),
        required: namesOf(required),
        cleanup: namesOf(cleanup),
      }))
      .sort((a, b) => a.name.localeCompare(b.name));
    return aboutSuite(suite, counted(fixtures.length, 'fixture'), { total: fixtures.length, fixtures });
  },
});
