import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { evaluateSuite, TEST_FILE } from './suite/evaluate.ts';
import { selectTests } from './suite/select.ts';

const PLANTED = `add_test(setup prepare)
add_test([=[needs it]=] check)
add_test(other check)
set_tests_properties(setup PROPERTIES FIXTURES_SETUP data)
set_tests_properties("needs it" PROPERTIES FIXTURES_REQUIRED data LABELS "a;b")
`;

export function selfTest(ctx: Context<unknown>): string {
  const folder = ctx.scratch('suite');
  writeFileSync(join(folder, TEST_FILE), PLANTED);
  const { tests } = selectTests(
    evaluateSuite(folder, undefined, () => {}),
    { labels: ['^b$'] },
  );
  if (tests.map(({ name }) => name).join() !== 'setup,needs it') throw new Error('a planted suite was misread');
  return 'selected a planted test with its fixture, and left another out';
}
