import type * as z from 'zod';
import { formatSuggestion, isSameName, normalizeKey } from './names.ts';

export type YamlPath = readonly PropertyKey[];
type ThrowConfigError = (path: YamlPath, cause: string) => never;

const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The definition under any optional, default or transform. */
function unwrapDefinition(schema: z.core.$ZodType): z.core.$ZodTypes['_zod']['def'] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return unwrapDefinition(def.innerType);
  if (def.type === 'pipe') return unwrapDefinition(def.in._zod.def.type === 'transform' ? def.out : def.in);
  return def;
}

/** Returns a scalar `value` as text, and '' for a list or mapping, which YAML aliases can make too large to expand. */
export const stringifyScalar = (value: unknown): string =>
  typeof value === 'object' && value !== null ? '' : String(value);

const findLiteralValue = (schema: z.core.$ZodType, value: unknown) =>
  [...(schema._zod.values ?? [])].find((literal) => isSameName(String(literal), stringifyScalar(value)));

function findUnionMember(union: z.core.$ZodUnionDef, value: unknown): z.core.$ZodType | undefined {
  const matchingOptions = union.options.filter((option) => {
    const def = unwrapDefinition(option);
    if (!isMapping(value))
      return Array.isArray(value) ? def.type === 'array' : findLiteralValue(option, value) !== undefined;
    if (def.type !== 'object') return false;
    if (!('discriminator' in union)) return true;
    const key = String(union.discriminator);
    const discriminatorValue = Object.entries(value).find(([rawKey]) => isSameName(rawKey, key))?.[1];
    return [...(def.shape[key]?._zod.values ?? [])].some((literal) =>
      isSameName(String(literal), stringifyScalar(discriminatorValue)),
    );
  });
  return matchingOptions.length === 1 ? matchingOptions[0] : undefined;
}

function normalizeMapping(
  shape: z.core.$ZodShape,
  catchallSchema: z.core.$ZodType | undefined,
  value: Record<string, unknown>,
  path: YamlPath,
  throwError: ThrowConfigError,
) {
  const knownKeys = Object.keys(shape);
  const seenKeys = new Set<string>();
  const entries = Object.entries(value).map(([rawKey, item]) => {
    const key = Object.hasOwn(shape, rawKey)
      ? rawKey
      : knownKeys.find((name) => normalizeKey(name) === normalizeKey(rawKey));
    const schema = key ? shape[key] : catchallSchema;
    const itemPath = [...path, rawKey];
    if (!schema || unwrapDefinition(schema).type === 'never' || rawKey === '__proto__') {
      return throwError(itemPath, `unknown key "${rawKey}". ${formatSuggestion(rawKey, knownKeys)}`);
    }
    // Names in a record of plain values, such as `y` and `Y`, may differ by case alone.
    const identity = key ?? (isMapping(item) ? rawKey.toLowerCase() : rawKey);
    if (seenKeys.has(identity)) return throwError(itemPath, `"${rawKey}" is given twice.`);
    seenKeys.add(identity);
    return [key ?? rawKey, normalizeToSchema(schema, item, itemPath, throwError)];
  });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/**
 * Converts `value` to the form that `schema` expects, where that is unambiguous: keys and literals in another letter
 * case, yes and no for booleans, a quoted number, a single item for a list, an empty section. An unknown key always
 * calls `throwError`, because it may be a misspelt restriction.
 */
export function normalizeToSchema(
  schema: z.core.$ZodType,
  value: unknown,
  path: YamlPath,
  throwError: ThrowConfigError,
): unknown {
  const def = unwrapDefinition(schema);
  switch (def.type) {
    case 'object':
    case 'record': {
      const mapping = value ?? {};
      if (!isMapping(mapping)) return value;
      return def.type === 'object'
        ? normalizeMapping(def.shape, def.catchall, mapping, path, throwError)
        : normalizeMapping({}, def.valueType, mapping, path, throwError);
    }
    case 'array':
      return [value ?? []]
        .flat()
        .map((item, index) => normalizeToSchema(def.element, item, [...path, index], throwError));
    case 'union': {
      const member = findUnionMember(def, value);
      return member ? normalizeToSchema(member, value, path, throwError) : (value ?? undefined);
    }
    case 'enum':
    case 'literal':
      return value === null ? undefined : (findLiteralValue(schema, value) ?? value);
    case 'boolean':
      if (typeof value !== 'string') return value ?? undefined;
      return /^(true|yes|on)$/i.test(value) || (/^(false|no|off)$/i.test(value) ? false : value);
    case 'number':
      return typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : (value ?? undefined);
    default:
      return value ?? undefined;
  }
}
