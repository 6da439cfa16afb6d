import type { JsonSchema } from './manifest.ts';

interface Convertible {
  toJSONSchema(options: object): JsonSchema;
}

/** What zod adds to every integer and record says nothing to a reader. */
export const CONVERSION = {
  io: 'input',
  override({ jsonSchema }: { jsonSchema: Record<string, unknown> }) {
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    delete jsonSchema.propertyNames;
  },
} as const;

const isConvertible = (value: unknown): value is Convertible =>
  typeof (value as Convertible | undefined)?.toJSONSchema === 'function';

/** The shared arguments are zod schemas, and a plugin that writes JSON Schema by hand may list them as its properties. */
export function withPlainProperties(schema: JsonSchema): JsonSchema {
  const properties = Object.entries(schema?.properties ?? {});
  if (!properties.some(([, property]) => isConvertible(property))) return schema;
  const plain = properties.map(([name, property]) => {
    const { $schema, ...converted } = isConvertible(property) ? property.toJSONSchema(CONVERSION) : property;
    return [name, converted];
  });
  return { ...schema, properties: Object.fromEntries(plain) };
}
