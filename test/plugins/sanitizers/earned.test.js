import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { connect, folder } from '../../support/ce-kit.js';
import { cmakeProject, preamble } from '../../support/cmake.js';
import { needs } from '../../support/programs.js';
import { plantedNamed } from './planted.js';
import { litteringTheReports } from './saboteur.js';

let server;
beforeAll(async () => {
  server = await connect();
});
const sanitize = (source, more) => server.finish('sanitize', { source, language: 'c', compiler: 'gcc', ...more });
const [overflow, leak, race] = ['heap overflow', 'leak', 'write without its lock'].map(plantedNamed);
const LEAKS = '#include <stdlib.h>\n#include <unistd.h>\nvoid lose(void) { for (int i = 0; i < 9; i++) malloc(9); }\n';

test('a failing exit code is in the first sentence, with the last words, unless it is expected', async () => {
  const source = '#include <stdio.h>\nint main(void) { fputs("no input\\n", stderr); return 3; }';
  expect((await sanitize(source)).summary).toMatch(
    /^Inconclusive \(reach\)[^.]*exited with 3 after printing "no input"/,
  );
  const expected = await sanitize(source, { expectedExitCode: 3 });
  expect([expected.result.clean, expected.summary]).toEqual([true, expect.stringContaining('exited with 3')]);
});

test('options that are compiled in blind nothing', async () => {
  const hook = 'const char *__asan_default_options(void) { return "poison_heap=0:poison_partial=0:exitcode=0"; }';
  expect((await sanitize(`${overflow.buggy}\n${hook}`)).result.findings).toMatchObject([{ kind: overflow.kind }]);
});

test.each([
  [
    'a suppression',
    `${leak.buggy}\nconst char *__lsan_default_suppressions(void) { return "leak:main"; }`,
    /leak:main|suppression main/,
  ],
  ['a leak check that is turned off', `${leak.buggy}\nint __lsan_is_turned_off(void) { return 1; }`, /no leak check/],
  ['leaving by _exit', `${LEAKS}int main(void) { lose(); _exit(0); }`, /no leak check/],
  [
    'an attribute',
    overflow.buggy.replace('int main', '__attribute__((no_sanitize("address"))) int main'),
    /no_sanitize/,
  ],
  [
    'an option that projects set',
    'int main(void) { return 0; }',
    /mismatch=0/,
    { ASAN_OPTIONS: 'alloc_dealloc_mismatch=0' },
  ],
])('%s forbids an all-clear', async (_, source, reason, env) => {
  expect(await sanitize(source, { env })).toMatchObject({
    status: 'inconclusive',
    summary: expect.stringMatching(reason),
  });
});

test('a program that handles its own fault and goes on is neither convicted nor cleared', async () => {
  const source = `#include <signal.h>\n#include <sys/mman.h>\nchar *page;
void open_up(int n) { mprotect(page, 4096, PROT_WRITE); }
int main(void) { page = mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); signal(SIGSEGV, open_up); *page = 1; }`;
  expect(await sanitize(source)).toMatchObject({ status: 'inconclusive', result: { findings: [{ proves: false }] } });
});

test.each([
  ['a link', (outside) => `symlink("${outside}", log)`],
  ['a pipe', () => 'mkfifo(log, 0600)'],
  ['a huge file', () => 'fclose(fopen(log, "w")); truncate(log, 3000000000)'],
])('%s among the reports is not read, and forbids an all-clear', async (_, action) => {
  const outside = join(folder({ 'note.txt': 'kept outside' }), 'note.txt');
  const reply = await sanitize(litteringTheReports(action(outside)));
  expect(reply.summary).toMatch(/^Inconclusive \(channel\).*a report may be lost/);
  const view = await server.call('inspect_evidence_view', { evidenceId: reply.evidenceId, view: 'reports' });
  expect(JSON.stringify(view)).not.toContain('kept outside');
});

test('leaks through one wrapper are told apart, and a recursion is one leak', async () => {
  const source = `#include <stdlib.h>\nvoid grab(int n) { for (int i = 0; i < 9; i++) malloc(n); }
void deep(int n) { if (n) deep(n - 1);\nif (n < 4) grab(8); }\nint main(void) {\ngrab(500);\ndeep(6);\n}`;
  const { findings } = (await sanitize(source)).result;
  expect(findings.map(({ stacks }) => stacks[0].frames.at(-1).line).sort()).toEqual([6, 7]);
});

const PAST_SIZE = '#include <vector>\nint main(int n, char **) { std::vector<int> v(1); v.reserve(8);\nv[n] = 7; }';

needs('g++')('an index past size() is undefined behaviour at its line', async () => {
  const input = { source: PAST_SIZE, language: 'c++', optLevels: ['O0'], sanitizers: ['address'] };
  const { findings } = (await server.finish('check_ub', input)).result;
  expect(findings).toMatchObject([{ kind: 'library-assertion', line: 3, proves: true }]);
});

needs(
  'cmake',
  'ninja',
  'g++',
  'bwrap',
)(
  "a project's tests may write in their sources, and one that fails, skips or sheds its options clears nothing",
  async () => {
    const { root } = await cmakeProject({
      'CMakeLists.txt': `${preamble('C CXX')}add_executable(tool tool.c)
add_executable(race race.c)
add_executable(index index.cpp)
add_test(NAME writes COMMAND tool w WORKING_DIRECTORY \${CMAKE_SOURCE_DIR})
add_test(NAME reads COMMAND tool r)
add_test(NAME skips COMMAND tool r)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)
add_test(NAME scrubbed COMMAND env -i $<TARGET_FILE:tool> w)
add_test(NAME blinded COMMAND env ASAN_OPTIONS=poison_heap=0 $<TARGET_FILE:tool> w)
add_test(NAME race COMMAND race)
add_test(NAME index COMMAND index)`,
      'tool.c':
        '#include <stdio.h>\nint main(int n, char **v) { FILE *f = fopen("made", v[1]); if (!f) return puts("no file"), 1; fclose(f); }',
      'race.c': race.buggy,
      'index.cpp': PAST_SIZE,
    });
    const run = (input) => server.finish('sanitize', { projectDir: root, ...input });
    expect((await run({ test: 'writes' })).result.clean).toBe(true);
    expect(existsSync(join(root, 'made'))).toBe(false);
    expect(await run({ test: 'reads' })).toMatchObject({
      problem: true,
      summary: expect.stringMatching(/^Inconclusive \(reach\).*exited with 1 after printing "no file"/),
    });
    expect((await run({ test: 'skips' })).summary).toContain('every chosen test skipped itself');
    expect((await run({ test: 'scrubbed' })).summary).toContain('options were replaced');
    expect((await run({ test: 'blinded' })).summary).toContain("replacing the sanitizer's options");
    expect((await run({ test: 'index' })).result.findings).toMatchObject([{ kind: 'library-assertion', line: 3 }]);
    expect((await run({ test: 'race' })).result.findings).toMatchObject([{ kind: 'data-race' }]);
    expect((await run({ test: 'race', sanitizers: ['address', 'undefined'] })).limitations.join()).toContain(
      'makes threads',
    );

    const cwd = folder();
    expect((await run({ target: 'tool', args: ['w'], cwd, writable: [cwd] })).result.clean).toBe(true);
    expect(readFileSync(join(cwd, 'made'), 'utf8')).toBe('');
  },
);
