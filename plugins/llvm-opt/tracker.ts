import type { BugTracker, RegressionCase } from 'ce-kit/toolchain';
import { oneLine } from '../../src/util/lines.ts';
import { shellLine } from '../../src/util/shell-words.ts';

/** For lit and FileCheck. The last line printed is the exit status, so one check covers all of the behaviour. */
export function litTest({ source, isCxx, flags, args, expected }: RegressionCase): string {
  const quoted = (words: string[]) => oneLine(shellLine(words)).replaceAll('%', '%%');
  const compile = `// RUN: ${isCxx ? '%clangxx' : '%clang'} %s ${quoted(flags)}`;
  if (!expected) return `${compile} -c -o %t.o\n\n${source}`;
  const printed = `${expected.stdout}exit ${expected.exitCode}`.split(/\r\n|[\r\n]/).filter((line) => line.trim());
  const run = ['%t', quoted(args)].join(' ').trim();
  return [
    `${compile} -o %t`,
    `// RUN: sh -c '"$@"; echo "exit $?"' sh ${run} | FileCheck --match-full-lines %s`,
    ...printed.map((line) => `// CHECK{LITERAL}: ${line}${line.endsWith('\\') ? '\n' : ''}`),
    '',
    source,
  ].join('\n');
}

export const tracker: BugTracker = {
  name: "LLVM's issue tracker",
  versionArgs: ['--version'],
  fields: ({ crash, compiler }, quote) => [
    'For https://github.com/llvm/llvm-project/issues',
    `Labels: ${crash ? 'crash' : 'miscompilation'}`,
    `Version: ${quote(compiler.name)}`,
  ],
  regressionTest: (test) => ({ kind: 'lit', text: litTest(test) }),
};
