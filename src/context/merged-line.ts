// Writes similar lines as one, with the values in which they differ. Every statement in the result is exact.
import { joinRedacted, type Redacted, redacted, sliceRedacted } from '../redact/redacted.ts';
import type { IncrementalTask } from '../redact/time-slicing.ts';
import { getMagnitude, type LineValue, listConstantRanges, type ParsedOutputLine } from './line-values.ts';

/** Up to this many distinct values are listed with their counts, whatever their length. */
const MAX_COUNTED_VALUES = 8;
/** A list in line order up to this length is never replaced by counts. */
export const MAX_SHORT_LIST_LENGTH = 40;
const MIN_RANGE_LENGTH = 3;
/** Values examined between two yields. */
const VALUES_PER_YIELD = 2000;

const formatValue = ({ line, start, text }: LineValue) => sliceRedacted(line, start, start + text.length);

/** Whether `next` follows `previous` in a shell's `{first..last}`, whose leading zeros set the width of every item. */
function isSuccessor(first: string, previous: string, next: string): boolean {
  const width = first.length > 1 && first[0] === '0' ? first.length : 0;
  return /^\d{1,15}$/.test(previous) && next === String(Number(previous) + 1).padStart(width, '0');
}

/** Every value in line order, as in `80 ×3,81..90,443`. Undefined if that takes more than `maxLength` characters. */
function formatValuesInOrder(values: readonly LineValue[], maxLength: number): Redacted | undefined {
  const items: Redacted[] = [];
  let length = 0;
  for (let start = 0; start < values.length; ) {
    const first = values[start] as LineValue;
    const findEnd = (continues: (previous: string, next: string) => boolean) => {
      let end = start + 1;
      while (end < values.length && continues((values[end - 1] as LineValue).text, (values[end] as LineValue).text))
        end++;
      return end;
    };
    const repeatEnd = findEnd((previous, next) => previous === next);
    const rangeEnd = findEnd((previous, next) => isSuccessor(first.text, previous, next));
    let item = formatValue(first);
    if (rangeEnd - start >= MIN_RANGE_LENGTH)
      item = redacted`${item}..${formatValue(values[rangeEnd - 1] as LineValue)}`;
    else if (repeatEnd - start > 1) item = redacted`${item} ×${repeatEnd - start}`;
    start = rangeEnd - start >= MIN_RANGE_LENGTH ? rangeEnd : repeatEnd;
    items.push(item);
    length += item.length + 1;
    if (length > maxLength) return undefined;
  }
  return joinRedacted(items, redacted`,`);
}

interface ValueDescription {
  text: Redacted;
  /** `text` names every value. */
  isComplete: boolean;
  /** `text` names every value in line order. */
  isOrdered: boolean;
}

/** Describes the values at one position. With `prefersCounts`, a long list of few distinct values becomes their counts. */
function* describeValues(
  values: readonly LineValue[],
  maxListLength: number,
  prefersCounts: boolean,
): IncrementalTask<ValueDescription> {
  const distinct = new Map<string, { value: LineValue; count: number }>();
  for (const [index, value] of values.entries()) {
    if (index % VALUES_PER_YIELD === 0) yield;
    const entry = distinct.get(value.text) ?? { value, count: 0 };
    entry.count++;
    distinct.set(value.text, entry);
  }
  const first = values[0] as LineValue;
  if (distinct.size === 1) return { text: formatValue(first), isComplete: true, isOrdered: true };
  const ends = redacted`first ${formatValue(first)}, last ${formatValue(values.at(-1) as LineValue)}`;
  // Unsorted times are data, such as expiry dates, and their first and last would be taken for their range.
  const isSorted = () => values.every(({ text }, index) => text >= (values[index - 1]?.text ?? ''));
  if (first.isTimestamp && isSorted()) return { text: redacted`{${ends}}`, isComplete: true, isOrdered: false };
  const hasFewValues = distinct.size <= MAX_COUNTED_VALUES;
  const maxOrderedLength =
    prefersCounts && hasFewValues ? Math.min(maxListLength, MAX_SHORT_LIST_LENGTH) : maxListLength;
  const list = formatValuesInOrder(
    values,
    values.length > MAX_COUNTED_VALUES ? maxOrderedLength : Number.POSITIVE_INFINITY,
  );
  if (list) return { text: redacted`{${list}}`, isComplete: true, isOrdered: true };
  const entries = [...distinct.values()];
  const countsLength = entries.reduce((sum, { value, count }) => sum + `${value.text} ×${count},`.length, 0);
  if (hasFewValues || countsLength <= maxListLength) {
    const counts = entries.map(({ value, count }) => redacted`${formatValue(value)} ×${count}`);
    return { text: redacted`{unordered: ${joinRedacted(counts, redacted`,`)}}`, isComplete: true, isOrdered: false };
  }
  yield;
  const ranked = entries.map(({ value }) => ({ value, magnitude: getMagnitude(value.text) }));
  if (ranked.some(({ magnitude }) => Number.isNaN(magnitude))) {
    return { text: redacted`{${distinct.size} values, ${ends}}`, isComplete: false, isOrdered: false };
  }
  const min = ranked.reduce((a, b) => (b.magnitude < a.magnitude ? b : a)).value;
  const max = ranked.reduce((a, b) => (b.magnitude > a.magnitude ? b : a)).value;
  return {
    text: redacted`{${distinct.size} values, min ${formatValue(min)}, max ${formatValue(max)}}`,
    isComplete: false,
    isOrdered: false,
  };
}

function* describeLines(
  lines: readonly ParsedOutputLine[],
  maxListLength: number,
  prefersCounts: boolean,
): IncrementalTask<ValueDescription> {
  const first = lines[0] as ParsedOutputLine;
  const parts: Redacted[] = [];
  let isComplete = true;
  let isOrdered = true;
  for (const [position, [start, end]] of listConstantRanges(first.values).entries()) {
    parts.push(sliceRedacted(first.text, start, end));
    if (end === undefined) break;
    const description = yield* describeValues(
      lines.map(({ values }) => values[position] as LineValue),
      maxListLength,
      prefersCounts,
    );
    parts.push(description.text);
    isComplete &&= description.isComplete;
    isOrdered &&= description.isOrdered;
  }
  return { text: joinRedacted(parts, redacted``), isComplete, isOrdered };
}

/** Merges `lines`, which have one template. A list of values takes at most `maxListLength` characters. */
export function* mergeLines(
  lines: readonly ParsedOutputLine[],
  maxListLength: number,
): IncrementalTask<ValueDescription> {
  const description = yield* describeLines(lines, maxListLength, false);
  if (description.isOrdered || maxListLength <= MAX_SHORT_LIST_LENGTH) return description;
  // Line order pairs the values of different positions. Once one position has lost it, counts suffice for the others.
  return yield* describeLines(lines, maxListLength, true);
}
