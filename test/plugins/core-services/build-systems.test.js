import { describe } from 'vitest';
import { buildSystemTests } from '../../../dist/testing.js';
import { preamble } from '../../support/cmake.js';
import { needs } from '../../support/programs.js';

const TABLES = [
  {
    programs: ['cmake', 'ninja'],
    name: 'cmake',
    files: {
      'CMakeLists.txt': `${preamble()}file(TOUCH {{mark}})\nadd_executable(t check.c lib.c)\nadd_test(NAME check COMMAND t)\n`,
    },
  },
  {
    programs: ['meson', 'ninja'],
    name: 'meson',
    files: {
      'meson.build': `project('p', 'c')\nrun_command('touch', '{{mark}}', check: true)
test('check', executable('t', 'check.c', link_with: static_library('lib', 'lib.c')))\n`,
    },
  },
  {
    programs: ['make'],
    name: 'make',
    // The tests' own make is in the sandbox, with a clean environment, and could not write the mark.
    files: {
      Makefile:
        'RAN := $(if $(CE_KIT_HOME),$(shell touch {{mark}}))\nt: check.o lib.o\n\t$(CC) -o $@ $^\ncheck: t\n\t./t\n',
    },
  },
];

for (const { programs, ...table } of TABLES)
  describe.sequential(`the contract of the project slot, with ${table.name}`, () => {
    for (const { name, run } of buildSystemTests({ ...table, test: 'check', target: 't' }))
      needs('gcc', 'git', ...programs)(name, run);
  });
