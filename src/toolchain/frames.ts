import type { Finding, Frame, Stack } from './sanitizer.ts';

const NOT_THE_PROGRAM =
  /^\/(usr\/(local\/)?(include|lib\w*)|lib\w*|rustc|Library|Applications)\/|\/(libsanitizer|compiler-rt|include\/c\+\+|lib\/clang|rustlib|rust\/deps|\.cargo\/registry)\//;

export const isLibraryFile = (file: string): boolean => NOT_THE_PROGRAM.test(file);

/** The C library's debug information has relative paths, and the program is compiled by absolute ones. */
export const isOwnFrame = ({ file, line }: Frame): boolean =>
  Boolean(file && line && /^(\/|[A-Za-z]:[\\/])/.test(file) && !isLibraryFile(file));

/** The innermost frame of the program's own. The top one is often in an interceptor or the C library. */
export const ownFrameOf = (stacks: Stack[]): Frame => stacks.flatMap(({ frames }) => frames).find(isOwnFrame) ?? {};

const START_UP = /^(__libc_start|_start$|start_thread$|_*clone3?$|\(below main\)|asan_thread_start)/;
const DEEPEST = 12;

const isLeak = ({ title }: Stack): boolean => /^(Direct|Indirect) leak of /.test(title);

/** Without the frames below main or a thread's function, and short enough to read. */
export function trimStack(stack: Stack): Stack {
  const frames = stack.frames.filter((frame) => !START_UP.test(frame.function ?? ''));
  const own = frames.findIndex(isOwnFrame);
  // Deep inside a library, keep its top and then the way in.
  const kept = own > DEEPEST / 2 ? [...frames.slice(0, 2), ...frames.slice(own - 1)] : frames;
  return { ...stack, frames: isLeak(stack) ? kept : kept.slice(0, DEEPEST) };
}

/** Unlike `isOwnFrame`, it holds for a snippet too, whose path has been cut to its name. */
const isInProgram = ({ file, line }: Frame): boolean => Boolean(file && line && !isLibraryFile(file));

/** Many leaks pass through one allocating wrapper, so each is known by its whole way there. Recursion counts once. */
const wayTo = ([stack]: Stack[]): string[] =>
  stack && isLeak(stack)
    ? [...new Set(stack.frames.filter(isInProgram).map(({ file, line }) => `${file}:${line}`))].sort()
    : [];

/** One fault reported many times, as in a loop or by two compilers, is one finding. */
export function distinctFindings(findings: Finding[]): Finding[] {
  const seen = new Set<string>();
  return findings.filter(({ kind, file, line, message, stacks }) => {
    const key = JSON.stringify([kind, file, line ?? message, wayTo(stacks)]);
    return !seen.has(key) && seen.add(key);
  });
}
