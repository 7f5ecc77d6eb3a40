// Records that hold a name and a value as two fields, where the value comes first or other fields come between.

import type { ScannedLine } from '../line.ts';
import { createRegex } from '../pattern.ts';
import type { RedactionRule, ScanContext } from '../rule.ts';
import { getSecretLabel, SECRET_NAME_KEYWORDS, SECRET_NAME_SUFFIXES } from '../secret-names.ts';
import { findValueRange } from '../value-range.ts';
import { MAX_LINES_BETWEEN_FIELDS, markValue, NAME_FIELD_SOURCE, VALUE_FIELD_SOURCE } from './multiline-values.ts';

const OPTIONAL_QUOTE_SOURCE = String.raw`\\{0,7}["']?`;
const NAME_ENTRY_SOURCE = String.raw`(?<![\w-])${NAME_FIELD_SOURCE}${OPTIONAL_QUOTE_SOURCE}\s{0,40}(?:=>|[:=>])\s{0,40}${OPTIONAL_QUOTE_SOURCE} ?([\w./:-]{1,200})`;
const VALUE_PREFIX_SOURCE = String.raw`(?<![\w/-])${VALUE_FIELD_SOURCE}${OPTIONAL_QUOTE_SOURCE}\s{0,40}(?:=>|[:=>])\s{0,40}`;
const NAME_LINE_PATTERN = createRegex('i')`^(?:[+~] )?["'<]?${NAME_ENTRY_SOURCE}`;
const VALUE_LINE_PATTERN = createRegex('i')`^(- +)?(?:[+~] )?["'<]?${VALUE_PREFIX_SOURCE}`;
const GLOBAL_VALUE_PATTERN = createRegex('gi')`${VALUE_PREFIX_SOURCE}`;
/** A name, which is the group, or else what shows that the record has ended. */
const FIELD_PATTERN = createRegex('i')`${NAME_ENTRY_SOURCE}|${VALUE_PREFIX_SOURCE}|[{}[\]]|/>|</(?!value|name|key)`;
const GLOBAL_FIELD_PATTERN = new RegExp(FIELD_PATTERN, 'gi');
/** Names in records are often ids, each seen once, which are not worth judging. */
const SECRET_WORD_PATTERN = createRegex('i')`${[...SECRET_NAME_KEYWORDS, ...SECRET_NAME_SUFFIXES].join('|')}`;
/** How far from its value a name is looked for on the same line. */
const MAX_NAME_DISTANCE = 300;

/** `{"value": "x", "name": "DB_PASSWORD"}` */
function scanInlineRecord(line: ScannedLine): void {
  const { text } = line;
  for (let match = GLOBAL_VALUE_PATTERN.exec(text); match; match = GLOBAL_VALUE_PATTERN.exec(text)) {
    const start = GLOBAL_VALUE_PATTERN.lastIndex;
    // Where no bracket parts the records, names are taken to come first.
    const name = findNameBefore(text, match.index) ?? findNameAfter(text, start);
    const label = name && SECRET_WORD_PATTERN.test(name) && getSecretLabel(name);
    if (label) markValue(line, start, name, label, 'text');
  }
}

function findNameBefore(text: string, end: number): string | undefined {
  const before = text.slice(Math.max(0, end - MAX_NAME_DISTANCE), end);
  let name: string | undefined;
  for (let field = GLOBAL_FIELD_PATTERN.exec(before); field; field = GLOBAL_FIELD_PATTERN.exec(before)) name = field[1];
  return name;
}

function findNameAfter(text: string, start: number): string | undefined {
  const end = findValueRange(text, start, 'text')?.end ?? start;
  return FIELD_PATTERN.exec(text.slice(end, end + MAX_NAME_DISTANCE))?.[1];
}

/** `value: x`, and on a later line `name: DB_PASSWORD`. The lines are held until the record ends. */
function scanMultilineRecord(line: ScannedLine, scan: ScanContext): void {
  const first = VALUE_LINE_PATTERN.exec(line.content);
  if (!first || scan.hasMatcher('record')) return;
  const indent = line.indent + (first[1]?.length ?? 0);
  let places = [{ line, start: line.contentStart + first[0].length }];
  const isBlock = /^[|>][+-]?$/.test(line.content.slice(first[0].length));
  const named: { name: string; places: typeof places }[] = [];
  let left = MAX_LINES_BETWEEN_FIELDS;
  scan.startMatcher('record', {
    processLine(next) {
      if (next.indent > indent) {
        if (isBlock) places.push({ line: next, start: next.contentStart });
        return true;
      }
      const isOutside = next.indent < indent && next.text[next.contentStart - 1] !== '\t';
      if (isOutside || !/^(?:[+~] )?(?:<\w|["']?[\w-]+["']?\s*[:=])/.test(next.content)) return false;
      const [value, name] = [VALUE_LINE_PATTERN.exec(next.content)?.[0], NAME_LINE_PATTERN.exec(next.content)?.[1]];
      if (value) places = [{ line: next, start: next.contentStart + value.length }];
      if (name) named.push({ name, places: places.splice(0) });
      left = value || name ? MAX_LINES_BETWEEN_FIELDS : left - 1;
      return left > 0;
    },
    finalize() {
      // A flat list that ends with a value has its names first, so each value went with the name before it.
      for (const { name, places: values } of named.splice(0)) {
        const label = places.length === 0 && getSecretLabel(name);
        if (label) for (const { line, start } of values) markValue(line, start, name, label, 'line');
      }
    },
  });
}

const VALUE_KEYWORDS = ['value:', 'value=', 'value>', 'value"', "value'", 'value\\', 'value =', 'value :', 'value  '];

export const RECORD_RULES: RedactionRule[] = [
  { keywords: VALUE_KEYWORDS, scanWindow: scanInlineRecord },
  { keywords: VALUE_KEYWORDS, scanWindow: scanMultilineRecord },
];
