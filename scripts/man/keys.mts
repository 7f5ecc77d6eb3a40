// Generates the KEYS section of a manual page from a file's schema.
import * as z from 'zod';
import { formatBold, formatItem, toSentence } from './roff.mts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

interface SchemaKey {
  /** Such as `providers.NAME.url` or `deny[].pattern`. */
  path: string;
  schema: JsonSchema;
  required: boolean;
  /** The values of `type` that it goes with, where a mapping has several shapes. */
  types: string[];
}

const isSchema = (value: unknown): value is JsonSchema => typeof value === 'object' && value !== null;
const getChoices = (schema: JsonSchema) => schema.enum ?? ('const' in schema ? [schema.const] : []);

function listKeys(schema: JsonSchema, prefix: string, types: string[] = []): SchemaKey[] {
  const variantKeys = (schema.oneOf ?? []).flatMap((shape) =>
    listKeys(shape, prefix, getChoices(shape.properties?.type as JsonSchema).map(String)),
  );
  const propertyKeys = Object.entries(schema.properties ?? {}).flatMap(([name, value]) => {
    const key = {
      path: prefix + name,
      schema: value as JsonSchema,
      required: schema.required?.includes(name) ?? false,
      types,
    };
    // The local shell takes the keys that every connection takes.
    return key.path === 'connections.local' ? [key] : [key, ...listKeys(key.schema, `${key.path}.`)];
  });
  const recordKeys = isSchema(schema.additionalProperties)
    ? listKeys(schema.additionalProperties, `${prefix}NAME.`)
    : [];
  const itemKeys = isSchema(schema.items) ? listKeys(schema.items, prefix.replace(/\.$/, '[].')) : [];
  return [...variantKeys, ...propertyKeys, ...recordKeys, ...itemKeys];
}

function describeValueForms(schema: JsonSchema, nested = false): string[] {
  if (schema.anyOf) return schema.anyOf.flatMap((variant) => describeValueForms(variant, true));
  if (getChoices(schema).length > 0) return getChoices(schema).map(String);
  if (schema.type === 'boolean') return ['true', 'false'];
  if (schema.type === 'string') return ['text'];
  if (schema.type === 'object') return [nested ? `{${Object.keys(schema.properties ?? {})}: text}` : 'a mapping'];
  if (schema.type === 'array') {
    const choices = getChoices(schema.items as JsonSchema);
    return [choices.length > 0 ? `a list of: ${choices.join(', ')}` : 'a list'];
  }
  const isBounded = schema.minimum !== undefined && (schema.maximum ?? Infinity) < Number.MAX_SAFE_INTEGER;
  return [isBounded ? `${schema.minimum} to ${schema.maximum}` : 'a number'];
}

/** `getDescription` supplies descriptions that `schema` lacks. Throws if a key has none. */
export function formatKeyItems(schema: z.ZodType, getDescription: (path: string) => string | undefined): string[] {
  const keys = listKeys(z.toJSONSchema(schema, { io: 'input' }), '');
  const allTypes = new Set(keys.flatMap(({ types }) => types));
  return [...new Set(keys.map(({ path }) => path))].map((path) => {
    const variants = keys.filter((key) => key.path === path) as [SchemaKey, ...SchemaKey[]];
    const [{ schema, required }] = variants;
    const description = schema.description ?? getDescription(path);
    if (!description)
      throw new Error(`Key "${path}" has no description. Add one in its schema or in scripts/man/formats.mts.`);
    const types = variants.flatMap((key) => key.types);
    const sentences = [
      toSentence(description),
      types.length > 0 && types.length < allTypes.size && `Only with type ${types.join(', ')}.`,
      `Value: ${[...new Set(variants.flatMap((key) => describeValueForms(key.schema)))].join(' | ')}.`,
      !['undefined', 'object'].includes(typeof schema.default) && `Default: ${schema.default}.`,
      required && 'Required.',
    ];
    return formatItem(formatBold(path), sentences.filter(Boolean).join(' '));
  });
}
