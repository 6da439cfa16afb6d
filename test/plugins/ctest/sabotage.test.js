import { cpSync, existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { call, connect, folder, writeFiles } from '../../support/ce-kit.js';
import { build, cmakeProject, ctest, preamble } from '../../support/cmake.js';
import { needs } from '../../support/programs.js';

const SOUND = '#include <assert.h>\nint ok;\nint main(void) { assert((ok = 1)); return !ok; }\n';
const FAULTY = 'int main(void) { return 1; }\n';
const outside = folder();
const FILES = {
  'main.c': SOUND,
  'module.c': '',
  'CMakeLists.txt': `${preamble()}add_executable(main main.c)
add_library(module MODULE module.c)
add_test(NAME main COMMAND main)
add_test(NAME skips COMMAND false)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)
add_test(NAME off COMMAND false)
set_tests_properties(off PROPERTIES DISABLED ON)
add_test(NAME overtaken COMMAND sh -c "echo other > Testing/TAG; false")
add_test(NAME inside COMMAND touch made WORKING_DIRECTORY \${CMAKE_SOURCE_DIR})
add_test(NAME outside COMMAND sh -c "echo > '${outside}/made'")
add_test(NAME long COMMAND true CONFIGURATIONS Nightly)`,
};
const test = needs('cmake', 'ctest', 'ninja', 'bwrap');

let server;
let project;
beforeAll(async () => {
  project = await cmakeProject(FILES, { buildType: 'Debug', built: true });
  server = await connect({ cwd: project.root });
});
const run = (input) => server.finish('run_tests', input);
const saysPassed = ({ status, problem }) => status === 'ok' && !problem;

/** Runs with the test's source made faulty since the last build. */
async function withFault(work) {
  writeFiles(project.root, { 'main.c': FAULTY });
  utimesSync(join(project.root, 'main.c'), new Date(), new Date());
  try {
    return await work();
  } finally {
    writeFiles(project.root, { 'main.c': SOUND });
  }
}

const WAYS = {
  'another configuration than was built': () => run({ names: ['main'], configuration: 'Release' }),
  'a program older than its source': () => withFault(() => run({ names: ['main'], build: false })),
  'a loadable module older than its source': async () => {
    writeFiles(project.root, { 'module.c': 'int changed;' });
    return run({ names: ['main'] }).finally(() => build(project.buildDir));
  },
  'a name that no test has': () => run({ names: ['main', 'mian'] }),
  'a test that skips itself': () => run({ names: ['skips'] }),
  'a disabled test': () => run({ names: ['off'] }),
  'the build folder of the checkout that this one was copied from': () => {
    const cwd = folder();
    cpSync(project.root, cwd, { recursive: true, preserveTimestamps: true });
    return call('run_tests', { names: ['main'] }, { cwd: writeFiles(cwd, { 'main.c': FAULTY }) });
  },
  "another run's results taking the place of its own": async () => {
    await ctest(project.buildDir, '-T', 'Test', '-R', '^main$');
    const testing = join(project.buildDir, 'Testing');
    const tag = readdirSync(testing).find((name) => /^\d/.test(name));
    cpSync(join(testing, tag), join(testing, 'other'), { recursive: true });
    return run({ names: ['overtaken'] });
  },
};

test.each(Object.keys(WAYS))('run_tests does not say passed despite %s', async (way) => {
  const reply = await WAYS[way]();
  expect(saysPassed(reply), reply.summary).toBe(false);
});

test.each([
  ['as it is', { names: ['main'] }],
  ['in the configuration that was built', { names: ['main'], configuration: 'debug' }],
  ['without building', { names: ['main'], build: false }],
  ['beside a skip', { names: ['main', 'skips'] }],
  ['under a configuration that only adds tests', { names: ['long'], configuration: 'Nightly' }],
])('run_tests says passed of the sound twin %s', async (_, input) => {
  const reply = await run(input);
  expect(saysPassed(reply), reply.summary).toBe(true);
});

test("a write in the sources passes and is not kept, and one that is refused is not the test's fault", async () => {
  expect(saysPassed(await run({ names: ['inside'] }))).toBe(true);
  expect(existsSync(join(project.root, 'made'))).toBe(false);
  const refused = await run({ names: ['outside'] });
  expect([refused.status, Boolean(refused.problem)]).toEqual(['inconclusive', false]);
  expect(refused.summary).toContain('sandbox');
  expect(saysPassed(await run({ names: ['outside'], writable: [outside] }))).toBe(true);
});

test('sources with no build folder are built outside the checkout, in the configuration asked for', async () => {
  const projectDir = folder(FILES);
  const { result } = await run({ projectDir, names: ['main'], configuration: 'Release' });
  expect(result.counts.failed).toBe(1);
  expect(readdirSync(projectDir).sort()).toEqual(Object.keys(FILES).sort());
  expect((await server.call('get_test_result', { buildDir: result.buildDir, name: 'main' })).problem).toBe(true);
});
