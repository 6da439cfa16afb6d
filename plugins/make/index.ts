import { definePlugin, provide } from 'ce-kit/plugin';
import { PROJECTS } from 'ce-kit/toolchain';
import { parseCalls, stepsOf } from './calls.ts';
import { makeSystem, NAME } from './provider.ts';
import { MAKE } from './shell.ts';

/** It runs no make, since every compile waits for this. */
function selfTest(): string {
  const [made, cut] = parseCalls(['3', '/p', 'cc', '-c', 'a b.c', '=0', '2', '/p', 'cc', 'x.c', ''].join('\0'));
  if (
    !made ||
    stepsOf(made)[0]?.sources[0]?.endsWith('a b.c') !== true ||
    made.status !== 0 ||
    cut?.status !== undefined
  )
    throw new Error('a planted record of compiler calls was misread');
  return 'read a planted compiler call, and told it from one that was cut short';
}

export default definePlugin({
  name: NAME,
  version: '0.2.0',
  description: 'Projects that Make, autotools or any command builds, by intercepting their compiler calls',
  binaries: { make: { ...MAKE, optional: true } },
  selfTest,
  provides: provide(PROJECTS, makeSystem),
});
