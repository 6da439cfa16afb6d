import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { connect } from '../../support/ce-kit.js';
import { cmakeProject, preamble } from '../../support/cmake.js';
import { locate, needs } from '../../support/programs.js';

const DRIVER = '#include <stdio.h>\n#include <lib.h>\nint main(void) { printf("%d", level()); }\n';
const FILES = {
  'CMakeLists.txt': `${preamble()}
add_library(base base.c)
target_compile_definitions(base PRIVATE LEVEL=40)
add_library(lib lib.c)
target_include_directories(lib PUBLIC include)
target_compile_definitions(lib PRIVATE LEVEL=2)
target_link_libraries(lib PRIVATE base)
add_executable(app app.c)
target_link_libraries(app PRIVATE lib)`,
  'include/lib.h': 'int level(void);\n',
  'base.c': 'int base(void) { return LEVEL; }\n',
  'lib.c': '#include <lib.h>\nint base(void);\nint level(void) { return base() + LEVEL; }\n',
  'app.c': 'int main(void) { return 9; }\n',
  'try.c': DRIVER,
};
const withTools = needs('cmake', 'ninja', 'gcc');
let server;
let root;
beforeAll(async () => {
  if (!locate('cmake') || !locate('ninja')) return;
  ({ root } = await cmakeProject(FILES));
  server = await connect({ cwd: join(root, 'include') });
});

withTools.each([
  ['files of the project, each with its own flags', { file: 'try.c', extraFiles: ['lib.c', 'base.c'] }],
  ['a library and what that uses', { file: 'try.c', target: 'lib' }],
  ["a program's files, in place of its main", { file: 'try.c', target: 'app' }],
  ['a library, given as text', { source: DRIVER, language: 'c', target: 'lib' }],
])('a scratch driver is built against %s', async (_, input) => {
  const reply = await server.finish('compile', { ...input, projectDir: root, execute: true });
  expect(reply.result?.execution?.stdout ?? reply.summary).toBe('42');
});
