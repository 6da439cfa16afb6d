import { setFlagsFromString } from 'node:v8';
import picomatch from 'picomatch';
import { messageOf, toolFailure } from '../plugin/failure.ts';

/** A pattern such as (a+)+b comes from outside, so V8 must change to its linear engine rather than hang. */
export function guardedRegex(source: string, flags: string): RegExp {
  setFlagsFromString('--enable-experimental-regexp-engine-on-excessive-backtracks');
  return new RegExp(source, flags);
}

/** Matches by `/regex/`, by glob, or else by plain text anywhere in the name. No pattern matches everything. */
export function matcherOf(pattern: string | undefined): (name: string) => boolean {
  if (!pattern) return () => true;
  try {
    const [, source, flags = ''] = /^\/(.+)\/(i?)$/s.exec(pattern) ?? [];
    const glob = () => picomatch.makeRe(pattern, { bash: true, dot: true }).source;
    const regex = source || /[*?]/.test(pattern) ? guardedRegex(source ?? glob(), flags) : undefined;
    const lower = pattern.toLowerCase();
    return (name) => Boolean(regex?.test(name)) || name.toLowerCase().includes(lower);
  } catch (error) {
    throw toolFailure('INVALID_INPUT', `Bad pattern: ${messageOf(error)}`, 'Give plain text, a glob or /regex/.');
  }
}

export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));
