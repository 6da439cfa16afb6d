import { resolve } from 'node:path';
import { type Finding, type Frame, ownFrameOf, type Reports, type Stack, trimStack } from 'ce-kit/toolchain';
import { boundedLines, splitPosition } from '../../src/util/lines.ts';

const HEADING = 'error: Undefined Behavior: ';
const FAILURE =
  /error: ((?:unsupported operation|resource exhaustion|abnormal termination|the evaluated program (?:dead|leak)|could not compile).*)/;
const KINDS: [RegExp, string][] = [
  [/^Data race/, 'data-race'],
  [/borrow stack|is forbidden|strongly protected/, 'aliasing-violation'],
  [/has been freed|after this allocation got freed|use-after-free/, 'heap-use-after-free'],
  [/uninitialized/, 'use-of-uninitialized-value'],
  [/null (pointer|reference)/, 'null-pointer-use'],
  [/out-of-bounds|end of the allocation/, 'out-of-bounds-access'],
  [/alignment|unaligned/, 'misaligned-pointer-use'],
  [/invalid value/, 'invalid-value'],
  [/unreachable code/, 'unreachable-call'],
];

function stacksOf(body: string[], directory: string): Stack[] {
  const at = (text: string): Frame => {
    const place = splitPosition(text.replace(/: \d+:\d+$/, ''));
    return { ...place, file: resolve(directory, place.file ?? '') };
  };
  const main: Stack = { title: 'reached through', frames: [] };
  const stacks = [main];
  let awaiting: Frame | undefined = {};
  main.frames.push(awaiting);
  // The backtrace has had three layouts: notes with places, notes followed by an arrow, and a numbered list.
  for (const line of body.map((text) => text.trim())) {
    const [, name, inline] =
      /^(?:= )?note: inside `?([^`]+?)`?(?: at (.+))?$/.exec(line) ?? /^\d+: (.+)$/.exec(line) ?? [];
    const [, place] = /^(?:-->|at) (.+)/.exec(line) ?? [];
    if (name) {
      awaiting = { function: name, ...(inline && at(inline)) };
      main.frames.push(awaiting);
    } else if (line.startsWith('help: ')) {
      awaiting = {};
      stacks.push({ title: line.slice('help: '.length).replace(/:$/, ''), frames: [awaiting] });
    } else if (place && awaiting && !awaiting.file) Object.assign(awaiting, at(place));
  }
  // The backtrace starts where the error does, and adds the function's name.
  if (main.frames[1]?.line === main.frames[0]?.line) main.frames.shift();
  return stacks.filter(({ frames }) => frames.some(({ file }) => file)).map(trimStack);
}

/** Miri's errors. Relative paths start from `directory`. */
export function parseMiri(text: string, directory: string): Reports {
  const blocks: { message: string; body: string[] }[] = [];
  const failures: string[] = [];
  let body: string[] | undefined;
  for (const line of boundedLines(text)) {
    const start = line.indexOf(HEADING);
    if (start !== -1) {
      body = [];
      blocks.push({ message: line.slice(start + HEADING.length), body });
    } else if (/^(error|warning)\b/.test(line) || FAILURE.test(line)) {
      body = undefined;
      failures.push(...(FAILURE.exec(line)?.slice(1) ?? []));
    } else body?.push(line);
  }
  const findings = blocks.map(({ message, body }): Finding => {
    const stacks = stacksOf(body, directory);
    const kind = KINDS.find(([pattern]) => pattern.test(message))?.[1] ?? 'undefined-behavior';
    const isSettled = !body.some((line) => line.includes('still experimental'));
    const doubt = isSettled ? undefined : "It breaks Miri's model of borrows, which is still experimental.";
    return { sanitizer: 'miri', kind, message, ...ownFrameOf(stacks), stacks, proves: isSettled, doubt };
  });
  return { findings, failures };
}
