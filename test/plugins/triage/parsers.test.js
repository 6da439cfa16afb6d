import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dejaGnuTest } from '../../../plugins/gcc/tracker.ts';
import { instrument } from '../../../plugins/triage/aliasing/instrument.ts';
import { operandsOf } from '../../../plugins/triage/aliasing/ir.ts';
import { parseClashes } from '../../../plugins/triage/aliasing/trace.ts';
import { fenced, inline } from '../../../plugins/triage/report/markdown.ts';
import { callSites, codeOf, ownFilesOf } from '../../../plugins/triage/source/code.ts';
import { withFullerAsm, withVolatileSignalFlag } from '../../../plugins/triage/source/declarations.ts';
import { FEATURES, HAZARDS } from '../../../plugins/triage/source/hazards.ts';
import {
  withArgumentOrder,
  withCallFirst,
  withoutConstObjects,
  withTrapAt,
} from '../../../plugins/triage/source/rewrites.ts';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
const sourceOf = (text) => ({ text, code: codeOf(text) });
const hazardsIn = (text) => Object.keys(HAZARDS).filter((name) => HAZARDS[name].pattern.test(codeOf(text)));
const SEEDED = { seed: 3, numRuns: 300 };

function sitesOf(ir) {
  const registry = { sites: [], tags: new Map() };
  instrument(ir, registry);
  return registry.sites;
}

function readEveryWay(text) {
  const source = sourceOf(text);
  for (const site of callSites(source.code).slice(0, 3)) {
    withArgumentOrder(source, site, 'c', true);
    withCallFirst(source, site, 'c++');
  }
  withFullerAsm(source);
  withVolatileSignalFlag(source);
  withTrapAt(source, text.length >> 1);
  withoutConstObjects(source);
  hazardsIn(text);
  for (const pattern of Object.values(FEATURES)) pattern.test(source.code);
  ownFilesOf(text);
  parseClashes(text, sitesOf(`define void @f(ptr noalias %0) {\n  ${text}\n}\n${text}`));
  return source.code;
}

test('comments and literals hide no hazard and invent none', () => {
  expect(hazardsIn('/* setjmp(b) */ puts("signal(2) \\" time(0)"); // asm("nop")\nR"x(fork())x";')).toEqual([]);
  expect(hazardsIn("int n = 1'000; char c = '\"'; setjmp(b);")).toEqual(['setjmp']);
  expect(hazardsIn('asm volatile("" ::: "memory"); __asm__("" : "+r"(x));')).toEqual([]);
  expect(hazardsIn('asm volatile("" "nop");')).toEqual(['asm']);
});

test("line markers give a program's own headers, and not the system's", () => {
  expect(ownFilesOf(fixture('gcc.i'))).toEqual(['my headers/limit.h']);
  expect(ownFilesOf(fixture('clang.i'))).toEqual(['./my headers/limit.h']);
});

test('arguments are put in an order, and constants left where they are', () => {
  const source = sourceOf('void f() { log->put("a,b", g(1, 2), n++); }');
  const site = callSites(source.code).find(({ name }) => name === 'put');
  expect(withArgumentOrder(source, site, 'c', true)).toBe(
    'void f() { ({ __auto_type ce_kit_2 = ( n++); __auto_type ce_kit_1 = ( g(1, 2)); log->put("a,b",ce_kit_1,ce_kit_2); }); }',
  );
});

test('a call that its statement orders is not moved', () => {
  for (const text of ['{ x = a && f(); }', '{ if (a) x = f(); }', '{ f(); }']) {
    const source = sourceOf(text);
    expect(withCallFirst(source, callSites(source.code)[0], 'c')).toBeUndefined();
  }
});

test.each([
  ['{ a(); x = @i++; }', '{ a(); ^x = i++; }'],
  ['{ if (a(1)) f(@i++); }', '{ if (a(1)) ^f(i++); }'],
  ['{ if (a) b(); else @i++; }', '{ if (a) b(); else ^i++; }'],
  ['{ for (a; b; @i++) c(); }', '{ ^for (a; b; i++) c(); }'],
  ['{ a(); done: @i++; }', '{ a(); done: ^i++; }'],
  ['{ a && f(@i++); }', undefined],
  ['{ switch (a) { case 1: @i++; } }', '{ switch (a) { case 1: ^i++; } }'],
  ['{ a();\n#if X\n  @i++; }', '{ a();\n#if X\n  ^i++; }'],
])('a trap goes before the innermost statement of %j', (marked, expected) => {
  const [, trapped] = withTrapAt(sourceOf(marked.replace('@', '')), marked.indexOf('@'));
  expect(trapped?.replace(/\n#if 0.*trap\(\); /s, '^')).toBe(expected);
});

test('only a plain global that a handler sets is made volatile', () => {
  const text = `static sig_atomic_t stop;\nvolatile int done;\natomic_int hits;\nint other;
void on(int n) { stop = 1; done = n; hits++; }\nint main(void) { other = 1; signal(SIGINT, on); }`;
  expect(withVolatileSignalFlag(sourceOf(text)).map((edit) => edit.text)).toEqual([`volatile ${text}`]);
  expect(hazardsIn('signal(SIGPIPE, SIG_IGN);')).toEqual([]);
});

test('an asm statement gains only what its instructions call for', () => {
  const added = (text) => withFullerAsm(sourceOf(text)).map((edit) => edit.added);
  expect(added('asm("movl %1, %%ecx" : "=r"(a) : "r"(b));')).toEqual(['the clobber "cx"']);
  expect(added('asm("mov %1, %0\\n\\tadd %2, %0" : "=r"(a) : "r"(b), "r"(c));')).toEqual(['an early-clobber "=&r"']);
  expect(added('asm("mull %2" : "+a"(a), "=d"(h) : "r"(b) : "cc"); asm("incl (%0)" :: "r"(p) : "memory");')).toEqual(
    [],
  );
});

test("clang's type tags tell look-alike structures apart, and a member from its own type not", () => {
  const sites = sitesOf(fixture('look-alike-structs.ll'));
  const numberOf = (start, line) => sites.findIndex((site) => site.path[0] === start && site.line === line) + 1;
  const [sprite, node, again] = [numberOf('sprite+0', 10), numberOf('node+0', 11), numberOf('sprite+0', 12)];
  expect(parseClashes(`ce-kit-access read ${sprite} ${node}\nce-kit-access read ${sprite} ${again}\n`, sites)).toEqual([
    { kind: 'read', location: { file: '/src/prog.c', line: 11 }, earlierLine: 10, types: ['sprite', 'node'] },
  ]);
});

test('accesses are followed back to restrict parameters', () => {
  expect(sitesOf(fixture('restrict.ll')).flatMap(({ restricted, line }) => (restricted ? [line] : []))).toEqual([
    9, 9, 9,
  ]);
  expect(operandsOf('ptr getelementptr (i8, ptr @"a,b", i64 1), align 4), rest')).toHaveLength(2);
});

test('no text breaks a reader, and blanking keeps every offset', () => {
  const pieces = [
    '/*',
    '*/',
    '//',
    '"',
    "'",
    '\\',
    '\n',
    'R"(',
    'f(',
    ')',
    '{',
    '}',
    ',',
    ':',
    'asm',
    'const a =',
    ' ',
    '%1 = load ptr, ptr %0',
    '!1 = !{!1, !1, i64 0}',
    ', !tbaa !1',
    '# 1 "',
  ];
  const texts = fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string()), { maxLength: 40 })
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(texts, (text) => readEveryWay(text).replace(/[^\n]/g, '.') === text.replace(/[^\n]/g, '.')),
    SEEDED,
  );
});

test('long hostile lines are read to the end', () => {
  for (const piece of [
    ' ',
    'a',
    '(',
    'f(',
    '"',
    '/*',
    '1',
    '&a',
    'const a = ',
    'asm ',
    '__attribute__((',
    'a.',
    '%',
    'R"',
    '@malloc(',
  ])
    expect(readEveryWay(piece.repeat(50_000))).toHaveLength(piece.length * 50_000);
});

test('no text closes its fence or span', () => {
  const texts = fc.array(fc.constantFrom('`', '```', '\n', '\r', ' ', 'a', '~~~', '# ')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(texts, (text) => {
      for (const wrapped of [fenced(text), inline(text)]) expect(wrapped.split(/^`+/.exec(wrapped)[0])).toHaveLength(3);
      expect(inline(text)).not.toMatch(/[\r\n]/);
    }),
    SEEDED,
  );
});

test('expected output cannot end a DejaGnu directive or run a command', () => {
  const expected = { stdout: '1.5 } " [exit] $x\n', exitCode: 3 };
  expect(
    dejaGnuTest({ source: '', isCxx: false, flags: ['-O2'], args: [], expected })
      .split('\n')
      .slice(2, 4),
  ).toEqual([
    '// { dg-shouldfail "exits with 3" }',
    String.raw`// { dg-output "^1\\.5 \\u007d \\u0022 \\u005bexit\\u005d \\u0024x\r*\n" }`,
  ]);
});
