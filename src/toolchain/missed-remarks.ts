import { basename } from 'node:path';
import { z } from 'zod';

/** The part of an `opt_remarks` remark that other tools pass on. */
export const missedSchema = z.object({
  pass: z.string(),
  message: z.string(),
  cause: z.string().optional(),
  reasons: z.array(z.string()).optional(),
  file: z.string().optional(),
  line: z.int().optional(),
});

export type Missed = z.output<typeof missedSchema>;

export function formatMissed({ file = '', line, pass, message, cause, reasons = [] }: Missed): string {
  const head = `${basename(file)}:${line ?? ''}: missed [${pass}] ${message}${cause ? ` (${cause})` : ''}`;
  return [head, ...reasons.map((reason) => `    ${reason}`)].join('\n');
}
