// Finds the multi-line records of a text, such as commits or configuration blocks.
import type { IncrementalTask } from '../redact/time-slicing.ts';
import type { ParsedOutputLine } from './line-values.ts';
import { getDirective, getIndent, groupIndexes } from './rare-lines.ts';

/** The indexes of a record's lines, without trailing blank lines. */
export type RecordIndexes = readonly number[];

const MIN_RECORD_COUNT = 3;
/** How many indentation levels, from the outermost, are searched for records. */
const MAX_SEARCHED_LEVELS = 4;
const CLOSING_LINE_PATTERN = /^\s*(\}|\]|\)|<\/)/;

const isBlankLine = ({ text }: ParsedOutputLine) => !text.trim();

/** The lines at `indent` that follow a blank line, a closing line or a line with another indentation. */
function* findStartsByLayout(lines: readonly ParsedOutputLine[], indent: number): IncrementalTask<number[]> {
  const starts: number[] = [];
  for (const [index, line] of lines.entries()) {
    if (index % 500 === 0) yield;
    if (isBlankLine(line) || getIndent(line) !== indent || CLOSING_LINE_PATTERN.test(line.text)) continue;
    const previous = lines[index - 1];
    if (
      !previous ||
      isBlankLine(previous) ||
      getIndent(previous) !== indent ||
      CLOSING_LINE_PATTERN.test(previous.text)
    )
      starts.push(index);
  }
  return starts;
}

/** Record starts derived from the first directive that recurs and is never on two adjacent lines. */
function* findStartsByDirective(lines: readonly ParsedOutputLine[]): IncrementalTask<number[]> {
  for (const group of yield* groupIndexes(lines.keys(), (index) => getDirective(lines[index] as ParsedOutputLine))) {
    if (group.length < MIN_RECORD_COUNT) continue;
    const minDistance = group.reduce((min, index, n) => Math.min(min, index - (group[n - 1] ?? -Infinity)), Infinity);
    if (minDistance < 2) continue;
    // Lines above the first occurrence, such as an INI section name, are the heading of the first record.
    const headingLength = (group[0] as number) < minDistance ? (group[0] as number) : 0;
    return group.map((index) => index - headingLength);
  }
  return [];
}

/** Empty unless `starts` give MIN_RECORD_COUNT records. A record ends at a log line or one indented less than `indent`. */
function* buildRecords(
  lines: readonly ParsedOutputLine[],
  starts: readonly number[],
  indent: number,
): IncrementalTask<RecordIndexes[]> {
  const records: RecordIndexes[] = [];
  for (const [position, start] of starts.entries()) {
    const record: number[] = [];
    for (let index = start; index < (starts[position + 1] ?? lines.length); index++) {
      if (index % 500 === 0) yield;
      const line = lines[index] as ParsedOutputLine;
      if (line.timestamp || (!isBlankLine(line) && getIndent(line) < indent)) break;
      record.push(index);
    }
    while (record.length > 0 && isBlankLine(lines[record.at(-1) as number] as ParsedOutputLine)) record.pop();
    // A range that covers most of the text is a container of records, such as nginx's `http` block.
    if (record.length > 1 && record.length <= lines.length / 2) records.push(record);
  }
  return records.length < MIN_RECORD_COUNT ? [] : records;
}

/** Returns the outermost records that cover half of `lines`, or else those that cover the most. */
export function* findRecords(lines: readonly ParsedOutputLine[]): IncrementalTask<RecordIndexes[]> {
  const indents = [...new Set(lines.map(getIndent))].sort((a, b) => a - b).slice(0, MAX_SEARCHED_LEVELS);
  const countLines = (records: RecordIndexes[]) => records.reduce((sum, record) => sum + record.length, 0);
  let best: RecordIndexes[] = [];
  for (const indent of [...indents, undefined]) {
    const starts = yield* indent === undefined ? findStartsByDirective(lines) : findStartsByLayout(lines, indent);
    const records = yield* buildRecords(lines, starts, indent ?? 0);
    if (countLines(records) > countLines(best)) best = records;
    if (countLines(best) >= lines.length / 2) break;
  }
  return best;
}
