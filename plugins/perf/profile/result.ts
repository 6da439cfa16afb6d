import { pageFields, z } from 'ce-kit/plugin';
import { missedSchema } from 'ce-kit/toolchain';

const place = { file: z.string().optional(), line: z.int().optional() };
const shareSchema = z.object({ function: z.string(), ...place, percent: z.number(), text: z.string().optional() });

const hotspotSchema = z.object({
  function: z.string(),
  ...place,
  library: z.boolean().optional(),
  selfPercent: z.number(),
  totalPercent: z.number(),
  hotLines: z.array(z.object({ ...place, percent: z.number() })),
  callers: z.array(shareSchema).describe("The nearest lines of the user's code above it"),
});

const patternSchema = z.object({
  category: z.string(),
  percent: z.number(),
  statement: z.string(),
  callers: z.array(shareSchema),
  rewrites: z.array(z.string()),
});

const changeSchema = z.object({
  function: z.string(),
  before: z.number(),
  after: z.number(),
  beforePercent: z.number(),
  afterPercent: z.number(),
  beyondNoise: z.boolean(),
});

export const profileResultSchema = z.object({
  method: z.enum(['perf', 'callgrind']),
  event: z.string(),
  samples: z.int().optional(),
  instructions: z.int().optional(),
  confidence: z.enum(['low', 'medium', 'high']),
  marginPercent: z.number().optional().describe('A share may be off by this many points, at 95%'),
  time: z.object({ wallMs: z.number(), userMs: z.number(), systemMs: z.number() }).optional(),
  patterns: z.array(patternSchema),
  hotLines: z.array(shareSchema).describe("The user's lines, each with the library code that it calls"),
  hotspots: z.array(hotspotSchema),
  ...pageFields,
  difference: z
    .object({ against: z.string(), before: z.number(), after: z.number(), functions: z.array(changeSchema) })
    .optional(),
  explanation: z
    .object({
      line: z.string(),
      asm: z.string().optional(),
      remarks: z.array(missedSchema).optional(),
      throughput: z.string().optional(),
      cyclesPerIteration: z.number().optional(),
    })
    .optional(),
});

export type Share = z.output<typeof shareSchema>;
export type Hotspot = z.output<typeof hotspotSchema>;
export type Pattern = z.output<typeof patternSchema>;
export type ProfileResult = z.output<typeof profileResultSchema>;

export const placeOf = ({ function: name, file, line }: Omit<Share, 'percent'>): string =>
  file ? `${file}:${line} (${name})` : name;
