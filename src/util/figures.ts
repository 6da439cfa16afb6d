const EIGHTHS = ' ▏▎▍▌▋▊▉';

export const rounded = (value: number, digits = 4): number => Number(value.toPrecision(digits));

export const duration = (ms: number): string => (ms >= 1000 ? `${rounded(ms / 1000, 3)} s` : `${rounded(ms, 3)} ms`);

export const percentOf = (part: number, whole: number): number => Math.round((1000 * part) / (whole || 1)) / 10;

export const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;

/** A bar for the terminal, `width` characters long at a fraction of 1. */
export function bar(fraction: number, width: number): string {
  const eighths = Math.max(fraction > 0 ? 1 : 0, Math.round(Math.min(fraction, 1) * width * 8));
  return ('█'.repeat(eighths >> 3) + EIGHTHS[eighths % 8]).trimEnd();
}

/** A long C++ name keeps its ends: the arguments of its templates go first, and then its parameters. */
export function abridged(name: string, length: number): string {
  let text = name.slice(0, 20_000);
  for (const inner of [/<[^<>]*>/g, /(?<!^|::)\([^()]+\)/g])
    for (let before = ''; text.length > length && before !== text; ) {
      before = text;
      text = text.replace(inner, (group) => (group[0] === '<' ? '‹…›' : '(…)'));
    }
  return shortened(text.replaceAll('‹…›', '<…>'), length);
}
