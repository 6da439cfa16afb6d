import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { metricsOf } from '../../../plugins/compiler-explorer/compare/metrics.ts';
import { parseTimings } from '../../../plugins/compiler-explorer/instructions/machine-facts.ts';
import { decodeLink, encodeLink } from '../../../plugins/compiler-explorer/links/decode.ts';
import { sessionsOf } from '../../../plugins/compiler-explorer/links/sessions.ts';
import { parseSizes } from '../../../plugins/compiler-explorer/sizes.ts';
import { parseListing } from '../../../plugins/core-services/assembly/listing.ts';
import { probedHeaders } from '../../../plugins/core-services/headers/directives.ts';
import { parseSearchPath } from '../../../plugins/core-services/headers/search-path.ts';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
const SEEDED = { seed: 4, numRuns: 200 };

test("GNU's and LLVM's objdump give the same sizes", () => {
  const sizes = parseSizes(fixture('objdump.txt'));
  expect(sizes.functions).toContainEqual({ symbol: 'plain', bytes: 4 });
  expect(sizes.sections).toContainEqual({ name: '.data', bytes: 12 });
  expect(parseSizes(fixture('llvm-objdump.txt'))).toEqual(sizes);
});

test('search paths, header probes and timings', () => {
  expect(parseSearchPath(fixture('search-path.txt'))).toEqual(
    expect.arrayContaining(['/usr/include', '/usr/local/include/x86_64-linux-gnu']),
  );
  expect(probedHeaders('#if __has_include(<a/b.h>) || MY_HAS_INCLUDE("c.h")')).toEqual(['a/b.h', 'c.h']);
  expect(probedHeaders('#if __has_include(NAME)')).toBeUndefined();
  expect(parseTimings(fixture('mca.txt'))).toEqual({ microOps: 1, latency: 3, reciprocalThroughput: 1 });
});

test.for([
  ['amd64', 'push rbp|mov rbp, rsp|sub rsp, 32|addsd xmm0, xmm1|call g|je .L1|.L1:|jmp rax|jmp h@PLT', [2, 2, 40, 0]],
  ['amd64', 'addq $-128, %rsp|vaddps %zmm0, %zmm1, %zmm2|ret', [0, 0, 128, 512]],
  [
    'aarch64',
    'stp x29, x30, [sp, -48]!|sub sp, sp, #1, lsl #12|bl g|cbz w0, .L1|.L1:|add v0.4s, v0.4s, v1.4s|bic w0, w0, w1|br x2|b h',
    [2, 2, 4144, 128],
  ],
  ['arm32', 'push {r4, lr}|bls .L1|.L1:|bl g|pop {r4, pc}', [1, 1, 8, 0]],
  ['riscv64', 'addi sp,sp,-16|beqz a0,.L1|.L1:|tail g', [1, 1, 16, 0]],
])('%s metrics of %s', ([set, code, [calls, branches, stackBytes, vectorBits]]) => {
  const { functions } = parseListing(`f:\n${code.replaceAll('|', '\n')}`);
  expect(metricsOf(functions, set)).toMatchObject({ calls, branches, stackBytes, vectorBits });
});

test("the browser's long links are read, plain and compressed", () => {
  for (const { source, fragment } of JSON.parse(fixture('long-links.json')))
    expect(sessionsOf(decodeLink(`https://example.com/#${fragment}`).state)).toEqual([
      {
        language: 'c',
        source,
        compilers: [
          {
            compiler: 'cg122',
            options: '-O2 -DX=1+1',
            libraries: [{ id: 'fmt', version: '910' }],
            filters: { intel: false, trim: true },
          },
          { compiler: 'cclang1910', options: '', libraries: [], execute: true, args: ['a', 'b c'], stdin: 'z' },
        ],
      },
    ]);
});

test('conformance and project panes are flattened, and each spelling of a library is read', () => {
  const libs = [
    { name: 'a', ver: '1' },
    { id: 'b', ver: '2' },
    { id: 'c', version: '3' },
  ];
  const files = [
    { filename: 'CMakeLists.txt', langId: 'cmake', content: 'project(p)', isMainSource: true },
    { filename: 'main.cpp', editorId: 2 },
  ];
  const sessions = sessionsOf({
    sessions: [
      { id: 1, language: 'llvm', source: 'x', conformanceview: { libs, compilers: [{ id: 'one' }] } },
      { id: 2, language: 'c++', source: 'y' },
    ],
    trees: [{ files, compilers: [{ id: 'two', options: '-O1' }] }],
  });
  expect(sessions).toMatchObject([
    { language: 'llvm-ir', compilers: [{ compiler: 'one' }] },
    { filename: 'main.cpp', source: 'y', compilers: [{ compiler: 'two', options: '-O1' }] },
    { filename: 'CMakeLists.txt', source: 'project(p)', compilers: [] },
  ]);
  expect(sessions[0].compilers[0].libraries.map(({ id, version }) => id + version)).toEqual(['a1', 'b2', 'c3']);
});

test('any source survives a link, and any saved state is read without a crash', () => {
  const source = fc.string({ unit: 'grapheme', maxLength: 900, size: 'max' });
  fc.assert(
    fc.property(source, fc.jsonValue(), (text, junk) => {
      const link = encodeLink('https://example.com', { sessions: [{ source: text }] });
      expect(sessionsOf(decodeLink(link).state)[0].source).toBe(text);
      sessionsOf({ sessions: [junk, { compilers: [junk], executors: junk }], trees: [{ files: [junk] }] });
      sessionsOf({ content: junk });
    }),
    SEEDED,
  );
});

test('hostile text ends every parser', () => {
  const parse = (text) => {
    for (const parser of [parseSizes, parseSearchPath, probedHeaders, parseTimings]) parser(text);
    for (const link of [text, `#${text}`, `#z:${text}`, `/clientstate/${text}`]) {
      try {
        decodeLink(link);
      } catch (error) {
        expect(error).not.toBeInstanceOf(RangeError);
      }
    }
  };
  fc.assert(fc.property(fc.oneof(fc.string(), fc.base64String()), parse), SEEDED);
  for (const unit of [' ', '0', 'a', '!(', "'!!", '#if ', 'has_include(<', '/z', '\n']) parse(unit.repeat(100_000));
});
