import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseListing } from '../../../plugins/core-services/assembly/listing.ts';
import { findLoops } from '../../../plugins/llvm-opt/throughput/loops.ts';
import { isVectorised } from '../../../plugins/llvm-opt/throughput/region.ts';
import { bottleneckOf, parseReport } from '../../../plugins/llvm-opt/throughput/report.ts';
import { call, folder, pathWithOnly, ROOT } from '../../support/ce-kit.js';
import { locate, needs } from '../../support/programs.js';

const fixture = (name) => readFileSync(new URL(`fixtures/mca-${name}.txt`, import.meta.url), 'utf8');
const loopsOf = (text, tabled) =>
  findLoops(parseListing(`f:\n${text.replaceAll(' | ', '\n')}`).functions[0]?.lines ?? [], tabled);

const KERNELS = `unsigned long power(unsigned long x, long n) {
  unsigned long product = 1;
  while (n--) product *= x;
  return product;
}
long two(int *restrict a, const int *b, long n) {
  for (long i = 0; i < n; i++)
    a[i] += b[i];
  long x = 1;
  for (long i = 0; i < n; i++)
    x = x * x + b[i];
  return x;
}
int flat(int a, int b) { return a * b; }
`;
const cwd = folder({ 'kernels.c': KERNELS });
const analyze = (input, options) => call('analyze_throughput', input, { cwd, ...options });
const onSkylake = (input) => analyze({ file: 'kernels.c', compiler: 'gcc 12', cpu: 'skylake', ...input });
const withMca = needs('llvm-mca-19', 'x86_64-linux-gnu-gcc-12');

describe('analyze_throughput', () => {
  withMca('a dependent multiply chain costs its latency, not its throughput', async () => {
    const { result } = await onSkylake({ function: 'power' });
    expect(result).toMatchObject({ region: 'loop', throughputBound: 1, bottleneck: { kind: 'dependency chain' } });
    expect(result.cyclesPerIteration).toBeCloseTo(3, 1);
    expect(result.bottleneck.detail).toContain('imul');
  });

  withMca('a line chooses its loop, which is compiled for the named processor', async () => {
    const vector = (await onSkylake({ function: 'kernels.c:8', options: '-O3' })).result;
    expect(vector.asm).toContain('ymm');
    const scalar = vector.loops.find(({ vectorised }) => !vectorised);
    expect((await onSkylake({ function: 'kernels.c:11', options: '-O3' })).result.asm).toContain('imul');
    expect((await onSkylake({ function: 'two', options: '-O3', loop: scalar.label })).result.loop).toBe(scalar.label);
  });

  withMca("a hot line gives its loop's missed remarks", async () => {
    const { result } = await onSkylake({
      file: join(ROOT, 'docs/examples/vectorise/aliased.c'),
      function: 'aliased.c:8',
    });
    expect(result.function).toBe('brighten');
    expect(JSON.stringify(result.remarks)).toContain('alias check');
  });

  withMca('a function without a loop is taken whole', async () => {
    expect((await onSkylake({ function: 'flat' })).result.region).toBe('function');
  });

  withMca.each([
    ['imulq %rax, %rax', 'function'],
    ['imul rax, rax', 'function'],
    ['divq %rcx\n1: imulq %rax, %rax\ndecq %rdi\njnz 1b\nret', 'loop'],
    ['divq %rcx\n# LLVM-MCA-BEGIN\nimulq %rax, %rax\n# LLVM-MCA-END\ndivq %rcx', 'marked'],
  ])('assembly: %j', async (asm, region) => {
    expect((await analyze({ asm, cpu: 'skylake' })).result).toMatchObject({
      region,
      cyclesPerIteration: expect.closeTo(3, 1),
    });
  });

  needs('llvm-mca-19', 'clang-19')('another target needs a processor', async () => {
    const input = {
      file: 'kernels.c',
      compiler: 'clang 19',
      options: '-O1 --target=riscv64-linux-gnu',
      function: 'power',
    };
    expect((await analyze(input)).error.message).toContain('"cpu"');
    expect((await analyze({ ...input, cpu: 'sifive-u74' })).result).toMatchObject({
      region: 'loop',
      asm: expect.stringContaining('mul'),
    });
  });

  withMca.each([
    [{ asm: 'nop', cpu: 'skylak' }, /skylake/],
    [{ asm: 'addq %rax, %rax\nfrobnicate %rax', cpu: 'skylake' }, /frobnicate/],
    [{ file: 'kernels.c' }, /power, two, flat/],
    [{ file: 'kernels.c', function: 'powr' }, /power/],
    [{ file: 'kernels.c', function: 'power', loop: '.L99' }, /none/],
  ])('%j is refused', async (input, text) => {
    const { error } = await analyze(input);
    expect(error.message + error.fix).toMatch(text);
  });

  needs('clang-19')('only this tool needs llvm-mca', async () => {
    const env = { PATH: pathWithOnly(locate('clang-19')), CE_KIT_TOOL_LLVM_MCA: join(cwd, 'absent') };
    expect((await analyze({ asm: 'nop' }, { env })).status).toBe('unavailable');
    expect((await call('compile', { file: 'kernels.c', compiler: 'clang' }, { cwd, env })).result.success).toBe(true);
  });
});

describe('finding loops', () => {
  test('a cold path that jumps back is no loop', () => {
    expect(loopsOf('je .L2 | .L1: | ret | .L2: | incl %eax | jmp .L1')).toEqual([]);
    expect(loopsOf('je .L2 | .L1: | call abort | .L2: | jmp .L1')).toEqual([]);
  });

  test('nesting, forks and a rotated entry', () => {
    const loops = loopsOf('jmp .L2 | .L1: | nop | .L2: | nop | .L3: | je .L4 | nop | .L4: | jne .L3 | jne .L1 | ret');
    expect(loops).toMatchObject([
      { label: '.L2', depth: 0, innermost: false },
      { label: '.L3', depth: 1, innermost: true, forks: true },
    ]);
  });

  test('a loop through a jump table, and on AArch64', () => {
    expect(loopsOf('.L1: | jmp *%rax | .L2: | ret | .L3: | jmp .L1', new Set(['.L2', '.L3']))).toHaveLength(1);
    const loops = loopsOf(
      '.L1: | bl g | add v0.4s, v0.4s, v1.4s | bic x0, x0, x1 | b.ne .L1 | .L2: | cbnz x0, .L2 | ret',
    );
    expect(loops.map(isVectorised)).toEqual([true, false]);
  });

  test('any control flow is walked to the end', () => {
    const statement = fc.tuple(fc.constantFrom('.L#:', 'jne .L#', 'jmp .L#', 'ret', 'nop', '#:', 'jne #b'), fc.nat(6));
    fc.assert(
      fc.property(fc.array(statement, { size: 'medium' }), (statements) => {
        for (const { lines } of loopsOf(statements.map(([form, label]) => form.replace('#', label)).join('\n')))
          expect(lines.some(({ code }) => code.startsWith('j'))).toBe(true);
      }),
    );
  });
});

describe("llvm-mca's report", () => {
  test('tells a chain from a busy port', () => {
    const chain = parseReport(fixture('chain'));
    expect(chain).toMatchObject({ iterations: 1000, cycles: 3003, blockThroughput: 1, chain: ['imulq %rax, %rax'] });
    expect(bottleneckOf(chain).kind).toBe('dependency chain');
    expect(bottleneckOf(parseReport(fixture('ports')))).toEqual({
      kind: 'execution units',
      detail: 'the throughput of SKLPort1',
    });
  });

  test('damaged or hostile text never crashes the parser', () => {
    fc.assert(
      fc.property(fc.shuffledSubarray(fixture('chain').split('\n')), fc.string(), (lines, junk) => {
        const report = parseReport([...lines, junk].join('\n'));
        if (report) bottleneckOf(report);
      }),
    );
    for (const piece of [' ', '1', '[', '## ', '.'])
      parseReport(`${fixture('chain')}\n +----> ${piece.repeat(100_000)}## REGISTER`);
  });
});
