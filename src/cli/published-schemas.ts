import { z } from 'zod';
import { recordSchema } from '../evidence/record-schema.ts';
import { configSchema } from '../settings/schema.ts';

const lines = z.array(z.string());
const anyObject = z.record(z.string(), z.unknown());

/** The data half of a manifest. Its functions are described in docs/plugins.md. */
const manifestSchema = z.object({
  name: z.string(),
  version: z.string(),
  host: z.string().optional(),
  description: z.string().optional(),
  binaries: z
    .record(
      z.string(),
      z.object({
        names: lines,
        install: z.union([z.string(), z.record(z.string(), z.string())]),
        version: z.string().optional(),
        versionArgs: lines.optional(),
        versionPattern: z.string().optional(),
        optional: z.boolean().optional(),
        tools: lines.optional(),
      }),
    )
    .optional(),
  optionsSchema: anyObject.optional(),
  safeOptions: lines.optional(),
  tools: z
    .array(
      z.object({
        name: z.string(),
        description: z.string(),
        inputSchema: anyObject,
        resultSchema: anyObject.optional(),
        annotations: z.record(z.string(), z.boolean()).optional(),
        aliases: z.array(z.union([z.string(), z.object({ name: z.string() })])).optional(),
        positional: lines.optional(),
        recorded: z.boolean().optional(),
        cacheable: z.boolean().optional(),
      }),
    )
    .optional(),
  prompts: z.array(z.object({ name: z.string(), description: z.string() })).optional(),
});

export function publishedSchemas(): Record<string, unknown> {
  const schemas = { config: configSchema, record: recordSchema, manifest: manifestSchema };
  return Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [name, z.toJSONSchema(schema, { io: 'input' })]),
  );
}
