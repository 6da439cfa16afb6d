import { boundedLines } from '../../src/util/lines.ts';

export interface FailedCheck {
  message: string;
  file?: string;
  line?: number;
  /** The test's framework caught an exception, and does not know where it was thrown. */
  isException?: boolean;
}

/** Each gives the file, the line and the rest of the line. The number says how many lines after it explain. */
type Form = [RegExp, number];
const GOOGLE_CHECK: Form = [/^(.+?):(\d+): Failure()$/, 5];
/** A program's own log may look like this, so it counts only in doctest's output. */
const DOCTEST_CHECK: Form = [/^(.+?):(\d+): (?:FATAL )?ERROR: (.*)/, 1];
const FORMS: Form[] = [
  // The C library's assert, which leads with the program's name.
  [/^(?:\S+: )?(.+?):(\d+): .*?(Assertion [`'‘].*['’] failed)/, 0],
  GOOGLE_CHECK,
  // Catch2, Boost.Test and Unity.
  [/^(.+?):(\d+): FAILED:()$/, 5],
  [/^(.+?)\((\d+)\): (?:fatal )?error: (in .*)/, 0],
  [/^(.+?):(\d+):\w+:FAIL:? ?(.*)/, 0],
  // A Rust panic, in its two forms.
  [/^thread '.*'(?: \(\d+\))? panicked at ([^']+?):(\d+):\d+:()$/, 3],
];
const OLD_PANIC = /^thread '.*' panicked at '([\s\S]{0,600}?)', (.+?):(\d+):\d+$/m;
const GOOGLE_END = /^\[={10}\] \d+ tests? from .* ran\./;
const GOOGLE_EXCEPTION = /^(Unknown )?C\+\+ exception .*thrown in /;
/** Automake's harness ends each test's log with this. */
const HARNESS_END = /^(?:FAIL|ERROR) .* \(exit status: (\d+)\)$/;
/** A shell's status for a program that a signal ended is 128 more than the signal. */
const SIGNAL_STATUS = /^13[2-69]$/;
/** As a shell or make says it: alone on a line, after the process's number, or after the goal. */
const SHELL_WORDS =
  /(?:^(?=[A-Za-z ]+(?:\(core dumped\))?$)|line \d+: +\d+ |\*\*\* \[.*\] )(Segmentation fault|Aborted(?! \w)|Floating point exception|Bus error|Illegal instruction)/;
const OTHER_WORDS = /\b(SIG(?:SEGV|ABRT|FPE|BUS|ILL|TRAP)|dumped core)\b|\] (Error 13[2-9])$/;

const linesOf = (output: string): string[] => boundedLines(output.slice(-20_000).trimEnd());

export function harnessStatusIn(output: string): number | undefined {
  return Number(HARNESS_END.exec(linesOf(output).at(-1) ?? '')?.[1]) || undefined;
}

/** A runner that stands between, such as make or a shell, tells of a signal only in words. */
export function crashIn(output: string): string | undefined {
  const lines = linesOf(output);
  // GoogleTest lived to print its totals, so what comes before them tells of no crash of its own.
  for (const line of lines.slice(lines.findLastIndex((text) => GOOGLE_END.test(text)) + 1)) {
    const [, words, status] = SHELL_WORDS.exec(line.slice(0, 600)) ?? OTHER_WORDS.exec(line) ?? [];
    if (words ?? status) return words ?? status;
  }
  const status = harnessStatusIn(output);
  return SIGNAL_STATUS.test(`${status}`) ? `exit status ${status}` : undefined;
}

/** Where GoogleTest ran to its end and failed, only its own checks did that. Death tests print those of others. */
function formsFor(lines: string[]): Form[] {
  const end = lines.findLastIndex((line) => GOOGLE_END.test(line));
  if (end !== -1 && lines.slice(end).some((line) => line.startsWith('[  FAILED  ]'))) return [GOOGLE_CHECK];
  return lines.some((line) => /^(\[doctest\]|TEST CASE:)/.test(line)) ? [...FORMS, DOCTEST_CHECK] : FORMS;
}

/** The first check that a test's own output says has failed. */
export function failedCheckIn(output: string): FailedCheck | undefined {
  const lines = linesOf(output);
  const forms = formsFor(lines);
  const tidy = (text: string) => text.replace(/\s+/g, ' ').trim().slice(0, 300);
  for (const [index, text] of lines.entries()) {
    if (lines[index - 1] === 'unknown file: Failure' && GOOGLE_EXCEPTION.test(text))
      return { message: tidy(text), isException: true };
    for (const [form, more] of forms) {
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
