import { boundedLines } from '../../src/util/lines.ts';

export interface FailedCheck {
  message: string;
  file?: string;
  line?: number;
}

/** Each gives the file, the line and the rest of the line. The number says how many lines after it explain. */
const FORMS: [RegExp, number][] = [
  // The C library's assert, which leads with the program's name.
  [/^(?:\S+: )?(.+?):(\d+): .*?(Assertion [`'‘].*['’] failed)/, 0],
  // GoogleTest and Catch2.
  [/^(.+?):(\d+): (?:Failure|FAILED:)()$/, 5],
  // doctest, Boost.Test and Unity.
  [/^(.+?):(\d+): (?:FATAL )?ERROR: (.*)/, 1],
  [/^(.+?)\((\d+)\): (?:fatal )?error: (in .*)/, 0],
  [/^(.+?):(\d+):\w+:FAIL:? ?(.*)/, 0],
  // A Rust panic, in its two forms.
  [/^thread '.*'(?: \(\d+\))? panicked at ([^']+?):(\d+):\d+:()$/, 3],
];
const OLD_PANIC = /^thread '.*' panicked at '([\s\S]{0,600}?)', (.+?):(\d+):\d+$/m;

/** The first check that a test's own output says has failed. */
export function failedCheckIn(output: string): FailedCheck | undefined {
  const lines = boundedLines(output.slice(-20_000));
  const tidy = (text: string) => text.replace(/\s+/g, ' ').trim().slice(0, 300);
  for (const [index, text] of lines.entries()) {
    for (const [form, more] of FORMS) {
      const [, file, line, rest] = form.exec(text.slice(0, 600)) ?? [];
      if (!file) continue;
      const after = lines.slice(index + 1, index + 1 + more);
      const end = after.findIndex((next) => /^($|\[ |note: |stack backtrace|\S+:\d+: )/.test(next));
      return {
        message: tidy([rest, ...after.slice(0, end === -1 ? more : end)].join(' ')) || 'a check failed',
        file,
        line: Number(line),
      };
    }
  }
  const [, message, file, line] = OLD_PANIC.exec(lines.join('\n')) ?? [];
  return message ? { message: tidy(message), file, line: Number(line) } : undefined;
}
