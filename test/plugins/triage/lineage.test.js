import { delimiter, join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { connect, folder, pathWithOnly, ROOT } from '../../support/ce-kit.js';
import { corpus } from '../../support/corpus.js';
import { besideBuiltIns } from '../../support/plugins.js';
import { locate, needs } from '../../support/programs.js';

const args = () => besideBuiltIns(join(ROOT, 'docs/examples/wrapped-gcc.mjs'));
const wrappers = () =>
  folder(
    Object.fromEntries(['gcc', 'g++'].map((name) => [`my-${name}`, `#!/bin/sh\nexec ${locate(`${name}-12`)} "$@"\n`])),
  );
const onGcc12 = corpus.filter(({ compiler }) => /^(gcc|g\+\+)-12$/.test(compiler));
const verdictOf = ({ result }) => [result.verdict, result.compilerBug, result.location?.line];

let server;
beforeAll(async () => {
  server = await connect({ args: args(), env: { PATH: `${wrappers()}${delimiter}${process.env.PATH}` } });
});

// The first case of each kind. CE_KIT_TEST_WHOLE_CORPUS takes them all.
const cases = onGcc12.filter(
  (known) => process.env.CE_KIT_TEST_WHOLE_CORPUS || onGcc12.find(({ kind }) => kind === known.kind) === known,
);
for (const { name, input } of cases)
  needs(
    'gcc-12',
    'g++-12',
    'clang-22',
  )(`a family that extends gcc gets gcc-12's verdict on ${name}`, async () => {
    const triage = (compiler) => server.finish('triage_miscompile', { ...input, compiler, depth: 'verdict' });
    const [own, wrapped] = await Promise.all([triage('gcc-12'), triage('my-gcc')]);
    expect(verdictOf(wrapped)).toEqual(verdictOf(own));
  });

needs('gcc-12', 'g++-12')('it is no second opinion on gcc, nor gcc on it', async () => {
  const PATH = [wrappers(), pathWithOnly(...['gcc-12', 'g++-12', 'as', 'ld'].map(locate))].join(delimiter);
  const alone = await connect({ args: args(), env: { PATH } });
  const { input } = onGcc12.find(({ kind }) => kind === 'miscompile');
  for (const compiler of ['my-gcc', 'gcc-12']) {
    const { result } = await alone.finish('triage_miscompile', { ...input, compiler, depth: 'verdict' });
    expect(result.steps).toContainEqual({
      name: 'differential',
      status: 'skipped',
      summary: 'No compiler of another family is installed.',
    });
  }
});
