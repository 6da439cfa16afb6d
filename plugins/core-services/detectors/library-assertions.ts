import { type Finding, type Frame, isLibraryFile } from 'ce-kit/toolchain';
import { boundedLines, splitPosition } from '../../../src/util/lines.ts';

/** They check what no sanitizer can, such as an index past size() but inside capacity(). Each library ignores the other's. */
export const LIBRARY_ASSERTIONS = [
  '-D_GLIBCXX_ASSERTIONS',
  '-U_LIBCPP_HARDENING_MODE',
  // The lighter modes trap without a word.
  '-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_DEBUG',
];

/** As libstdc++ and libc++ print it. The C library's assert() opens its quote with a backtick. */
const COMPLAINT =
  /(\/[^:]*:\d+): (?:.*: )?(?:Assertion ('.*') failed\.$|(?:libc\+\+ Hardening )?assertion (.* failed: .*))/;
const HANDLER = /__glibcxx_assert_fail|__replacement_assert|__libcpp_verbose_abort/;

function complaintIn(output: string): (Frame & { condition: string }) | undefined {
  for (const line of boundedLines(output).filter((text) => text.includes('ssertion '))) {
    const [, place, gnu, llvm] = COMPLAINT.exec(line) ?? [];
    if (place && isLibraryFile(place)) return { ...splitPosition(place), condition: llvm ?? `${gnu} failed` };
  }
  return undefined;
}

export const hasLibraryComplaint = (output: string): boolean => complaintIn(output) !== undefined;

/** Tells an abort in the standard library's checks, which is undefined behaviour, from one that the program chose. */
export function withLibraryAssertions(findings: Finding[], output: string, aborted: boolean): Finding[] {
  const complaint = complaintIn(output);
  const { condition, ...place } = complaint ?? { condition: 'a check failed' };
  const named = {
    sanitizer: 'library',
    kind: 'library-assertion',
    message: `The C++ library was misused: ${condition}`,
  };
  const isItsAbort = ({ kind, stacks }: Finding) =>
    kind === 'abort' && (complaint || stacks[0]?.frames.some((frame) => HANDLER.test(frame.function ?? '')));
  if (findings.some(isItsAbort)) return findings.map((found) => (isItsAbort(found) ? { ...found, ...named } : found));
  // A runtime that handles no signals gives no stack.
  return complaint && aborted ? [...findings, { ...named, ...place, stacks: [], proves: true }] : findings;
}
