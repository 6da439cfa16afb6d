import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { call, cli, environment, folder, ROOT, writeFiles } from '../support/ce-kit.js';
import { cmakeProject, preamble } from '../support/cmake.js';
import { needs } from '../support/programs.js';

const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd, env: environment() });
let prefix;
let bin;

/** Packs a package and unpacks it where npm would, which needs no registry. */
async function install(source, name) {
  const packed = folder();
  await run(source, 'npm', 'pack', '--pack-destination', packed);
  const target = join(prefix, 'node_modules', name);
  mkdirSync(target, { recursive: true });
  await run(target, 'tar', '-xzf', join(packed, readdirSync(packed)[0]), '--strip-components=1');
}

beforeAll(async () => {
  // Packing builds, so it happens in a copy while other tests use dist/.
  const copy = folder();
  for (const name of [
    'package.json',
    'tsconfig.json',
    'README.md',
    '.scripts',
    'src',
    'plugins',
    'config',
    'schemas',
    'docs',
  ])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  prefix = folder();
  await install(copy, 'ce-kit');
  for (const name of ['zod', '@types'])
    symlinkSync(join(ROOT, 'node_modules', name), join(prefix, 'node_modules', name));
  bin = join(prefix, 'node_modules/ce-kit/dist/ce-kit.js');
});

test('the installed package triages an overflow, with evidence ids', async () => {
  const { stdout, exitCode } = await cli(['triage', join(prefix, 'node_modules/ce-kit/docs/examples/overflow.c')], {
    bin,
  });
  expect(stdout).toMatch(/^Undefined behaviour at \S*overflow\.c:6\b.*not a compiler bug/);
  expect(stdout).toMatch(/evidence: ev_triage_miscompile_[0-9a-f]{16}/);
  expect(exitCode).toBe(1);
});

test('init --plugin makes a package that builds against the published types, passes its tests and loads', async () => {
  const cwd = join(prefix, 'my words');
  expect((await cli(['init', '--plugin', cwd], { bin })).exitCode).toBe(0);
  // The new package links to the installed one, and npm prepares what is linked.
  await run(join(prefix, 'node_modules/ce-kit'), 'npm', 'run', 'prepare');
  await run(cwd, process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc'));
  expect((await run(cwd, process.execPath, '--test', '--test-reporter=tap', 'test/plugin.test.js')).stdout).toContain(
    '# pass 4',
  );
  expect((await call('my_words_count_words', { text: 'a b' }, { bin, args: ['--plugins', cwd] })).result).toEqual({
    words: 2,
  });

  writeFiles(cwd, {
    'dist/index.js': "export default { name: 'my-words', version: '1', selfTest() { throw new Error('planted'); } };",
  });
  await expect(run(cwd, process.execPath, '--test', 'test/plugin.test.js')).rejects.toMatchObject({
    stdout: expect.stringContaining('planted'),
  });
});

needs('tcc')('the tcc package, installed beside it, serves compile, differential_run and benchmark', async () => {
  await install(join(ROOT, 'docs/examples/ce-kit-plugin-tcc'), 'ce-kit-plugin-tcc');
  const cwd = folder({
    '.ce-kitrc': 'plugins: { ce-kit-plugin-tcc: true }',
    'sum.c':
      '#include <stdio.h>\nint main(void) { unsigned h = 1; for (int i = 0; i < 20000000; i++) h = h * 31 + i; printf("%u\\n", h); }',
  });
  await cli(['trust'], { cwd, bin });
  const options = { cwd, bin };
  expect(
    (await call('compile', { file: 'sum.c', compiler: 'tcc', execute: true }, options)).result.execution.stdout,
  ).toMatch(/^\d+\n$/);
  expect((await call('compile', { file: 'sum.c', compiler: 'tcc' }, options)).status).toBe('ok');
  expect(
    (await call('compile', { source: 'int f( {', language: 'c', compiler: 'tcc' }, options)).result.diagnostics[0],
  ).toMatchObject({ severity: 'error', line: 1 });

  const differential = await call(
    'differential_run',
    { file: 'sum.c', compilers: ['tcc', 'gcc'], optLevels: ['O0'] },
    options,
  );
  expect(differential).toMatchObject({ status: 'ok', problem: false });
  expect(differential.tools.map(({ name }) => name)).toContain('tcc');
  const race = await call(
    'benchmark',
    {
      file: 'sum.c',
      variants: [
        { name: 'tcc', compiler: 'tcc' },
        { name: 'gcc', compiler: 'gcc', options: '-O2' },
      ],
      timeoutS: 60,
    },
    options,
  );
  expect(race.result.variants[1].ratio).toBeGreaterThan(0);

  const example = join(prefix, 'node_modules/ce-kit/docs/examples/ce-kit-plugin-tcc');
  expect((await run(example, process.execPath, '--test', '--test-reporter=tap', 'plugin.test.js')).stdout).toContain(
    '# pass 4',
  );
});

needs(
  'cmake',
  'ninja',
  'g++',
)('the hardened package, installed beside it, aborts on a vector overrun in a CMake target', async () => {
  await install(join(ROOT, 'docs/examples/ce-kit-plugin-hardened'), 'ce-kit-plugin-hardened');
  const { root: cwd } = await cmakeProject({
    'CMakeLists.txt': `${preamble('CXX')}add_library(at at.cpp)\ntarget_compile_definitions(at PRIVATE STEP=1)\nadd_executable(app main.cpp)\ntarget_link_libraries(app at)\n`,
    'at.cpp': '#include <vector>\nint at(int n) { std::vector<int> v(2); v.reserve(9); return v[n * STEP] * 0; }\n',
    'main.cpp': 'int at(int);\nint main(int n, char **) { return at(n); }\n',
  });
  const options = { bin, cwd, args: ['--plugins', 'ce-kit-plugin-hardened,gcc,cmake-fileapi'] };
  expect((await call('run_hardened', { target: 'app', args: ['past'] }, options)).result.signal).toBe('SIGABRT');
  expect((await call('run_hardened', { target: 'app' }, options)).result).toEqual({ exitCode: 0, signal: null });
  const broken = await call('run_hardened', { source: 'int main() { return x; }', language: 'c++' }, options);
  expect(broken.error.message).toMatch(/does not build: .*x. was not declared/);
});
