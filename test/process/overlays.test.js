import { readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { call, connect, folder } from '../support/ce-kit.js';
import { cmakeProject, preamble, snapshot } from '../support/cmake.js';
import { withTools } from '../support/plugins.js';
import { locate, needs } from '../support/programs.js';

const RUN = `async ({ scripts, cwd, confine, together }, ctx) => {
  const run = (script) => ctx.exec('/bin/sh', ['-c', script], { cwd, confine: { writable: [], ...confine } });
  const runs = [];
  for (const script of scripts) runs.push(together ? run(script) : await run(script));
  const ended = await Promise.all(runs);
  return { summary: 'ran', result: { said: ended.map((run) => run.refused ?? run.stdout + run.stderr) } };
}`;
const wrapped = (line) => () => ({
  PATH: folder({ bwrap: `#!/bin/sh\n${line}\nexec ${locate('bwrap')} "$@"\n` }) + delimiter + process.env.PATH,
});

describe.each([
  ['as installed', () => ({})],
  ['without overlays', wrapped('[ "$1" = --help ] && exit 0')],
  ['whose overlays fail', wrapped(`case "$*" in *--overlay-src*) echo 'bwrap: no overlay' >&2; exit 1;; esac`)],
])('bubblewrap %s', (_, environment) => {
  const test = needs('bwrap');
  let server;
  beforeAll(async () => {
    server = await connect({ args: withTools({ run: RUN }, { sandbox: 'require' }), env: environment() });
  });
  const tree = () => folder({ 'data/a': 'a', old: 'o', '.git/HEAD': 'h', 'build/CMakeCache.txt': '' });
  const run = async (cwd, scripts, confine, together) =>
    (await server.finish('run', { scripts, cwd, together, confine: { overlaid: [cwd], ...confine } })).result.said;

  test('writes last for the call, at the real path, and leave the folder as it was', async () => {
    const cwd = tree();
    const before = snapshot(cwd);
    const scripts = ['printf b >> data/a; rm old; mkdir new', `cat ${cwd}/data/a .git/HEAD; ls`];
    expect(await run(cwd, scripts)).toEqual(['', 'abhbuild\ndata\nnew\n']);
    expect(await run(cwd, ['cat data/a'])).toEqual(['a']);
    expect(snapshot(cwd)).toEqual(before);
  });

  test('fresh runs do not see each other, and runs at once all work', async () => {
    const scripts = Array(3).fill('printf b >> data/a; cat data/a');
    expect(await run(tree(), scripts, { fresh: true })).toEqual(['ab', 'ab', 'ab']);
    expect(await run(tree(), Array(3).fill('echo > data/new; cat old'), {}, true)).toEqual(['o', 'o', 'o']);
  });

  test('a writable folder inside keeps what is written, also when both are named through a link', async () => {
    const link = join(folder(), 'link');
    symlinkSync(tree(), link);
    expect(await run(link, [`printf k > ${link}/build/kept; : > lost`], { writable: [join(link, 'build')] })).toEqual([
      '',
    ]);
    expect(readFileSync(join(link, 'build/kept'), 'utf8')).toBe('k');
    expect(() => readFileSync(join(link, 'lost'))).toThrow();
  });
});

needs(
  'bwrap',
  'cmake',
  'ninja',
)('tests that write in their source tree pass, with their fixtures', async () => {
  const { root, buildDir } = await cmakeProject(
    {
      'CMakeLists.txt': `${preamble()}add_executable(t t.c)
        add_test(NAME setup COMMAND \${CMAKE_COMMAND} -E touch \${CMAKE_SOURCE_DIR}/made)
        add_test(NAME t COMMAND t WORKING_DIRECTORY \${CMAKE_SOURCE_DIR})
        set_tests_properties(setup PROPERTIES FIXTURES_SETUP f)
        set_tests_properties(t PROPERTIES FIXTURES_REQUIRED f)`,
      't.c': '#include <stdio.h>\nint main(void) { return !fopen("made", "r") || !fopen("out", "w"); }',
    },
    { built: true },
  );
  const outsideBuild = () => snapshot(root).filter((line) => !line.startsWith('build'));
  const before = outsideBuild();
  const tested = await call('run_tests', { buildDir }, { cwd: root });
  expect(tested).toMatchObject({ status: 'ok', result: { counts: { passed: 2 } } });
  const compiled = await call('compile', { buildDir, test: 't', execute: true }, { cwd: root });
  expect(compiled.result.execution.exitCode).toBe(0);
  expect(outsideBuild()).toEqual(before);
});

needs('bwrap')('a test finds the Python environment that is on PATH', async () => {
  const prefix = folder({
    'pyvenv.cfg': '',
    'lib/answer': 'own',
    'bin/tool': '#!/bin/sh\ncat "$(dirname "$0")/../lib/answer"',
  });
  const cwd = folder();
  const options = { args: withTools({ run: RUN }), env: { PATH: join(prefix, 'bin') + delimiter + process.env.PATH } };
  expect((await call('run', { scripts: ['tool'], cwd, confine: { overlaid: [cwd] } }, options)).result.said).toEqual([
    'own',
  ]);
});

const APPEND = `#include <stdio.h>
int main(int count, char **args) {
  FILE *file = fopen(count > 1 ? args[1] : "data/words", "a+");
  if (!file) return 1;
  putchar(fgetc(file));
  fseek(file, 0, SEEK_END);
  return fputs("more", file) < 0;
}`;

test.for(['off', 'auto'])('with sandbox: %s, a program has a copy of what lies beside its source', async (sandbox) => {
  const cwd = folder({
    'src/m.c': APPEND,
    'src/data/words': 'w',
    'src/x': '1',
    x: '2',
    'c.json': JSON.stringify({ sandbox }),
  });
  const run = async (input) =>
    (await call('compile', { file: 'src/m.c', execute: true, ...input }, { cwd, args: ['--config', 'c.json'] })).result
      .execution;
  expect(await run({})).toMatchObject({ exitCode: 0, stdout: 'w' });
  expect(readFileSync(join(cwd, 'src/data/words'), 'utf8')).toBe('w');
  expect((await run({ args: ['x'], writable: ['x'] })).stdout).toBe('2');
  expect(readFileSync(join(cwd, 'x'), 'utf8')).toBe('2more');
});

test('a program can write again the large file that an earlier run by hand left', async () => {
  const source = '#include <stdio.h>\nint main(void) { return !fopen("image.ppm", "w"); }';
  const cwd = folder({ 'm.c': source, 'image.ppm': Buffer.alloc(3 << 20) });
  expect((await call('compile', { file: 'm.c', execute: true }, { cwd })).result.execution.exitCode).toBe(0);
  expect(readFileSync(join(cwd, 'image.ppm')).length).toBe(3 << 20);
});

needs('bwrap')('writes in "cwd" are thrown away unless it is "writable"', async () => {
  const cwd = folder({ 'm.c': APPEND, 'run/data/words': 'w' });
  for (const [writable, left] of [
    [[], 'w'],
    [['run'], 'wmore'],
  ]) {
    const { result } = await call('compile', { file: 'm.c', execute: true, cwd: 'run', writable }, { cwd });
    expect(result.execution).toMatchObject({ exitCode: 0, stdout: 'w' });
    expect(readFileSync(join(cwd, 'run/data/words'), 'utf8')).toBe(left);
  }
});

needs('bwrap')('of a home folder, a program sees only what its source names', async () => {
  const source = `#include <stdio.h>\nint main(int count, char **args) {
    char other[] = { 'k', 'e', 'y', 0 };
    printf("%d %d", !!fopen("words", "r"), !!fopen(other, "r"));
  }`;
  const cwd = folder({ 'm.c': source, words: 'w', key: 'k' });
  const { result } = await call('compile', { file: 'm.c', execute: true }, { cwd, env: { HOME: cwd } });
  expect(result.execution.stdout).toBe('1 0');
});
