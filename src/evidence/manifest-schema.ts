import { z } from 'zod';
import { BUNDLE_FORMAT } from './bundle-format.ts';

export const manifestSchema = z.object({
  format: z.literal(BUNDLE_FORMAT),
  version: z.int(),
  createdAt: z.string(),
  /** Oldest first. */
  records: z.array(z.string()),
  /** The SHA-256 of every other file in the archive. */
  files: z.record(z.string(), z.string()),
});
