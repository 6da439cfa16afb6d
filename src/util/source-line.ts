import { readFileSync, statSync } from 'node:fs';
import { decodeText } from './text.ts';

const LARGEST_FILE = 16 * 1024 ** 2;
const LONGEST_TEXT = 160;

/** Nothing for what is no regular text file of a sane size, since the path may come from a program's output. */
export function smallTextOf(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size > 0 && stats.size < LARGEST_FILE ? decodeText(readFileSync(path)) : undefined;
  } catch {
    return undefined;
  }
}

export const sourceLineOf = (path: string, line: number): string | undefined =>
  smallTextOf(path)?.split(/\r?\n/)[line - 1]?.trim().slice(0, LONGEST_TEXT);
