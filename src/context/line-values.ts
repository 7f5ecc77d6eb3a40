// Splits a line into its constant text and its values.
import { PLACEHOLDER_PATTERN } from '../redact/placeholder.ts';
import type { Redacted } from '../redact/redacted.ts';

/** A number, date, address or hexadecimal id, at offset `start` of `line`. */
export interface LineValue {
  readonly line: Redacted;
  readonly start: number;
  readonly text: string;
  /** It is the time at which the line was logged. */
  readonly isTimestamp?: boolean;
}

export interface ParsedOutputLine {
  readonly text: Redacted;
  /** The line without its values. Only lines with the same template can be merged. */
  readonly template: string;
  readonly values: readonly LineValue[];
  readonly timestamp: LineValue | undefined;
}

const CLOCK_SOURCE = String.raw`\d\d:\d\d:\d\d(?:[.,]\d+)?`;
const DATE_SOURCE = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d/[A-Z][a-z]{2}/\d{4}:|[A-Z][a-z]{2} +\d\d? |[IWEF]\d{4} `;
/** What precedes a log timestamp: a bracket or weekday, an access log's first fields, or the name of a time field. */
const TIMESTAMP_PREFIX_SOURCE = String.raw`\[?(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?|\S+ \S+ \S+ \[|(?:.{0,40}?[{, ])?"?(?:@?timestamp|time|ts)"?[=:] ?"?`;
/** A time anywhere else in a line, or with no message after it, is data. The second form is the kernel's uptime. */
const TIMESTAMP_PATTERN = new RegExp(
  String.raw`^(${TIMESTAMP_PREFIX_SOURCE})((?:${DATE_SOURCE})?${CLOCK_SOURCE})(?=.*[A-Za-z]{2})|^(\[ *)(\d+\.\d{6})\]`,
);
const CLOCK_PATTERN = new RegExp(String.raw`${CLOCK_SOURCE}|^\d+\.\d+$`);
/** A placeholder is matched so that its number, which is its identity, is not taken for a value. */
const VALUE_PATTERN = new RegExp(
  String.raw`${PLACEHOLDER_PATTERN.source}|\d{4}-\d\d-\d\d(?:[T ]${CLOCK_SOURCE})?|${CLOCK_SOURCE}|\b(?=[a-f]*\d)[\da-f]{6,}\b|\d+(?:\.\d+)*`,
  'g',
);
/** A longer line has no values, which bounds the time spent on one line. */
const MAX_PARSED_LENGTH = 1000;

function findTimestamp(line: Redacted): LineValue | undefined {
  const match = TIMESTAMP_PATTERN.exec(line);
  if (!match) return undefined;
  return { line, start: (match[1] ?? match[3] ?? '').length, text: match[2] ?? match[4] ?? '', isTimestamp: true };
}

function findValues(line: Redacted, start: number, end?: number): LineValue[] {
  const values: LineValue[] = [];
  for (const { 0: text, index } of line.slice(start, end).matchAll(VALUE_PATTERN)) {
    if (text[0] !== '[') values.push({ line, start: start + index, text });
  }
  return values;
}

/** The offsets of the text before, between and after `values`. */
export function listConstantRanges(values: readonly LineValue[]): [start: number, end: number | undefined][] {
  return [undefined, ...values].map((value, index) => [
    value ? value.start + value.text.length : 0,
    values[index]?.start,
  ]);
}

function buildLine(text: Redacted, values: LineValue[], timestamp: LineValue | undefined): ParsedOutputLine {
  const constants = listConstantRanges(values).map(([start, end]) => text.slice(start, end));
  return { text, values, timestamp, template: `${values.indexOf(timestamp as LineValue)} ${constants.join('\n')}` };
}

export function parseLine(line: Redacted): ParsedOutputLine {
  if (line.length > MAX_PARSED_LENGTH) return buildLine(line, [], undefined);
  const timestamp = findTimestamp(line);
  if (!timestamp) return buildLine(line, findValues(line, 0), undefined);
  const { start, text } = timestamp;
  return buildLine(
    line,
    [...findValues(line, 0, start), timestamp, ...findValues(line, start + text.length)],
    timestamp,
  );
}

/** Its only value is the timestamp's time of day, so lines from different dates have different templates. */
export function parseTimeOfDay(line: Redacted): ParsedOutputLine {
  const timestamp = line.length > MAX_PARSED_LENGTH ? undefined : findTimestamp(line);
  const clock = timestamp && CLOCK_PATTERN.exec(timestamp.text);
  if (!clock) return buildLine(line, [], undefined);
  const value = { ...timestamp, start: timestamp.start + clock.index, text: clock[0] };
  return buildLine(line, [value], value);
}

const DECIMAL_PATTERN = /^\d{1,12}(\.\d{1,3})?$/;
export const DATE_PATTERN = /^\d{4}-\d\d-\d\d/;

/** A number that sorts as `text` does among values of its own kind. NaN for an address or an id, which has no order. */
export function getMagnitude(text: string): number {
  if (DECIMAL_PATTERN.test(text)) return Number(text);
  return /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d)?$|^\d\d:\d\d:\d\d$/.test(text)
    ? Number(text.replace(/\D/g, '').padEnd(14, '0'))
    : Number.NaN;
}
