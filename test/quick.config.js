import all from './vitest.config.js';

/** The tests that need no compiler. */
const include = [
  'test/architecture.test.js',
  'test/**/{parsers,statistics,grouping,reports,diagnostics,assembly,grader,queue}.test.js',
  'test/{util,released}/*.test.js',
  'test/settings/{config,code-in-config}.test.js',
];

export default { ...all, test: { ...all.test, include } };
