import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { messageOf, toolFailure } from '../plugin/failure.ts';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'latin1';

/** UTF-16 is told by its byte order mark, or by the zero bytes of its first two ASCII characters. */
export function utf16Order(bytes: Uint8Array): Encoding | undefined {
  const [a, b, c, d] = bytes;
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return 'utf-16le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return 'utf-16be';
  return undefined;
}

/** Text as people save it: UTF-8 with or without a mark, UTF-16, or Latin-1. */
export function decodeText(bytes: Uint8Array): string {
  const wide = utf16Order(bytes);
  if (wide) return new TextDecoder(wide).decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return Buffer.from(bytes).toString('latin1');
  }
}

/** JSON as people write it, with comments and trailing commas. `origin` names it in the error. */
export function parseJson(text: string, origin: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true });
    const [first] = errors;
    if (!first) return value;
    const line = text.slice(0, first.offset).split('\n').length;
    const problem = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw toolFailure(
      'INVALID_INPUT',
      `${origin} is not valid JSON: ${problem} at line ${line}.`,
      'Correct that line.',
    );
  }
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A plain copy, or why JSON cannot hold it. */
export function asJson<Value>(value: Value): { value?: Value; fault?: string } {
  try {
    return { value: value === undefined ? undefined : (JSON.parse(JSON.stringify(value)) as Value) };
  } catch (error) {
    return { fault: messageOf(error).split('\n')[0] };
  }
}
