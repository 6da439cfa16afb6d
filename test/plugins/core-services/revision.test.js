import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { call, cli, folder, writeFiles } from '../../support/ce-kit.js';
import { needs } from '../../support/programs.js';

const variants = [{ revision: 'HEAD' }, {}];

function committed(files, link) {
  const cwd = folder({ '.gitignore': 'build\n', ...files });
  const identity = ['-c', 'user.name=t', '-c', 'user.email=t@example.com'];
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    [...identity, 'commit', '-m', 'a'],
  ])
    execFileSync('git', args, { cwd });
  if (link) {
    mkdirSync(dirname(join(cwd, link)), { recursive: true });
    symlinkSync(join(cwd, 'src'), join(cwd, link));
  }
  return cwd;
}

needs('git')('a program that prints __FILE__ gives the same answer at a revision', async () => {
  const cwd = committed({ 'a.c': '#include <stdio.h>\nint main(void) { puts(__FILE__); }\n' });
  const { result } = await call('benchmark', { file: 'a.c', variants, checks: 0, budgetS: 2 }, { cwd });
  expect(result.variants.map(({ verdict }) => verdict)).not.toContain('rejected');
});

needs('git')('__FILE__ is no difference under the renaming that a project asks for', async () => {
  const cwd = committed({ 'a.c': 'const char *f(void) { return __FILE__; }\n' });
  const input = { file: 'a.c', flags: [`-ffile-prefix-map=${cwd}=.`], variants };
  expect((await call('compare_assembly', input, { cwd })).result.identical).toBe(true);
});

function withLinkedHeader(name) {
  const files = { 'a.c': `#include <${name}/k.h>\nint f(void) { return K; }\n`, 'src/k.h': '#define K 1234\n' };
  const cwd = committed(files, `build/include/${name}`);
  writeFiles(cwd, { 'src/k.h': '#define K 5678\n' });
  return [{ file: 'a.c', options: '-Ibuild/include', variants }, { cwd }];
}

needs('git')("a link from the build folder to the sources leads to the revision's headers", async () => {
  const { result } = await call('compare_assembly', ...withLinkedHeader('mini'));
  expect(result.functions[0].variants[1].diff).toMatch(/^-.*1234\n\+.*5678$/m);
});

needs('git')("a revision that would read today's header is refused", async () => {
  const [{ options }, place] = withLinkedHeader('deep/mini');
  const ran = await cli(['compare-assembly', 'a.c', '--variants', JSON.stringify(variants), '--', options], place);
  expect(ran.stdout + ran.stderr).toContain("would read today's src/k.h");
});

needs('git')('exported data is compared, and variants are named by what differs', async () => {
  const source = (limit) => `int limit = ${limit};\nint f(void) { return 1; }\n`;
  const cwd = committed({ 'a.c': source(10) });
  writeFiles(cwd, { 'a.c': source(99) });
  const { summary, result } = await call('compare_assembly', { file: 'a.c', options: '-O2', variants }, { cwd });
  expect(summary).toBe('1 function and 1 data object: 1 different across HEAD | working tree.');
  expect(result.functions[0].name).toBe('limit (data)');
  expect(result.functions[0].variants[1].diff).toMatch(/^-.*10\n\+.*99$/m);
});
