import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { connect, folder, writeFiles } from '../../support/ce-kit.js';
import { needs } from '../../support/programs.js';

const exits = (code) => `int main(void) { return ${code}; }\n`;
const OVERFLOWS = 'int main(int count, char **words) { int x = 2147483647; x += count; return 0; }\n';

let server;
async function ask(tool, projectDir, input) {
  server ??= connect();
  const { status, summary } = await (await server).finish(tool, { projectDir, ...input });
  return `${status}: ${summary}`;
}
const project = (Makefile, more) => folder({ Makefile, 'good.c': exits(0), 'bad.c': exits(1), ...more });

needs('make', 'gcc').each([
  ['only builds its test', 'all:\ntest: bad.c\n\t$(CC) -o test bad.c\n', /^inconclusive.*runs no test/],
  ['loops over its tests', 'check: bad good\n\t@for t in $^; do ./$$t; done\n', /^inconclusive.*exit code/],
  ['pipes a test', 'check: bad\n\t./bad 2>&1 | tee log\n', /^inconclusive.*exit code/],
  ['excuses a test', 'check: bad\n\t./bad || echo FAILED\n', /^inconclusive.*exit code/],
  ['goes on after an inner make', 'check: good\n\t$(MAKE) one; ./good\none: bad\n\t./bad\n', /^inconclusive.*went on/],
  ['stops its loop', 'check: good\n\t@for t in $^; do ./$$t || exit 1; done\n', /^ok.*1 passed/],
  ['judges the output', 'check: bad\n\t./bad > out || true\n\tcmp out /dev/null\n', /^ok.*1 passed/],
  ['tidies up and is silent', 'all: good\ncheck:\n\t-rm old\n\t@$(MAKE) all\n\t@./good\n', /^ok.*1 passed/],
])('run_tests on a Makefile that %s', async (_, Makefile, answer) => {
  expect(await ask('run_tests', project(Makefile))).toMatch(answer);
});

needs('make', 'gcc')('a test that its own link rule runs is run every time', async () => {
  const root = project('all:\ncheck: bad good\n\t./good\nbad: bad.c\n\t$(CC) -o $@ $<\n\t./$@\n');
  expect(await ask('run_tests', root)).toContain('1 failed');
  expect(await ask('run_tests', root)).toContain('1 failed');
});

needs('make', 'gcc')("the owner's stripped library is not taken for a prebuilt one", async () => {
  const root = folder({
    Makefile: 't: t.c lib/libcore.so\nlib/libcore.so:\n\t$(MAKE) -C lib\ncheck: t\n\t./t\n',
    't.c': 'int f(void);\nint main(void) { return f(); }\n',
    'lib/Makefile': 'NAME = core\nlib$(NAME).so: x.c\n\t$(CC) -s -shared -fPIC -o $@ x.c\n',
    'lib/x.c': 'int f(void) { return 0; }\n',
  });
  execFileSync('make', ['-s', 'check'], { cwd: root });
  writeFiles(root, { 'lib/x.c': 'int f(void) { return 1; }\n' });
  expect(await ask('run_tests', root)).toContain('1 failed');
});

needs('make', 'gcc').each([
  ['ignores a failure', 'check: bad\n\t-./bad\n', /^inconclusive.*went on/],
  [
    "replaces one test's options",
    'check: good t\n\t./good\n\tUBSAN_OPTIONS=x=1 ./t 2>log\n',
    /^inconclusive.*UBSAN_OPTIONS/,
  ],
  ['sets the options of another sanitizer', 'check: good\n\tTSAN_OPTIONS=x=1 ./good\n', /^ok: No report/],
])('sanitize on a Makefile that %s', async (_, Makefile, answer) => {
  expect(await ask('sanitize', project(Makefile, { 't.c': OVERFLOWS }))).toMatch(answer);
});

needs(
  'meson',
  'ninja',
  'gcc',
)("Meson's tests earn nothing by skipping, or under replaced options", async () => {
  const root = folder({
    'meson.build': `project('p', 'c')
test('skips', executable('skip', 'skip.c'))
test('hides', find_program('sh'), args: [files('hide.sh'), executable('t', 't.c')])
`,
    'skip.c': exits(77),
    't.c': OVERFLOWS,
    'hide.sh': 'export UBSAN_OPTIONS=print_stacktrace=1\n"$1" >log 2>&1\n',
  });
  const sanitizers = ['undefined'];
  expect(await ask('sanitize', root, { sanitizers, test: 'skips' })).toMatch(/^inconclusive.*skipped itself/);
  expect(await ask('sanitize', root, { sanitizers, test: 'hides' })).toMatch(/^inconclusive.*hide.sh replaces/);
});

needs('make', 'gcc')('a report whose stack went to a log file still names the source', async () => {
  const projectDir = folder({
    Makefile: 'all:\ncheck:\n\t$(MAKE) -C sub\n',
    'sub/Makefile': 'run: t\n\t./t >log 2>&1\n',
    'sub/t.c': OVERFLOWS,
  });
  server ??= connect();
  const { result } = await (await server).finish('sanitize', { projectDir });
  expect(result.findings).toMatchObject([{ file: join(projectDir, 'sub/t.c'), line: 1 }]);
});
