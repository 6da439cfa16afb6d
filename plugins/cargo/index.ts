import { definePlugin, provide } from 'ce-kit/plugin';
import { PROJECTS } from 'ce-kit/toolchain';
import { cargoSystem } from './provider.ts';
import { parseReports } from './tests/libtest.ts';

const PLANTED = 'test a ... ok\n\nfailures:\n    b\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured\n';

/** It runs no cargo, since every compile waits for this. */
function selfTest(): string {
  const [report] = parseReports(PLANTED);
  if (report?.passed !== 1 || !report.failures.has('b')) throw new Error('a planted test report was misread');
  return 'found the failed test in a planted report';
}

export default definePlugin({
  name: 'cargo',
  version: '0.2.0',
  description: "Cargo projects: their builds, tests and variants, and a crate's own settings for every tool",
  selfTest,
  provides: provide(PROJECTS, cargoSystem),
});
