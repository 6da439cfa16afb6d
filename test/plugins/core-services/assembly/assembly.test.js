import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mangledIn } from '../../../../plugins/core-services/assembly/demangle.ts';
import { filterFunctions, filterListing } from '../../../../plugins/core-services/assembly/filter.ts';
import { formatLines } from '../../../../plugins/core-services/assembly/format.ts';
import { parseListing } from '../../../../plugins/core-services/assembly/listing.ts';
import { chooseFunctions, sourceNameOf } from '../../../../src/toolchain/functions.ts';
import { splitInstruction } from '../../../../src/toolchain/instruction.ts';

const FIXTURES = new URL('fixtures/', import.meta.url);
const SEEDED = { seed: 4, numRuns: 300 };

test.for(readdirSync(FIXTURES).filter((name) => name.endsWith('.s')))('%s is read into functions', (name) => {
  const listing = parseListing(readFileSync(new URL(name, FIXTURES), 'utf8'));
  expect(listing.functions.map(({ symbol }) => symbol).filter((symbol) => !symbol.includes('.cold'))).toEqual([
    '_ZN2ns4pickEi',
    'plain',
  ]);
  const [plain] = chooseFunctions(listing.functions, 'sample.cpp:18');
  expect(plain.lines.map(({ source }) => source?.line)).toContain(18);

  const pick = formatLines(filterFunctions(listing, chooseFunctions(listing.functions, 'sample.cpp:9')));
  expect(pick).toContain('"a;b # c"');
  expect(pick).not.toMatch(/plain|\.loc|\.cfi/);
  // An anchor could reach any variable of its section.
  expect(/\b41\b/.test(pick)).toBe(pick.includes('.LANCHOR'));
  const whole = formatLines(filterListing(listing));
  expect(whole).toMatch(/\b41\b/);
  // Every block that a jump or a table names is still defined.
  for (const label of new Set(whole.match(/(\.L\d+|[.$]?L?BB\d+_\d+)\b(?!:)/g))) expect(whole).toContain(`${label}:`);
});

const label = fc.integer({ min: 0, max: 7 }).map((n) => `.L${n}`);
const statement = fc.oneof(
  label.map((name) => ({ text: `\tjne ${name} # why`, uses: name, isCode: true })),
  label.map((name) => ({ text: `\tmovl $${name}+4, %eax`, uses: name, isCode: true })),
  fc
    .constantFrom('\tret', 'nop', '\tadd x0, x0, #1', '\t.inst 0xde01', '\tlock; incl (%rdi)')
    .map((text) => ({ text, isCode: true })),
  fc
    .constantFrom('# ret', '\t.p2align 4', '\t.loc 1 2 3', '', '#APP', '\t.cfi_remember_state')
    .map((text) => ({ text })),
  fc.constant({ text: '\t.section .debug_info\n\t.long .L1\n\t.text' }),
  label.map((name) => ({ text: `${name}:`, defines: name })),
);

test('filtering never drops an instruction or a label in use', () => {
  const filters = fc.record({ directives: fc.boolean(), labels: fc.boolean(), commentOnly: fc.boolean() });
  fc.assert(
    fc.property(fc.array(statement, { maxLength: 40 }), filters, (body, chosen) => {
      const listing = parseListing(
        ['.type f, @function', 'f:', ...body.map(({ text }) => text), '.size f, .-f'].join('\n'),
      );
      const code = body.filter(({ isCode }) => isCode).map(({ text }) => text);
      const needed = body.filter(({ defines }) => defines && body.some(({ uses }) => uses === defines));
      for (const lines of [filterListing(listing, chosen), filterFunctions(listing, listing.functions, chosen)]) {
        const kept = lines.map(({ text }) => text);
        expect(kept.filter((text) => code.includes(text))).toEqual(code);
        expect(kept).toEqual(expect.arrayContaining(needed.map(({ text }) => text)));
      }
    }),
    SEEDED,
  );
});

test('data is followed through tables, aliases and anchors', () => {
  const text = `.type f, @function\nf:\n adrp x0, .LANCHOR0\n adr x1, .LC1\n.size f, .-f
.data\n.set .LANCHOR0,. + 0\na:\n.word 1\nb:\n.xword .LC2\n.section .rodata\n.LC0:\n.word 2\n.set .LC1,.LC0\n.LC2:\n.word 3\n.LC3:\n.word 4`;
  expect(formatLines(filterListing(parseListing(text))).match(/(?<=\.word )\d/g)).toEqual(['1', '2', '3']);
});

test('any text is read without a crash, long hostile lines included', () => {
  const read = (text) => {
    const listing = parseListing(text);
    formatLines(filterListing(listing), true);
    formatLines(filterListing(listing));
    chooseFunctions([...listing.functions, { symbol: text }], text);
    mangledIn(text);
    splitInstruction(text);
  };
  const piece = fc.constantFrom(
    '\n',
    '.section ',
    '.set ',
    '.file 1 ',
    '.loc 1 1',
    '"',
    '\\',
    ':',
    'a',
    ' ',
    '=',
    '.popsection',
    '_Z',
    '<',
    '#',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => read(pieces.join(''))),
    SEEDED,
  );
  for (const unit of ['a', ' ', '\n', '\t', '"', '\\', 'a:', '<', '_Z', 'rep ', '1:', 'operator '])
    for (const start of ['', '.set ', '.section .debug_info\n']) read(`${start}${unit.repeat(50_000)}x`);
});

test.for([
  ['int ns::f<long>(long) [clone .cold]', 'ns::f'],
  ['(anonymous namespace)::A::operator()(int) const', 'A::operator()'],
  ['bool operator< <int>(A<int>)', 'operator<'],
  ['operator new[](unsigned long)', 'operator new[]'],
  ['std::vector<int, std::allocator<int> > g[abi:cxx11](int)', 'g'],
  ['<a::B as core::fmt::Debug>::fmt', 'a::B::fmt'],
  ['f.part.0', 'f'],
])('%s is %s in the source', ([name, expected]) => expect(sourceNameOf(name)).toBe(expected));

test('a name chooses its clones, and the whole name before the end of one', () => {
  const all = [
    { symbol: '_Z1fi', name: 'f(int)' },
    { symbol: '_Z1fi.cold', name: 'f(int) [clone .cold]' },
    { symbol: '_Z1fc', name: 'f(char)' },
    { symbol: '_ZN1n1fEv', name: 'n::f()' },
    { symbol: '_ZN1n2ffEv', name: 'n::ff()' },
  ];
  const choose = (wanted) => chooseFunctions(all, wanted).map(({ symbol }) => symbol);
  expect(choose('f')).toEqual(['_Z1fi', '_Z1fi.cold', '_Z1fc']);
  expect(choose('f( int )')).toEqual(['_Z1fi', '_Z1fi.cold']);
  expect(choose('_Z1fi.cold')).toEqual(['_Z1fi.cold']);
  expect([choose('n::f'), choose('ff'), choose('g')]).toEqual([['_ZN1n1fEv'], ['_ZN1n2ffEv'], []]);
});

test("a library's version namespace need not be written", () => {
  const all = ['fmt::v12::size()', 'fmt::detail::size()'].map((name, index) => ({ symbol: `s${index}`, name }));
  expect(chooseFunctions(all, 'fmt::size')).toEqual([all[0]]);
});
