import type { Answer, Context } from 'ce-kit/plugin';
import { countTests, type TestResult } from 'ce-kit/toolchain';
import type { RecordedRun } from './run.ts';

/** What some results of a recorded run come to. With no failure among them, the summary reads as "passed". */
export function verdictOn(
  ctx: Context<unknown>,
  run: RecordedRun,
  results: TestResult[],
  summary: string,
): Omit<Answer, 'result'> {
  const { path, damage, isSuperseded } = run;
  const limitations = damage ? [`${damage}.`] : [];
  const { failed, passed } = countTests(results);
  if (failed > 0) return { summary, status: damage ? 'inconclusive' : 'ok', limitations };
  const outside = run.entries.find(({ isOfSuite }) => isOfSuite)?.result.name;
  const { answer, earned } = ctx.allClear({
    summary,
    subject: [
      isSuperseded
        ? { lacks: 'these results are from an earlier run than the last', fix: 'Use run_tests, or "ctest -T Test"' }
        : { holds: `the results are those recorded in ${path}` },
    ],
    reach: [
      passed > 0 ? { holds: 'tests ran to a verdict' } : { lacks: 'no test ran to a verdict, and a skip is no pass' },
      outside !== undefined && { lacks: `there is a failure outside any one test: ${outside}` },
    ],
    channel: [damage ? { lacks: damage } : { holds: 'the file is whole, and its counts agree with its results' }],
  });
  return { ...answer, summary: earned ? summary : `${answer.summary} ${summary}`, limitations };
}
