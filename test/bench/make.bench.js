import { appendFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { connect, folder } from '../support/ce-kit.js';
import { median, run, timeMs } from './measure.js';

const FILES = 100;
const FUNCTIONS = 10;
const SANITIZED = '-O0 -g -fno-omit-frame-pointer -fsanitize=address,undefined';

function project() {
  const numbers = [...Array(FILES - 1).keys()];
  const functionOf = (file, index) =>
    `int f${file}_${index}(int n) { int *v = calloc(n, sizeof *v), sum = 0; for (int i = 0; i < n; i++) sum += v[i] += i * STEP; free(v); return sum; }\n`;
  const sourceOf = (file) =>
    `#include <stdlib.h>\n#include "step.h"\n${Array.from({ length: FUNCTIONS }, (_, index) => functionOf(file, index)).join('')}`;
  return folder({
    ...Object.fromEntries(numbers.map((file) => [`part${file}.c`, sourceOf(file)])),
    'step.h': '#define STEP 3\n',
    'main.c': `${numbers.map((file) => `int f${file}_0(int);\n`).join('')}int main(void) { return !(${numbers.map((file) => `f${file}_0(9)`).join(' + ')}); }\n`,
    Makefile:
      'CC = gcc\nCFLAGS = -O2\napp: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) $(CFLAGS) -o $@ $^\ncheck: app\n\t./app\n',
  });
}

/** sanitize on a Make project of 100 files, against the same sanitized build and run by hand. */
export default async ({ report, full }) => {
  const { finish } = await connect();
  async function sanitize(projectDir) {
    const { result, summary } = await finish('sanitize', { projectDir, sanitizers: ['address', 'undefined'] });
    if (result?.clean !== true) throw new Error(summary);
  }
  // The sanitizers are proven once for each compiler, not for each project.
  await sanitize(folder({ 't.c': 'int main(void) { return 0; }\n', Makefile: 'CC = gcc\nt:\ncheck: t\n\t./t\n' }));

  const rounds = [];
  for (let round = 0; round < (full ? 5 : 1); round++) {
    const [ours, theirs] = [project(), project()];
    const byHand = await timeMs(() =>
      run('make', [`-j${availableParallelism()}`, `CFLAGS=${SANITIZED}`, 'check'], { cwd: theirs }),
    );
    const first = await timeMs(() => sanitize(ours));
    appendFileSync(join(ours, 'part7.c'), 'int edited(void) { return 1; }\n');
    rounds.push({ byHand, first, second: await timeMs(() => sanitize(ours)) });
  }
  const ratio = (top, bottom) => median(rounds.map((times) => times[top] / times[bottom]));
  const seconds = (name) => `${(median(rounds.map((times) => times[name])) / 1000).toFixed(2)} s`;
  report('sanitize of a 100-file Make project, over the same by hand', ratio('first', 'byHand'), {
    atMost: 1.2,
    detail: `${seconds('first')} and ${seconds('byHand')}`,
  });
  report('sanitize again after a one-file edit, over the first', ratio('second', 'first'), {
    atMost: 0.2,
    detail: seconds('second'),
  });
};
