import type { BugFacts, BugTracker, RegressionCase } from 'ce-kit/toolchain';
import { oneLine } from '../../src/util/lines.ts';

/** Text as a regular expression inside a Tcl string, which itself stands in a braced list. */
function tclPattern(text: string): string {
  return text.replace(/[^\w ,:=%<>/'!-]/g, (character) => {
    if (character === '\n') return '\\r*\\n';
    if ('.()*+?|^'.includes(character)) return `\\\\${character}`;
    return `\\\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

/** For gcc/testsuite. */
export function dejaGnuTest({ source, flags, expected }: RegressionCase): string {
  const directives = [
    `dg-do ${expected ? 'run' : 'compile'}`,
    // A reduced program draws warnings, and DejaGnu counts each as a failure.
    `dg-options "${oneLine([...flags, '-w'].join(' ')).replace(/["$[\]{}\\]/g, '\\$&')}"`,
    ...(expected?.exitCode ? [`dg-shouldfail "exits with ${expected.exitCode}"`] : []),
    ...(expected?.stdout ? [`dg-output "^${tclPattern(expected.stdout)}"`] : []),
  ];
  return `${directives.map((directive) => `// { ${directive} }\n`).join('')}\n${source}`;
}

function componentOf({ culprit, crash, test, level }: BugFacts): string {
  if (!culprit?.pass) return crash && level === '-O0' ? (test.isCxx ? 'c++' : 'c') : 'middle-end';
  const names = [culprit.pass, ...(culprit.flags ?? [])].join(' ');
  return /\brtl\b/.test(names) ? 'rtl-optimization' : /\bipa\b/.test(names) ? 'ipa' : 'tree-optimization';
}

export const tracker: BugTracker = {
  name: "GCC's Bugzilla",
  versionArgs: ['-v'],
  fields(facts, quote) {
    const { compiler, crash, isAcceptedElsewhere, test } = facts;
    const ice = isAcceptedElsewhere ? 'ice-on-valid-code' : 'ice-on-valid-code or ice-on-invalid-code';
    return [
      'Product: gcc, at https://gcc.gnu.org/bugzilla/',
      `Component: ${componentOf(facts)} (a guess)`,
      `Version: ${quote(compiler.version)}`,
      `Target: ${quote(compiler.target)}`,
      `Keywords: ${crash ? ice : 'wrong-code'}`,
      ...(test.source.includes('#include') ? ['Attach the preprocessed source, which `-save-temps` writes.'] : []),
    ];
  },
  regressionTest: (test) => ({ kind: 'DejaGnu', text: dejaGnuTest(test) }),
};
