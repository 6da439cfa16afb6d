import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../src/util/shell-words.ts';
import { entriesOf, writeAtomically } from '../../src/util/store.ts';

/** A program as cargo would start it. */
export interface Call {
  cwd: string;
  args: string[];
  /** Only what cargo itself has set. */
  env: Record<string, string>;
}

/** Set by the shell or by ce-kit, or good only while cargo runs. */
const PASSING = /^(_|PWD|OLDPWD|SHLVL|TMPDIR|LC_\w+|LANG\w*|CARGO_MAKEFLAGS|RUST_RECURSION_COUNT)$/;

/** Lines of sh that write the script's own call into `folder`. A repeated call takes the place of the earlier one. */
export const recording = (folder: string, { withEnv }: { withEnv: boolean }): string =>
  `{ printf '%s\\0' "$PWD" "$#" "$@";${withEnv ? ' env -0;' : ''} } > ${shellWord(folder)}/"$(printf %s "$*" | cksum)"`;

export function writeScript(path: string, lines: string[]): string {
  writeAtomically(path, ['#!/bin/sh', ...lines, ''].join('\n'), 0o755);
  return path;
}

/** `given` is the environment that cargo itself was started with. */
export function parseCall(text: string, given: Record<string, string | undefined>): Call {
  const [cwd = '', count = '0', ...rest] = text.split('\0').slice(0, -1);
  const variables = rest.slice(Number(count)).map((entry) => {
    const at = entry.indexOf('=');
    return [entry.slice(0, at), entry.slice(at + 1)] as const;
  });
  // Under `cargo test` or `cargo run` the host has these too, with values that may be equal by chance.
  const isCargos = (name: string, value: string) => given[name] !== value || /^CARGO(_PKG_|_MANIFEST_|$)/.test(name);
  return {
    cwd,
    args: rest.slice(0, Number(count)),
    env: Object.fromEntries(variables.filter(([name, value]) => isCargos(name, value) && !PASSING.test(name))),
  };
}

export const callsIn = (folder: string, added: Record<string, string | undefined> = {}): Call[] =>
  entriesOf(folder).map((name) => parseCall(readFileSync(join(folder, name), 'utf8'), { ...process.env, ...added }));

/** Options of rustc and rustdoc whose value is the next word. */
const TAKES_VALUE =
  /^(-[ACDFLWZlo]|--(allow|warn|force-warn|deny|forbid|cap-lints|cfg|check-cfg|codegen|color|crate-name|crate-type|edition|emit|error-format|extern|json|out-dir|remap-path-prefix|sysroot|target|test-args|test-run-directory|(test-)?runtool(-arg)?))$/;

/** Each option as one word, `--cfg=a` or `-Copt-level=3`, so that a value is never taken for anything else. */
export function joinedOptions(words: string[]): string[] {
  const options: string[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as string;
    const hasValue = TAKES_VALUE.test(word) && at + 1 < words.length;
    options.push(hasValue ? `${word}${word.startsWith('--') ? '=' : ''}${words[++at]}` : word);
  }
  return options;
}
