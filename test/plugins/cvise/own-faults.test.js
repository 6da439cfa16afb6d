import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { call } from '../../support/ce-kit.js';
import { needs } from '../../support/programs.js';

const reduce = (input) => call('reduce_testcase', { compiler: 'gcc-12', reducer: 'builtin', timeoutS: 8, ...input });
const passesItsScript = ({ folder }) => execFileSync('sh', ['test.sh'], { cwd: folder });

needs('gcc-12')('a use after free stays one, in its function', async () => {
  const source = `#include <stdlib.h>
int unused(int a) { return a + 1; }
int peek(int *p) { return *p; }
int main(void) { int *p = malloc(4); free(p); return peek(p); }
`;
  const { summary, result } = await reduce({ source, language: 'c', kind: 'runtime' });
  expect(summary).toContain('still has heap-use-after-free in peek');
  passesItsScript(result);
  expect((await reduce({ source: 'int main(void) {}', language: 'c', kind: 'runtime' })).result.verified).toBe(false);
});

needs('gcc-12', 'clang-22')('rejected code stays acceptable to the other family', async () => {
  const source = 'int unused;\nstruct A { static int operator()(int x) { return x; } };\n';
  const { summary, result } = await reduce({ source, language: 'c++', options: '-std=c++23', kind: 'rejects_valid' });
  expect(summary).toMatch(/is rejected by gcc-12 .* taken by clang/);
  expect(result.source).toMatch(/static.*operator/s);
  passesItsScript(result);
});

needs('gcc-12').each([
  ['hang', 'constexpr int spin() { for (;;) {} }\nconstexpr int n = spin();\n', /more than 1 s/],
  ['memory', '#define A(x) x x x x x x x x x x\nA(A(A(A(A(A(A(A(A(;)))))))))\n', /more than 100 MB/],
])("the compiler's %s is kept", async (kind, source, shows) => {
  const options = '-fconstexpr-loop-limit=2000000000 -fconstexpr-ops-limit=999999999999';
  const bounds = { compileTimeoutS: kind === 'hang' ? 1 : 10, compileMemoryMb: 100 };
  const { summary, result } = await reduce({ source, language: 'c++', options, kind, ...bounds });
  expect(summary).toMatch(shows);
  passesItsScript(result);
});
