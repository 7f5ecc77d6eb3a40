// Finds the lines that deviate from otherwise uniform ones, and the block of structured text that each belongs to.
import type { IncrementalTask } from '../redact/time-slicing.ts';
import { DATE_PATTERN, getMagnitude, type ParsedOutputLine } from './line-values.ts';

/** Fewer lines than this have no usual value. */
const MIN_SAMPLE_SIZE = 5;
/** A value in at most this fraction of the lines, or in only one, is rare. */
const MAX_RARE_FRACTION = 0.05;
/** The usual values must cover this fraction of the lines. */
const MIN_COMMON_FRACTION = 0.8;
const MAX_COMMON_VALUES = 3;
/** A log field with more distinct rare values than this is summarised by its range instead. */
const MAX_RARE_LOG_VALUES = 8;
/** How far a block may extend above and below its rare line. */
const MAX_BLOCK_RADIUS = 40;

/** The positions in `texts` of rare values, where a few usual values cover most of them. */
function findRareValues(texts: readonly string[]): number[] {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  const isRare = (count = 0) => count <= Math.max(1, texts.length * MAX_RARE_FRACTION);
  const usualCounts = [...counts.values()].filter((count) => !isRare(count));
  const usualTotal = usualCounts.reduce((sum, count) => sum + count, 0);
  if (usualCounts.length > MAX_COMMON_VALUES || usualTotal < texts.length * MIN_COMMON_FRACTION) return [];
  return [...texts.keys()].filter((position) => isRare(counts.get(texts[position] as string)));
}

/** The positions in `numbers` that break an otherwise arithmetic sequence. */
function findSequenceBreaks(numbers: readonly number[]): number[] {
  const middle = numbers.length >> 1;
  // Three steps, since one deviating value changes two.
  const steps = [-1, 0, 1].map((offset) => (numbers[middle + offset + 1] ?? 0) - (numbers[middle + offset] ?? 0));
  for (const step of new Set(steps.filter(Boolean))) {
    const breaks = findRareValues(numbers.map((number, position) => String(number - position * step)));
    if (breaks.length > 0) return breaks;
  }
  return [];
}

/** The positions of the lowest or highest of `numbers`, where it is further from the rest than they are from each other. */
function findOutliers(numbers: readonly number[], areDates: boolean): number[] {
  const sorted = Float64Array.from(numbers).sort();
  const [min = 0, low = 0] = sorted;
  const [high = 0, max = 0] = sorted.slice(-2);
  // The earliest date is the first to expire, or the oldest backup.
  const isMinRare = low - min > high - low || (areDates && min < low);
  return [...(isMinRare ? [numbers.indexOf(min)] : []), ...(max - high > high - low ? [numbers.indexOf(max)] : [])];
}

/** The positions in `texts` of values that deviate from the others. */
function* findDeviations(texts: readonly string[], isLog: boolean): IncrementalTask<number[]> {
  const candidates = findRareValues(texts);
  const isNoise = isLog && new Set(candidates.map((position) => texts[position])).size > MAX_RARE_LOG_VALUES;
  const rare = isNoise ? [] : candidates;
  yield;
  const numbers = texts.map(getMagnitude);
  if (numbers.some(Number.isNaN)) return rare;
  yield;
  const outliers = findOutliers(numbers, DATE_PATTERN.test(texts[0] ?? ''));
  yield;
  return [...new Set([...rare, ...outliers, ...(isLog ? [] : findSequenceBreaks(numbers))])];
}

export function* groupIndexes(
  indexes: Iterable<number>,
  getKey: (index: number) => string,
): IncrementalTask<number[][]> {
  const groups = new Map<string, number[]>();
  for (const index of indexes) {
    if (index % 100 === 0) yield;
    const key = getKey(index);
    const group = groups.get(key) ?? [];
    group.push(index);
    groups.set(key, group);
  }
  return [...groups.values()];
}

export const getIndent = ({ text }: ParsedOutputLine) => text.length - text.trimStart().length;

/** A line's indentation and first word: the directive or key that it sets. */
export const getDirective = ({ text }: ParsedOutputLine) =>
  /^[^\p{L}]{0,80}[\p{L}_.-]{0,80}/u.exec(text)?.[0].replace(/\d+/g, '0') ?? '';

export class RareLineDetector {
  /** By line index, the rare values of that line. Lines with different ones are never merged. */
  readonly rareValuesByIndex = new Map<number, string>();
  readonly #lines: readonly ParsedOutputLine[];
  /** By line index, the indexes of all lines with the same directive. */
  readonly #siblings = new Map<number, readonly number[]>();

  constructor(lines: readonly ParsedOutputLine[]) {
    this.#lines = lines;
  }

  #getLine(index: number): ParsedOutputLine {
    return this.#lines[index] as ParsedOutputLine;
  }

  #markRare(index: number, description: string): void {
    this.rareValuesByIndex.set(index, `${this.rareValuesByIndex.get(index) ?? ''}\n${description}`);
  }

  /** Compares the lines at `indexes`: by their values, and in text without timestamps by their words too. */
  *detectRareLines(indexes: readonly number[]): IncrementalTask {
    for (const group of yield* groupIndexes(indexes, (index) => this.#getLine(index).template)) {
      if (group.length < MIN_SAMPLE_SIZE) continue;
      const { values, timestamp } = this.#getLine(group[0] as number);
      for (const [position, { isTimestamp }] of values.entries()) {
        if (isTimestamp) continue;
        yield;
        const texts = group.map((index) => this.#getLine(index).values[position]?.text ?? '');
        const rare = yield* findDeviations(texts, timestamp !== undefined);
        for (const member of rare) this.#markRare(group[member] as number, `${position} ${texts[member]}`);
      }
    }
    const structured = indexes.filter((index) => !this.#getLine(index).timestamp);
    for (const group of yield* groupIndexes(structured, (index) => getDirective(this.#getLine(index)))) {
      if (group.length < MIN_SAMPLE_SIZE) continue;
      yield;
      for (const index of group) this.#siblings.set(index, group);
      const templates = group.map((index) => this.#getLine(index).template);
      for (const member of findRareValues(templates)) this.#markRare(group[member] as number, 'words');
    }
  }

  /** The outermost repeated line above `index` that it is indented under, such as `server {`. */
  #findBlockStart(index: number): number | undefined {
    let indent = getIndent(this.#getLine(index));
    let start: number | undefined;
    for (let above = index - 1; above >= Math.max(0, index - MAX_BLOCK_RADIUS); above--) {
      const line = this.#getLine(above);
      if (!line.text.trim() || getIndent(line) >= indent) continue;
      indent = getIndent(line);
      // The nearest heading counts even if its name is unique, as a key in YAML is.
      if (start === undefined || this.#siblings.has(above)) start = above;
    }
    return start;
  }

  /** The indexes of the lines that say what the line at `index` applies to. A log line or table row needs no others. */
  listBlockIndexes(index: number): number[] {
    const siblings = this.#siblings.get(index);
    if (!siblings) return [index];
    const blockStart = this.#findBlockStart(index);
    const isOutside = (other: number) =>
      blockStart === undefined
        ? this.#siblings.get(other) === siblings || !this.#getLine(other).text.trim()
        : getIndent(this.#getLine(other)) <= getIndent(this.#getLine(blockStart));
    let [start, end] = [blockStart ?? index, index + 1];
    while (blockStart === undefined && start > Math.max(0, index - MAX_BLOCK_RADIUS) && !isOutside(start - 1)) start--;
    while (end < Math.min(this.#lines.length, index + MAX_BLOCK_RADIUS) && !isOutside(end)) end++;
    if (blockStart !== undefined && /^\s*(\}|\]|<\/)/.test(this.#lines[end]?.text ?? '')) end++;
    return Array.from({ length: end - start }, (_, offset) => start + offset);
  }
}
