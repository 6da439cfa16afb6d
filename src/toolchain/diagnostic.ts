import { z } from 'zod';

export interface Diagnostic {
  severity: 'error' | 'warning' | 'note' | 'remark';
  message: string;
  file?: string;
  line?: number;
  column?: number;
  /** The option that controls it, such as `-Wunused-variable`. */
  flag?: string;
  notes?: Omit<Diagnostic, 'notes'>[];
}

const messageSchema = z.object({
  severity: z.enum(['error', 'warning', 'note', 'remark']),
  message: z.string(),
  file: z.string().optional(),
  line: z.int().optional(),
  column: z.int().optional(),
  flag: z.string().optional(),
});

export const diagnosticSchema = messageSchema.extend({ notes: z.array(messageSchema).optional() });
