// Unlabelled secrets that are only a part of a command's argument.
import type { ScannedLine } from './line.ts';
import { isPunctuatedPassword, isRandomSecret, MIN_PASSWORD_LENGTH } from './password-shapes.ts';
import { isPublicValueName } from './secret-names.ts';
import { MAX_INSPECTED_LENGTH } from './values.ts';

/** Each splits a part of an argument further: into quoted strings, list items, fields, and dot-separated segments. */
const FIELD_PATTERNS = [/(?:[^\s"'\\]|\\(?!["']))+/g, /[^,;&|{}[\]()]+/g, /[^:=@?]+(?:={1,2}$)?/g, /[^.]+/g];
/** The name before a value, as in `name=`, `name:` and `"name": "`. */
const FIELD_NAME_PATTERN = /([\w.-]+)(\\?["']|) ?([:=]) ?\\?["']?$/;
const MAX_FIELD_NAME_LENGTH = 64;
/** `name:value` is usually a login, and only these names make it an identifier. */
const IDENTIFIER_PREFIX_PATTERN = /^(?:(?:sha|md)\d+|request|req|trace|span|commit|(?:\w+[_-])?id)$/i;

function isPublicField(text: string, start: number): boolean {
  const [, name, quote, separator] =
    FIELD_NAME_PATTERN.exec(text.slice(Math.max(0, start - MAX_FIELD_NAME_LENGTH), start)) ?? [];
  if (!name) return false;
  return separator === ':' && !quote ? IDENTIFIER_PREFIX_PATTERN.test(name) : isPublicValueName(name);
}

const isDottedSecret = (value: string) =>
  /^(?:(?=[\w-]*[A-Z])[\w-]{5,}(?:\.|$)){2,}$/.test(value) && isRandomSecret(value.replaceAll('.', ''));

/** Marks the random values inside the argument from `start` to `end`, such as `admin:VALUE` or `{"k":"VALUE"}`. */
export function markEmbeddedSecrets(line: ScannedLine, start: number, end: number, level = 0): void {
  const pattern = FIELD_PATTERNS[level];
  if (!pattern) return;
  for (const { 0: field, index } of line.text.slice(start, end).matchAll(pattern)) {
    const [fieldStart, fieldEnd] = [start + index, start + index + field.length];
    // XXXXXX is a template of mktemp.
    if (field.length < MIN_PASSWORD_LENGTH || field.endsWith('XXXXXX') || isPublicField(line.text, fieldStart))
      continue;
    const prefixLength = /^[\w.@-]{1,64}[:=](?=[^=])/.exec(field)?.[0].length ?? 0;
    const value = field.slice(prefixLength);
    const isSecret =
      isRandomSecret(value) ||
      (value.length <= MAX_INSPECTED_LENGTH && isDottedSecret(value)) ||
      (/^(?=.*\d)[^,;&|:=[\]]*$/.test(value) && isPunctuatedPassword(value));
    if (isSecret && !isPublicField(line.text, fieldStart + prefixLength))
      line.markSpan(fieldStart + prefixLength, fieldEnd, 'password');
    // The segments of a path, a file name or a host name are not values.
    else if (level < FIELD_PATTERNS.length - 2 || !/\/|^tmp\.|^\.|\.[a-z][a-z\d]{0,7}$/.test(field))
      markEmbeddedSecrets(line, fieldStart, fieldEnd, level + 1);
  }
}

/** The replacement in `s/pattern/replacement/`, with any usual delimiter. */
const SED_REPLACEMENT_PATTERN = /(?<![a-zA-Z])s([/|#,@!:])(?:\\.|(?!\1)[^\\]){0,256}\1((?:\\.|(?!\1)[^\\]){1,512})\1/dg;

/** A sed script's patterns are search terms, but its replacements are values that it writes. */
export function markSedReplacements(line: ScannedLine, start: number, script: string): void {
  // An unquoted path can contain the same characters.
  if (!/^(?:["']|s\W|-e|--expression)/.test(script)) return;
  for (const { indices } of script.matchAll(SED_REPLACEMENT_PATTERN)) {
    const [from = 0, to = 0] = indices?.[2] ?? [];
    markEmbeddedSecrets(line, start + from, start + to);
  }
}
