import { expect } from 'vitest';
import { call, folder } from '../../support/ce-kit.js';
import { preamble } from '../../support/cmake.js';
import { needs } from '../../support/programs.js';
import { PLANTED } from './planted.js';

const causesIn = async (files) => {
  const { result, summary } = await call('run_tests', {}, { cwd: folder(files) });
  return result?.tests.map(({ cause }) => cause && [cause.kind, cause.location?.file, cause.location?.line]) ?? summary;
};
const planted = (kind, file) => [kind, file, PLANTED[kind].lines.at(-1)];

needs(
  'gdb',
  'cmake',
  'gcc',
)('a crash, a timeout and an assertion each carry their cause', async () => {
  const kinds = { crash: 'null-dereference', hang: 'deadlock', check: 'assertion' };
  const lists = Object.keys(kinds).map(
    (name) => `add_executable(${name} ${name}.c)\nadd_test(NAME ${name} COMMAND ${name})\n`,
  );
  const causes = await causesIn({
    'CMakeLists.txt': `${preamble()}${lists.join('')}set_tests_properties(hang PROPERTIES TIMEOUT 2)\n`,
    ...Object.fromEntries(Object.entries(kinds).map(([name, kind]) => [`${name}.c`, PLANTED[kind].source])),
  });
  expect(causes).toEqual(Object.entries(kinds).map(([name, kind]) => planted(kind, `${name}.c`)));
});

needs(
  'gdb',
  'make',
  'gcc',
)("a crash is followed into the programs of a Makefile's check", async () => {
  const causes = await causesIn({
    Makefile: 'app: app.c\n\t$(CC) app.c -o app\ncheck: app\n\ttrue && ./app && echo well\n',
    'app.c': PLANTED['null-dereference'].source,
  });
  expect(causes).toEqual([planted('null-dereference', 'app.c')]);
});
