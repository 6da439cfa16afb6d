import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, cli, folder, writeFiles } from '../../support/ce-kit.js';
import { locate } from '../../support/programs.js';

const CAT = `#include <stdio.h>
#include <string.h>
int main(int count, char **args) {
  for (int i = 1; i < count; i++) {
    FILE *file = fopen(strchr(args[i], '=') ? strchr(args[i], '=') + 1 : args[i], "r");
    if (!file) return perror(args[i]), 1;
    putchar(fgetc(file));
  }
}`;

test('a program reads the files that its arguments name, however they are spelt', async () => {
  const root = folder({ 'work/cat.c': CAT, 'work/a': 'a', 'work/data/b': 'b', c: 'c' });
  const run = (...args) => call('compile', { file: 'cat.c', execute: true, args }, { cwd: join(root, 'work') });
  expect((await run('a', './data/b', '../c', `--in=${root}/c`, '--in=a')).result.execution.stdout).toBe('abcca');
  expect((await run('missing')).limitations).toEqual([expect.stringContaining('missing: No such file or directory')]);
});

test("a program finds the user's shared library, and one that cannot start is an error", async () => {
  const cwd = folder({
    'lib.c': 'int seven(void) { return 7; }',
    'main.c': 'int seven(void); int main(void) { return seven(); }',
  });
  execFileSync('gcc', ['-shared', '-fPIC', 'lib.c', '-o', 'libseven.so'], { cwd });
  const input = { file: 'main.c', options: '-L. -lseven' };
  const found = await call('compile', { ...input, flags: [`-Wl,-rpath,${cwd}`], execute: true }, { cwd });
  expect(found.result.execution.exitCode).toBe(7);
  expect((await call('differential_run', { ...input, compilers: ['gcc'] }, { cwd })).error.message).toContain(
    'did not start',
  );
});

test('two views of one name stay apart', async () => {
  const cwd = folder();
  const views = [];
  for (const body of ['x + 1', 'x * 77']) {
    const {
      evidenceId,
      views: [{ name }],
    } = await call(
      'compile',
      { source: `int f(int x) { return ${body}; }`, language: 'c', output: 'preprocessed' },
      { cwd },
    );
    views.push({ file: `evidence:${evidenceId}/${name}` });
  }
  expect(
    JSON.stringify((await call('compare_assembly', { variants: views, language: 'c' }, { cwd })).result),
  ).toContain('77');
});

test('nothing is cached behind a wrapper, whose target may change unseen', async () => {
  const cwd = folder({ 'a.c': 'int f(void) { return EDITION; }', edition: '111' });
  writeFiles(cwd, { 'my-gcc': `#!/bin/sh\nexec ${locate('gcc')} -DEDITION=$(cat ${cwd}/edition) "$@"\n` });
  const compile = async () => (await call('compile', { file: 'a.c', compiler: './my-gcc' }, { cwd })).result.asm;
  expect(await compile()).toContain('111');
  writeFiles(cwd, { edition: '222' });
  expect(await compile()).toContain('222');
});

test("a program's arguments and numbers are left as they are", async () => {
  const source = '#include <stdio.h>\nint main(int count, char **args) { printf("%s 1000000", args[1]); }';
  const words = [
    'compile',
    '--source',
    source,
    '--language',
    'c',
    '--execute',
    '--env',
    'TOKEN=100000',
    '--args',
    '--config',
    '--json',
  ];
  expect((await cli(words)).record.result.execution.stdout).toBe('--config 1000000');
});
