import { expect } from 'vitest';
import { call, cli, folder } from '../../support/ce-kit.js';
import { cmakeProject, preamble } from '../../support/cmake.js';
import { needs } from '../../support/programs.js';

// The dear header is the shorter one, so that size alone would not find it.
const FILES = {
  'CMakeLists.txt': `${preamble('CXX')}add_executable(app main.cpp first.cpp second.cpp)\ntarget_include_directories(app PRIVATE include)\n`,
  'include/tree.h': `#pragma once
template <int Depth, int Id> struct Tree { enum { size = Tree<Depth - 1, 2 * Id>::size + Tree<Depth - 1, 2 * Id + 1>::size }; };
template <int Id> struct Tree<0, Id> { enum { size = 1 }; };
const int leaves = Tree<12, 1>::size;
`,
  'include/plain.h': `#pragma once\n${Array.from({ length: 60 }, (_, index) => `int plain${index}(int);\n`).join('')}`,
  'include/common.h': '#pragma once\n#include "plain.h"\n#include "tree.h"\n',
  'main.cpp': '#include "common.h"\nint main() { return leaves; }\n',
  'first.cpp': '#include "common.h"\nint plain1(int x) { return x; }\n',
  'second.cpp': '#include "common.h"\nint plain2(int x) { return x; }\n',
};

// clang's trace goes by the clock, so one long stall on a busy machine can make a cheap header look dear.
const DESPITE_A_STALL = { retry: 2 };

for (const compiler of ['g++-12', 'clang++-19']) {
  needs(compiler, 'cmake', 'ninja')(
    `${compiler}: the planted header and template, and where the header is not needed`,
    DESPITE_A_STALL,
    async () => {
      const { root } = await cmakeProject(FILES, { built: true, variables: { CMAKE_CXX_COMPILER: compiler } });
      const { result, summary, evidenceId } = await call('build_time', { without: 'tree.h' }, { cwd: root });
      expect(summary).toMatch(/^include\/common\.h:3: include\/tree\.h is the dearest header/);
      expect(result.headers[0]).toMatchObject({
        includers: 3,
        chain: [expect.stringMatching(/\.cpp$/), 'include/common.h'],
      });
      expect(result.templates[0]).toMatchObject({ name: 'Tree', files: 3 });
      expect(result.removal.unneededIn.sort()).toEqual(['first.cpp', 'second.cpp']);
      expect(result.criticalPath.map(({ output }) => output)).toEqual([expect.stringMatching(/\.cpp\.o$/), 'app']);
      const { stdout } = await cli(['inspect-evidence-view', evidenceId, 'trace.json'], { cwd: root });
      expect(stdout).toContain('"traceEvents"');
    },
  );
}

needs('gcc')('a C header that only declares a function is needed, and a file that fails is named', async () => {
  const cwd = folder({
    'api.h': 'int api(void);\n',
    'user.c': '#include "api.h"\nint use(void) { return api(); }\n',
    'idle.c': '#include "api.h"\nint idle;\n',
    'broken.c': 'int broken = ;\n',
  });
  const input = { file: 'user.c', extraFiles: ['idle.c', 'broken.c'], compiler: 'gcc', without: 'api.h' };
  const { result, unknowns } = await call('build_time', input, { cwd });
  expect(result.removal).toMatchObject({ tried: 2, unneededIn: ['idle.c'] });
  expect(unknowns.join()).toContain('broken.c did not compile');
});
