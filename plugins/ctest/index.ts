import { definePlugin, provide } from 'ce-kit/plugin';
import { CTEST } from './binary.ts';
import { getTest } from './get-test.ts';
import { getTestDependencies } from './get-test-dependencies.ts';
import { getTestResult } from './get-test-result.ts';
import { getTestRunSummary } from './get-test-run-summary.ts';
import { listFixtures } from './list-fixtures.ts';
import { listLabels } from './list-labels.ts';
import { listTestResults } from './list-test-results.ts';
import { previewTestRun } from './preview-test-run.ts';
import { selfTest } from './self-test.ts';
import { ctestService } from './service.ts';
import { CTEST_SERVICE } from './slots.ts';

export default definePlugin({
  name: 'ctest',
  version: '0.2.0',
  description: "CTest's tests, selections and results",
  binaries: { ctest: { ...CTEST, optional: true } },
  selfTest,
  provides: provide(CTEST_SERVICE, ctestService),
  tools: [
    getTest,
    listLabels,
    listFixtures,
    getTestDependencies,
    previewTestRun,
    getTestRunSummary,
    listTestResults,
    getTestResult,
  ],
});
