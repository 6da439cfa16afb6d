import { spawnSync } from 'node:child_process';
import { MISTAKES } from '../plugins/core-services/diagnostics/mistakes.js';
import { PLANTED } from '../plugins/debugger/planted.js';
import { connect, folder } from '../support/ce-kit.js';
import { median } from './measure.js';

const DRIVERS = { gcc: 'g++', 'clang-19': 'clang++-19' };
const SMALL_BYTES = 2000;
const listed = (wrong, total) => ({
  atMost: 0,
  detail: `of ${total}${wrong.length > 0 ? `: ${wrong.join(', ')}` : ''}`,
});

/** Folded diagnostics against the compiler's own output, and explain_failure on each planted kind. */
export default async ({ report, full }) => {
  const cwd = folder(Object.fromEntries(Object.entries(MISTAKES).map(([name, { source }]) => [`${name}.cpp`, source])));
  const { finish } = await connect({ cwd });
  const runs = [];
  for (const [compiler, driver] of Object.entries(DRIVERS)) {
    for (const [name, { options, line, missing }] of Object.entries(MISTAKES)) {
      const reply = await finish('compile', { file: `${name}.cpp`, compiler, options });
      const errors = reply.result.diagnostics.filter(({ severity }) => severity === 'error');
      const isRight = errors.length === 1 && errors[0].origin?.line === line && missing.test(errors[0].message);
      const raw = spawnSync(driver, [options, '-fsyntax-only', `${name}.cpp`], { cwd }).stderr.length;
      runs.push({ name: `${name} (${compiler})`, isRight, raw, bytes: Buffer.byteLength(JSON.stringify(reply)) });
    }
  }
  const count = (title, isWrong) => {
    const wrong = runs.filter(isWrong).map(({ name }) => name);
    report(title, wrong.length, listed(wrong, runs.length));
  };
  const sum = (field) => runs.reduce((total, run) => total + run[field], 0);
  count(
    "compile: mistakes without one diagnostic at the user's line that says what is missing",
    ({ isRight }) => !isRight,
  );
  count(
    'compile: replies over both 2 KB and a fifth of the raw output',
    ({ bytes, raw }) => bytes > Math.max(SMALL_BYTES, raw / 5),
  );
  report("compile: replies against the compiler's own output", sum('bytes') / sum('raw'), {
    atMost: 0.5,
    detail: `median ${median(runs.map(({ bytes }) => bytes))} bytes against ${median(runs.map(({ raw }) => raw))}`,
  });

  const builds = Object.keys(DRIVERS).flatMap((compiler) =>
    ['c', 'c++'].flatMap((language) => ['-O0', '-O2'].map((options) => ({ compiler, language, options }))),
  );
  const cases = (full ? builds : builds.slice(-1)).flatMap((build) =>
    Object.keys(PLANTED).flatMap((kind) =>
      kind === 'uncaught-exception' && build.language === 'c' ? [] : { kind, ...build },
    ),
  );
  const missed = [];
  for (const { kind, ...build } of cases) {
    const { source, lines } = PLANTED[kind];
    const runTimeoutS = kind === 'busy-loop' || kind === 'blocked' ? 1 : 30;
    const { result } = await finish('explain_failure', { source, ...build, runTimeoutS });
    if (result?.kind !== kind || !lines.includes(result.location?.line))
      missed.push(`${kind} (${Object.values(build).join(' ')})`);
  }
  report('explain_failure: planted failures misnamed or misplaced', missed.length, listed(missed, cases.length));
};
