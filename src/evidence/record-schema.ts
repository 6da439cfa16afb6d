import { z } from 'zod';
import type { EvidenceRecord } from '../plugin/record.ts';

const lines = z.array(z.string());

export const recordSchema = z.object({
  schemaVersion: z.int(),
  evidenceId: z.string().regex(/^ev_[a-z][a-z0-9_]*_[0-9a-f]{16}$/),
  operation: z.string(),
  input: z.record(z.string(), z.unknown()),
  cwd: z.string(),
  createdAt: z.string(),
  durationMs: z.number(),
  status: z.enum(['ok', 'inconclusive', 'unavailable', 'error', 'running']),
  summary: z.string(),
  result: z.unknown().optional(),
  problem: z.boolean(),
  observed: lines,
  inferred: lines,
  unknowns: lines,
  limitations: lines,
  coverage: lines,
  inputFiles: z.array(z.object({ path: z.string(), sha256: z.string(), bytes: z.int() })),
  tools: z.array(z.object({ name: z.string(), path: z.string(), version: z.string().optional() })),
  commands: z.array(
    z.object({
      argv: lines,
      cwd: z.string().optional(),
      env: z.record(z.string(), z.string()).optional(),
      exitCode: z.int().nullable(),
      signal: z.string().nullable(),
      stoppedBy: z.string().optional(),
      durationMs: z.number(),
      runner: z.string().optional(),
    }),
  ),
  commandsOmitted: z.int().optional(),
  targetTriple: z.string().optional(),
  runner: z.object({ name: z.string(), confinement: lines }).optional(),
  views: z.array(z.object({ name: z.string(), bytes: z.int(), lines: z.int() })),
  derivedFrom: lines,
  cached: z.boolean(),
  error: z.object({ code: z.string(), message: z.string(), fix: z.string() }).optional(),
  jobId: z.string().optional(),
  stored: z.boolean().optional(),
  imported: z.object({ at: z.string(), bundle: z.string() }).optional(),
} satisfies Record<keyof EvidenceRecord, z.ZodType>);
