import { z } from 'zod';

const LINK_CAUSES = [
  'not-defined',
  'not-linked',
  'language-linkage',
  'signature-mismatch',
  'link-order',
  'hidden',
  'template-not-instantiated',
  'missing-key-function',
  'defined-twice',
] as const;

export interface Diagnostic {
  /** The user's line that led to an error, or to a warning in a library. `file` and `line` are the compiler's own place. */
  origin?: { file: string; line: number; text?: string };
  severity: 'error' | 'warning' | 'note' | 'remark';
  message: string;
  file?: string;
  line?: number;
  column?: number;
  /** The option that controls it, such as `-Wunused-variable`. */
  flag?: string;
  notes?: Omit<Diagnostic, 'notes'>[];
  /** How many more messages about the same mistake are only in the raw log. */
  folded?: number;
  /** For a link error. `cause` and `fix` are there only when they were established. */
  symbol?: string;
  cause?: (typeof LINK_CAUSES)[number];
  fix?: string;
}

const messageSchema = z.object({
  severity: z.enum(['error', 'warning', 'note', 'remark']),
  message: z.string(),
  file: z.string().optional(),
  line: z.int().optional(),
  column: z.int().optional(),
  flag: z.string().optional(),
});

export const diagnosticSchema = messageSchema.extend({
  origin: z.object({ file: z.string(), line: z.int(), text: z.string().optional() }).optional(),
  notes: z.array(messageSchema).optional(),
  folded: z.int().optional(),
  symbol: z.string().optional(),
  cause: z.enum(LINK_CAUSES).optional(),
  fix: z.string().optional(),
});
