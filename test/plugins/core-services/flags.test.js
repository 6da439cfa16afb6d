import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unsafeOptions } from '../../../plugins/core-services/flags/guard.ts';
import { groupOptions, splitLinkFlags } from '../../../src/toolchain/flags.ts';
import { shellLine, shellWords } from '../../../src/util/shell-words.ts';

const objections = (line) => unsafeOptions(shellWords(line, 'test'), '/nonexistent');

test.each([
  '-fplugin=x.so',
  '--plugin=x.so',
  '-fpass-plugin=x.so',
  '-Xclang -load -Xclang x.so',
  '-Xclang=-load',
  '-mllvm -load=x.so',
  '-mllvm -info-output-file=/x',
  '-wrapper sh',
  '--include-directory -I -B./bin/',
  '--include-directory -mllvm -Bbin',
  '--include-directory -I -Xclang -load',
  '-B.',
  '--prefix=.',
  '-specs=./x.specs',
  '--specs x/y.specs',
  '--specs=nano.specs --sysroot=.',
  '--config=x.cfg',
  '-fuse-ld=./ld',
  '--ld-path=x',
  '-Wl,-plugin,x.so',
  '-Xlinker --plugin=x.so',
  '-Wl,-error-handling-script=x',
  '-Wl,@x',
  '-Wl,-Map=/x',
  '-Wp,-MD,/x',
  '-Wp,-fplugin=x.so',
  '-Wa,-o,/x',
  '-o /x',
  '--output=/x',
  '-MF /x',
  '-save-temps',
  '-ftime-trace=/x',
  '-fdump-tree-all=/x',
  '-fopt-info-vec=/x',
  '-C linker=x',
  '-Clink-arg=-B.',
  '--extern a=x.so',
])('%s is refused', (line) => {
  expect(objections(line)).not.toEqual([]);
});

test.each([
  '-O2 -g -Wall -Werror -std=c++20 -march=native -pthread -fPIC -fopenmp',
  '-DNAME=-fplugin=x -I -o -include config.h -isystem /x',
  '--specs=nano.specs -mcpu=cortex-m4',
  '-Wl,-rpath,/x -Wl,--gc-sections,-z,now -Wl,--start-group -lm -fuse-ld=lld',
  '-Wp,-D_FORTIFY_SOURCE=2 -Wa,--noexecstack',
  '-mllvm -opt-bisect-limit=10 -Xclang -disable-O0-optnone',
  '-fopt-info-vec -fdump-tree-vect=stderr -fsanitize=address -fdisable-tree-vect',
  '-C opt-level=3 -C target-cpu=native --edition 2021',
])('%s is allowed', (line) => {
  expect(objections(line)).toEqual([]);
});

test('libraries are moved behind the sources, with their values', () => {
  expect(splitLinkFlags(['-O2', '-l', 'm', '-I', 'lib.a', 'x.o', '-Wl,-s'])).toEqual({
    flags: ['-O2', '-I', 'lib.a'],
    linkFlags: ['-l', 'm', 'x.o', '-Wl,-s'],
  });
});

const awkward = fc.string({ unit: fc.constantFrom(...'ab-=$\'"\\ \n\t#é`(') });

test('any words survive being quoted and split again', () => {
  fc.assert(
    fc.property(fc.array(awkward), (words) => void expect(shellWords(shellLine(words), 'test')).toEqual(words)),
  );
});

test('any text splits or is refused with a fix, and grouping loses no word', () => {
  fc.assert(
    fc.property(awkward, (text) => {
      let words;
      try {
        words = shellWords(text, 'test');
      } catch (error) {
        return error.code === 'INVALID_INPUT';
      }
      expect(groupOptions(words).flat()).toEqual(words);
    }),
  );
});

test('words are split as sh splits them', () => {
  const pieces = ['a', ' ', "'b \\ \"'", '"c \\$ \\x \\\\ \\" \'"', '\\ ', '\\"', "''", '\\\n', '-D='];
  const lines = fc.sample(fc.array(fc.constantFrom(...pieces), { maxLength: 8 }), 200).map((parts) => parts.join(''));
  const printed = execFileSync('sh', {
    input: lines.map((line) => `printf '%s|' x ${line} \necho`).join('\n'),
    encoding: 'utf8',
  });
  expect(lines.map((line) => `${['x', ...shellWords(line, 'test')].join('|')}|\n`).join('')).toBe(printed);
});
