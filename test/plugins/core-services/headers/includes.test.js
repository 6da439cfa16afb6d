import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDirectives } from '../../../../plugins/core-services/headers/directives.ts';
import { TextIncludeGraph } from '../../../../plugins/core-services/headers/graph.ts';
import { parseMakeRule } from '../../../../plugins/core-services/headers/make-rule.ts';
import { parseNameStatus } from '../../../../plugins/core-services/revisions/changes.ts';
import { folder } from '../../../support/ce-kit.js';

test('a dependency file gives its names unescaped', () => {
  const text = readFileSync(new URL('fixtures/gcc.d', import.meta.url), 'utf8');
  expect(parseMakeRule(text)).toEqual(['m.c', 'a b.h', 'c$#.h', 'generated/config.h']);
  expect(parseMakeRule('C:\\a.o: C:\\a.c \\\r\n  C:\\b.h\r\n')).toEqual(['C:\\a.c', 'C:\\b.h']);
});

test('directives are read from every branch, and a computed one is noticed', () => {
  const text =
    '\xef\xbb\xbf#include "a.h"\n#if 0\n  #  include_next <b/c.h>\n#endif\n// #include "no.h"\n#inc\\\nlude"d.h"\n';
  expect(parseDirectives(text)).toEqual({ names: ['a.h', 'b/c.h', 'd.h'], computed: false });
  expect(parseDirectives('#include CONFIG\n').computed).toBe(true);
});

test('the graph follows the search path and forced includes, through a cycle', () => {
  const root = folder({
    'a.c': '#include <one.h>\n#include "gone.h"\n',
    'inc/one.h': '#include "two.h"\n',
    'inc/two.h': '#include "one.h"\n',
    'forced.h': '',
    'unused.h': '',
  });
  const flags = ['-isystem', 'inc', '-include', 'forced.h'];
  const { files, names } = new TextIncludeGraph().reachOf({ file: join(root, 'a.c'), directory: root, flags });
  expect([...files].map((file) => file.split('/').at(-1)).sort()).toEqual(['a.c', 'forced.h', 'one.h', 'two.h']);
  expect(names).toContain('gone.h');
});

test("git's list of changes keeps both names of a rename", () => {
  expect(parseNameStatus('M\0a b.c\0R087\0old.c\0new.c\0D\0R\0')).toEqual([
    { path: 'a b.c', status: 'modified' },
    { path: 'new.c', oldPath: 'old.c', status: 'renamed' },
    { path: 'R', status: 'deleted' },
  ]);
});

const PIECES = ['#', '#include', '#include <', ' ', '"', '\\', '\n', ':', '$', '\0', 'R'];
const parseAll = (text) => [parseMakeRule, parseDirectives, parseNameStatus].map((parse) => parse(text));

test('no text breaks a parser', () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string())), (parts) => void parseAll(parts.join(''))),
  );
  for (const piece of PIECES) expect(parseAll(`a: ${piece.repeat(50_000)}`)).toHaveLength(3);
});
