import { expect, test } from 'vitest';
import { call } from '../../support/ce-kit.js';
import { corpus } from '../../support/corpus.js';
import { needs } from '../../support/programs.js';

const run = (body, input = {}) =>
  call('differential_run', {
    source: `#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\nint main(void) {\n${body}\n}\n`,
    language: 'c',
    compiler: 'gcc',
    ...input,
  });

test('groups builds by output and by how they end', async () => {
  const { result, problem, views } = await run('#ifdef __OPTIMIZE__\nabort();\n#endif\nputs("plain");', {
    optLevels: ['0', 'O1', '-O2'],
  });
  expect(result.verdict).toBe('divergent');
  expect(problem).toBe(true);
  expect(result.groups.map(({ signal, stdout, builds }) => [signal, stdout, builds.length])).toEqual([
    ['SIGABRT', '', 2],
    [null, 'plain\n', 1],
  ]);
  expect(views.map(({ name }) => name)).toEqual(['group-1.txt', 'group-2.txt']);
});

test('builds that agree are no problem, whatever their exit code', async () => {
  const { result, problem } = await run('return getchar();', { stdin: '\x03', optLevels: ['-O0', '-O2'] });
  expect([result.verdict, problem, result.groups[0].exitCode]).toEqual(['same', false, 3]);
});

test('a program that follows the clock is unstable, not divergent', async () => {
  expect((await run('printf("%ld", (long)time(0));', { optLevels: ['-O0', '-O2'] })).result.verdict).toBe('unstable');
});

test('a program that does not build is not called the same', async () => {
  const { status, result } = await run('return missing;');
  expect([status, result.verdict]).toEqual(['inconclusive', 'not_compared']);
});

test('a level that is none is refused', async () => {
  expect((await run('', { optLevels: ['-fplugin=x'] })).error).toMatchObject({ code: 'INVALID_INPUT' });
});

needs('gcc-12', 'clang-22')('output that varies only when miscompiled is a divergence', async () => {
  const { file } = corpus.find(({ name }) => name === 'frame-mask');
  const input = {
    file,
    compilers: ['gcc-12', 'clang-22'],
    optLevels: ['-O0', '-O2'],
    options: '-fno-ipa-modref',
    compiler: 'gcc-12',
  };
  const { result } = await call('differential_run', input);
  expect(result.verdict).toBe('divergent');
  expect(result.groups[1].builds).toEqual(['clang-22 -O2']);
});

needs('gcc-12', 'clang-14')(
  'says who takes a file under each standard, in its own spelling and with its own error',
  async () => {
    const { summary, result } = await call('differential_run', {
      ...{ source: 'consteval int f() { return 1; }\n', language: 'c++', execute: false },
      ...{ compilers: ['gcc-12', 'clang-14'], standards: ['c++17', '23'] },
    });
    expect(summary).toContain('c++17: none; c++23: gcc-12, clang-14');
    expect(result.groups.map(({ builds }) => builds.length)).toEqual([2, 1, 1]);
    expect(result.groups[0].builds[1]).toContain('-std=c++2b');
  },
);

test('builds that were all stopped are not said to agree', async () => {
  const { status, result } = await run('for (;;) puts("more");', { optLevels: ['-O0', '-O1'] });
  expect([status, result.verdict]).toEqual(['inconclusive', 'not_compared']);
});
