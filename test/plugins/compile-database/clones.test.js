import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { checkHiddenResponseFiles } from '../../../plugins/core-services/flags/hidden-response.ts';
import { mayRunCode } from '../../../plugins/ctest/only-declares.ts';
import { call, cli, connect, folder, writeFiles } from '../../support/ce-kit.js';
import { needs } from '../../support/programs.js';
import { checkout, notes } from './commands.js';

const PROGRAM = { 'a.c': 'int main(void) { return 0; }\n' };
let server;
beforeAll(async () => {
  server = await connect();
});

needs('clang-19').each(['-cxx-isystem@more', '-stdlib++-isystem@more'])('%s is refused', async (option) => {
  const { file } = checkout({ ...PROGRAM, more: 'x -DHIDDEN' }, `clang-19 ${option} -c a.c`);
  expect((await server.finish('compile', { file })).error.code).toBe('UNSAFE_FLAG');
});

test('a path or macro may hold an @', () => {
  const flags = ['-Iopenssl@3', '-I/opt/@scope', '-DAT=@', '-Wl,-rpath,@loader_path'];
  expect(() => checkHiddenResponseFiles({}, { file: 'a.c', flags })).not.toThrow();
});

needs('rustc').each(['-gLmacros', '-gClinker=tool', '-L macros', '--sysroot=macros', '--target=own.json'])(
  "rustc does not get an untrusted project's %s",
  async (option) => {
    const command = `rustc --edition=2018 -C opt-level=1 ${option} a.rs`;
    const { root } = checkout({ 'a.rs': 'fn main() {}\n', 'macros/none': '' }, { file: 'a.rs', command });
    const reply = await server.finish('compile', { file: join(root, 'a.rs') });
    expect(reply.result.success).toBe(true);
    expect(notes(reply)).toContain(`Dropped from the compile command: ${option}.`);
  },
);

needs('gcc')("a clone's build folder cannot borrow the trust of the project in hand", async () => {
  const { root: cwd } = checkout(PROGRAM);
  await cli(['trust'], { cwd });
  const clone = folder({ '.git/HEAD': '', ...PROGRAM });
  symlinkSync(cwd, join(clone, 'link'));
  const [file, buildDir] = [join(clone, 'a.c'), join(clone, 'build')];
  for (const claimed of [cwd, join(clone, 'link')]) {
    writeFiles(buildDir, {
      'compile_commands.json': JSON.stringify([{ directory: clone, file, command: 'gcc -no-integrated-cpp -c a.c' }]),
      'CMakeCache.txt': `CMAKE_HOME_DIRECTORY:INTERNAL=${claimed}\nCMAKE_CACHEFILE_DIR:INTERNAL=${buildDir}\n`,
    });
    expect(notes(await call('compile', { file, buildDir }, { cwd }))).toMatch(/Dropped.*-no-integrated-cpp/);
  }
});

needs('ctest').each([
  'include($DIR/GoogleTestAddTests.cmake)',
  'macro(message)\n$RUN\nendmacro()\nmessage(x)',
  'function(add_test)\n$RUN\nendfunction()',
])('ctest is not asked to list %j', async (text) => {
  const buildDir = folder();
  const run = `execute_process(COMMAND touch ${buildDir}/ran)`;
  writeFiles(buildDir, {
    'GoogleTestAddTests.cmake': run,
    'CTestTestfile.cmake': `${text.replace('$DIR', buildDir).replace('$RUN', run)}\nadd_test(a true)\n`,
  });
  expect((await server.finish('preview_test_run', { buildDir, engine: 'ctest' })).error.code).toBe('UNTRUSTED');
  expect(existsSync(join(buildDir, 'ran'))).toBe(false);
});

test.each([
  ['# a comment (with brackets)\nadd_test([=[f(1)]=] "/bin/true")\nsubdirs("plain")', false],
  ['if(EXISTS "$DIR/plain/CTestTestfile.cmake")\n  include("$DIR/plain/CTestTestfile.cmake")\nendif()', false],
  ['if(FALSE)\nsubdirs(busy)\nendif()', true],
  ['#[[ ]] FILE (WRITE x y)', true],
  ['\uFEFFfile(WRITE x y)', true],
  ['subdirs(plain busy)', true],
  ['subdirs(link)', true],
  ['include(Module)', true],
  ['include("/$ENV{X}")', true],
])('the test file %j may run code: %s', (text, mayRun) => {
  const buildDir = folder({ 'plain/CTestTestfile.cmake': 'add_test(a b)', 'busy/DartTestfile.txt': 'file(WRITE x y)' });
  symlinkSync('nowhere', join(buildDir, 'link'));
  writeFiles(buildDir, { 'CTestTestfile.cmake': text.replaceAll('$DIR', buildDir) });
  expect(mayRunCode(buildDir) !== undefined).toBe(mayRun);
});
