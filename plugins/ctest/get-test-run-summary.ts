import { defineTool, READS, z } from 'ce-kit/plugin';
import { countTests, testCountsSchema } from 'ce-kit/toolchain';
import { text } from '../../src/util/optional-fields.ts';
import { counted, describeCounts } from '../../src/util/wording.ts';
import { openRun, runArguments } from './results/run.ts';
import { verdictOn } from './results/verdict.ts';

const NAMED = 20;
const SLOWEST = 5;

function isoTime(seconds: string | undefined): string | undefined {
  const date = new Date(Number(seconds) * 1000);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export const getTestRunSummary = defineTool({
  name: 'get_test_run_summary',
  description: "Counts and times of ctest's last recorded run.",
  annotations: READS,
  positional: ['testXml'],
  inputSchema: z.object(runArguments),
  resultSchema: z.object({
    testXml: z.string(),
    format: z.enum(['ctest', 'junit']),
    tag: text,
    track: text,
    site: text,
    startTime: text,
    endTime: text,
    total: z.int(),
    counts: testCountsSchema,
    testSeconds: z.number(),
    firstFailed: z.array(z.string()),
    slowest: z.array(z.object({ name: z.string(), time: z.number() })),
  }),
  async run(input, ctx) {
    const run = await openRun(ctx, input);
    const { tag, track, site, StartTestTime, EndTestTime, StartDateTime, EndDateTime } = run.facts;
    const results = run.entries.map(({ result }) => result);
    const counts = countTests(results);
    const times = results.map(({ name, time = 0 }) => ({ name, time })).sort((a, b) => b.time - a.time);
    const summary = `${counted(results.length, 'test')}${run.damage ? ' in a damaged file' : ''}: ${describeCounts(counts)}.`;
    return {
      ...verdictOn(ctx, run, results, summary),
      problem: counts.failed > 0,
      result: {
        testXml: run.path,
        format: run.format,
        ...{ tag, track, site },
        startTime: isoTime(StartTestTime) ?? StartDateTime,
        endTime: isoTime(EndTestTime) ?? EndDateTime,
        total: results.length,
        counts,
        testSeconds: Math.round(times.reduce((sum, { time }) => sum + time, 0) * 1000) / 1000,
        firstFailed: results
          .filter(({ outcome }) => outcome === 'failed')
          .slice(0, NAMED)
          .map(({ name }) => name),
        slowest: times.slice(0, SLOWEST),
      },
    };
  },
});
