import { expect } from 'vitest';
import { mapInParallel } from '../../../src/util/parallel.ts';
import { connect } from '../../support/ce-kit.js';
import { corpus, score } from '../../support/corpus.js';
import { needs } from '../../support/programs.js';

const VERDICTS = {
  miscompile: 'miscompile',
  crash: 'compiler_crash',
  undefined: 'undefined_behavior',
  unspecified: 'unspecified_behavior',
  floating_point: 'flag_semantics',
  flag_semantics: 'flag_semantics',
  nondeterministic: 'nondeterministic',
  no_difference: 'not_reproduced',
};
const HAS_A_LINE = /san$|^valgrind$|-warning:/;

needs(
  'gcc-12',
  'g++-12',
  'clang-14',
  'clang-19',
  'clang-22',
  'valgrind',
)(
  'no verdict on the corpus is wrong, and nine in ten are right',
  async () => {
    const { finish } = await connect();
    const answers = await mapInParallel(corpus, 3, async (known) => {
      const { result, summary } = await finish('triage_miscompile', { ...known.input, depth: 'verdict' });
      return { known, result, summary, score: result ? score(known, result) : 'wrong' };
    });
    const told = (chosen) => chosen.map(({ known, summary }) => `${known.name}: ${summary}`);
    expect(told(answers.filter((answer) => answer.score === 'wrong'))).toEqual([]);

    const right = answers.filter((answer) => answer.score === 'right');
    const undecided = told(answers.filter((answer) => answer.score === 'undecided'));
    expect(right.length / corpus.length, undecided.join('\n')).toBeGreaterThanOrEqual(0.9);
    expect(told(right.filter(({ known, result }) => result.verdict !== VERDICTS[known.kind]))).toEqual([]);

    const located = right.filter(({ known }) => known.seenBy?.some((detector) => HAS_A_LINE.test(detector)));
    expect(told(located.filter(({ known, result }) => !known.lines.includes(result.location?.line)))).toEqual([]);
  },
  1_200_000,
);
