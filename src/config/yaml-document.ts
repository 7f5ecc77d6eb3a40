import { Document } from 'yaml';
import type * as z from 'zod';
import { ConfigError, type ConfigPosition } from './error.ts';
import { readTextFile } from './files.ts';
import { formatSuggestion, isSameName } from './names.ts';
import { normalizeToSchema, stringifyScalar, type YamlPath } from './normalize.ts';
import { parseYamlSyntax, toPlainValue } from './yaml-syntax.ts';

/** The format version of every file that this release reads and writes. */
export const CONFIG_VERSION = 1;

export interface ParsedYaml<T> {
  value: T;
  text: string;
  /** The syntax tree, including comments and layout. */
  document: Document;
  /** Returns the position of the value at `path`, or undefined if the file omits it. */
  getPosition(...path: YamlPath): ConfigPosition | undefined;
}

const TYPE_DESCRIPTIONS: Record<string, string> = {
  string: 'text (put it in quotes)',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
  array: 'a list',
  object: 'a set of "key: value" lines',
  record: 'a set of "key: value" lines',
};

/** Never quotes free text from the file, which may be a password entered under the wrong key. */
const formatSchemaIssue: z.core.$ZodErrorMap = (issue) => {
  if (issue.input === undefined) return 'is missing';
  if (issue.code === 'invalid_type') return `must be ${TYPE_DESCRIPTIONS[issue.expected] ?? issue.expected}`;
  if (issue.code === 'invalid_value')
    return `is not valid. ${formatSuggestion(stringifyScalar(issue.input), issue.values.map(String))}`;
  if (issue.code === 'invalid_key') return issue.issues[0]?.message;
  if (issue.code === 'too_big' && issue.origin === 'number') return `must be at most ${issue.maximum}`;
  if (issue.code === 'too_small' && issue.origin === 'number') return `must be at least ${issue.minimum}`;
  return undefined;
};

export function parseYaml<T>(file: string, text: string, schema: z.ZodType<T>): ParsedYaml<T> {
  const syntax = parseYamlSyntax(file, text);
  const throwError = (path: YamlPath, cause: string): never => {
    throw new ConfigError(syntax.locatePath(path).position, cause);
  };
  const rawValue = toPlainValue(syntax);
  const version = stringifyScalar(Object.entries(rawValue ?? {}).find(([key]) => isSameName(key, 'version'))?.[1]);
  if (Number(version) > CONFIG_VERSION) {
    throwError(['version'], `version ${version} is for a newer opspilot. This one reads version ${CONFIG_VERSION}.`);
  }
  const result = schema.safeParse(normalizeToSchema(schema, rawValue, [], throwError), { error: formatSchemaIssue });
  if (!result.success) {
    const { path = [], message = '' } = result.error.issues[0] ?? {};
    const keyPath = path.filter((segment) => typeof segment === 'string').join('.') || 'the file';
    return throwError(
      path,
      `${keyPath}${/^(is|must) /.test(message) ? '' : ':'} ${message.replace(/(?<![.?])$/, '.')}`,
    );
  }
  return {
    value: result.data,
    text,
    document: syntax.document,
    getPosition(...path) {
      const { position, isExact } = syntax.locatePath(path);
      return isExact ? position : undefined;
    },
  };
}

const parsedFileCache = new Map<string, { schema: unknown; parsed: ParsedYaml<unknown> }>();

/** Parses an undefined `file` as empty. Results are cached while the text is unchanged, so do not mutate them. */
export function readYaml<T>(file: string | undefined, schema: z.ZodType<T>): ParsedYaml<T> {
  if (!file) return { value: schema.parse({}), text: '', document: new Document(), getPosition: () => undefined };
  const text = readTextFile(file);
  const cached = parsedFileCache.get(file);
  if (cached?.parsed.text === text && cached.schema === schema) return cached.parsed as ParsedYaml<T>;
  const parsed = parseYaml(file, text, schema);
  parsedFileCache.set(file, { schema, parsed });
  return parsed;
}
