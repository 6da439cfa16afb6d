import { type Context, RUNS, z } from 'ce-kit/plugin';

export const optionsSchema = z.object({
  url: z.string().optional().describe('A Compiler Explorer instance'),
  timeoutS: z.number().positive().default(60).describe('Bounds one request to it'),
  libraries: z
    .record(
      z.string(),
      z.object({
        version: z.string().default('local'),
        options: z.string().describe('Its compiler and linker flags'),
        description: z.string().optional(),
      }),
    )
    .default({})
    .describe('Libraries that pkg-config does not know, by id'),
});

export type ExplorerContext = Context<z.output<typeof optionsSchema>>;

/** For a tool that may ask the configured instance. */
export const withInstance = (annotations = RUNS) => ({ ...annotations, openWorldHint: true });
