import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Detector, Runnable } from 'ce-kit/toolchain';
import { isFile, statOf } from '../../../src/util/signature.ts';

const SCRIPT = /\.(sh|bash|cmake)$/;
const LONGEST_SCRIPT = 256 * 1024;
/** The leak check shows that ASan's options arrived. Nothing in a silent run shows it for these. */
const VARIABLES: Partial<Record<Detector, string>> = {
  undefined: 'UBSAN_OPTIONS',
  thread: 'TSAN_OPTIONS',
  memory: 'MSAN_OPTIONS',
};

function scriptsOf({ path = '', run: { args = [], cwd = '.' } }: Runnable): { name: string; text: string }[] {
  const named = args.filter((word) => SCRIPT.test(word)).map((word) => resolve(cwd, word));
  const files = [path, ...named]
    .filter((file) => isFile(file) && (statOf(file)?.size ?? 0) <= LONGEST_SCRIPT)
    .map((file) => ({ file, bytes: readFileSync(file) }));
  return [
    { name: 'its command', text: args.join('\n') },
    ...files
      .filter(({ file, bytes }) => SCRIPT.test(file) || bytes.toString('latin1', 0, 2) === '#!')
      .map(({ file, bytes }) => ({ name: basename(file), text: bytes.toString() })),
  ];
}

/** Says where a test's command, or a script that it names, sets a sanitizer's variable without what was in it. */
export function replacedOptions(runnable: Runnable, detectors: Detector[]): string | undefined {
  const scripts = scriptsOf(runnable);
  for (const variable of detectors.flatMap((detector) => VARIABLES[detector] ?? [])) {
    const replaces = new RegExp(String.raw`^[^#\n]*(?<![\w{])${variable}=(?!.*\$(ENV)?\{?${variable})`, 'm');
    const script = scripts.find(({ text }) => replaces.test(text));
    if (script) return `${script.name} replaces ${variable}`;
  }
  return undefined;
}
