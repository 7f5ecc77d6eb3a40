// Decides which lines of an excerpt are merged.
import type { IncrementalTask } from '../redact/time-slicing.ts';
import { createBlockEntry, type ExcerptEntry, formatEntry, joinLines, TRUNCATION_PATTERN } from './excerpt-entries.ts';
import { type ParsedOutputLine, parseLine, parseTimeOfDay } from './line-values.ts';
import { MAX_SHORT_LIST_LENGTH, mergeLines } from './merged-line.ts';
import { findRecords, type RecordIndexes } from './multiline-records.ts';
import { groupIndexes, RareLineDetector } from './rare-lines.ts';

/** Numbers that keep lines apart: an HTTP or exit status, and the use of a disk that is nearly full. */
const SIGNIFICANT_NUMBER_PATTERN = /(?:" |\b(?:status|code|errno|exit|exited)[=:" (]{1,3})\d{1,3}\b|\b(?:9\d|100)%/gi;
const MIN_MERGED_LINES = 3;
/** The fractions of the budget for one list of values outside a log, and for all blocks around rare lines. */
const LIST_BUDGET_FRACTION = 1 / 4;
const BLOCK_BUDGET_FRACTION = 1 / 3;
/** A record that takes more than this fraction of the budget is shortened line by line, in order. */
const RECORD_BUDGET_FRACTION = 1 / 2;

/** What an earlier excerpt has merged or cut is not merged again: its values and differences are no longer all there. */
const isOriginalLine = ({ kind, text }: ExcerptEntry) => kind === 'line' && !TRUNCATION_PATTERN.test(text);

export const measureEntries = (entries: readonly ExcerptEntry[]): number =>
  entries.reduce((sum, entry) => sum + (entry.kind === 'line' ? entry.text : formatEntry(entry)).length + 1, 0);

/** Merges each run of adjacent lines that are identical but for the time of day in their timestamps. */
export function* mergeRepeatedLines(entries: readonly ExcerptEntry[]): IncrementalTask<ExcerptEntry[]> {
  const result: ExcerptEntry[] = [];
  let run: ParsedOutputLine[] = [];
  function* endRun(end: number): IncrementalTask {
    const originals = entries.slice(end - run.length, end);
    const text = run.length < MIN_MERGED_LINES ? undefined : (yield* mergeLines(run, MAX_SHORT_LIST_LENGTH)).text;
    const merged: ExcerptEntry[] = text === undefined ? originals : [{ kind: 'merged', text, lineCount: run.length }];
    for (const entry of measureEntries(merged) < measureEntries(originals) ? merged : originals) result.push(entry);
    run = [];
  }
  for (const [index, entry] of entries.entries()) {
    if (index % 50 === 0) yield;
    const line = isOriginalLine(entry) && entry.text.trim() ? parseTimeOfDay(entry.text) : undefined;
    if (run.length > 0 && line?.template !== run[0]?.template) yield* endRun(index);
    if (line) run.push(line);
    else result.push(entry);
  }
  yield* endRun(entries.length);
  return result;
}

/** Replaces the block around each rare line by one entry in `slots`, until the blocks take `maxLength` characters. */
function* preserveRareBlocks(
  slots: (ExcerptEntry | undefined)[],
  rareLines: RareLineDetector,
  maxLength: number,
): IncrementalTask {
  let remaining = maxLength;
  for (const index of rareLines.rareValuesByIndex.keys()) {
    yield;
    // The last line stays an entry of its own.
    const block = rareLines.listBlockIndexes(index).filter((member) => member < slots.length - 1);
    // A block that is too long loses its end, and then its start: what names it is usually above the rare line.
    const getLength = () => block.reduce((sum, member) => sum + (slots[member]?.text.length ?? 0) + 1, 0);
    while (block.length > 1 && getLength() > remaining) block.splice(block.at(-1) === index ? 0 : -1, 1);
    const members = block.map((member) => slots[member]);
    if (
      block.length < 2 ||
      !members.every((entry): entry is ExcerptEntry => entry !== undefined && isOriginalLine(entry))
    )
      continue;
    const entry = { ...createBlockEntry(members.map(({ text }) => text)), isRare: true };
    for (const member of block) slots[member] = member === block[0] ? entry : undefined;
    remaining -= formatEntry(entry).length;
  }
}

/** Replaces each record of at most `maxLength` characters, with the blank lines after it, by one entry in `slots`. */
function* preserveRecords(
  slots: (ExcerptEntry | undefined)[],
  records: readonly RecordIndexes[],
  maxLength: number,
): IncrementalTask {
  for (const record of records) {
    yield;
    const indexes = [...record];
    for (let next = (record.at(-1) as number) + 1; slots[next]?.text.trim() === ''; next++) {
      if (slots[next]?.kind !== 'line') break;
      indexes.push(next);
    }
    // The gap of an earlier excerpt ends the record.
    const gapPosition = indexes.findIndex((index) => slots[index]?.kind !== 'line');
    if (gapPosition >= 0) indexes.length = gapPosition;
    const members = indexes.map((index) => slots[index] as ExcerptEntry);
    if (measureEntries(members) > maxLength) continue;
    const entry: ExcerptEntry = {
      kind: 'record',
      text: joinLines(members.map(({ text }) => text)),
      lineCount: members.length,
      isRare: members.some(({ isRare }) => isRare),
    };
    for (const index of indexes) slots[index] = index === indexes[0] ? entry : undefined;
  }
}

interface MergeResult {
  slots: (ExcerptEntry | undefined)[];
  /** Some merged lines were not adjacent. */
  isReordered: boolean;
  /** By line index, the first index of its merged line, if that lists every value in line order. */
  orderedGroupByIndex: Map<number, number>;
}

/**
 * Whether each value can still be attributed to its record: the records outside blocks have one length, and either
 * differ in only one line, or each line in which they differ is merged into one list in record order.
 */
function* areRecordsAligned(
  records: readonly RecordIndexes[],
  lines: readonly ParsedOutputLine[],
  { slots, orderedGroupByIndex }: MergeResult,
): IncrementalTask<boolean> {
  const blockIndexes = new Set(
    slots.flatMap((entry, index) =>
      entry?.kind === 'block' ? Array.from({ length: entry.lineCount }, (_, offset) => index + offset) : [],
    ),
  );
  const lastIndex = lines.length - 1;
  const remaining = records.filter(
    (record) => !record.every((index) => blockIndexes.has(index) || index === lastIndex),
  );
  const recordLength = remaining[0]?.length ?? 0;
  if (remaining.some((record) => record.length !== recordLength || record.some((index) => blockIndexes.has(index))))
    return false;
  const varyingColumns: number[][] = [];
  for (let position = 0; position < recordLength; position++) {
    yield;
    const column = remaining.map((record) => record[position] as number);
    if (new Set(column.map((index) => lines[index]?.text)).size > 1) varyingColumns.push(column);
  }
  if (varyingColumns.length < 2) return true;
  return varyingColumns.every((column) => {
    const members = column.filter((index) => index !== lastIndex);
    return (
      slots[column[0] as number]?.lineCount === members.length &&
      members.every((index) => orderedGroupByIndex.get(index) === column[0])
    );
  });
}

interface LineMergeOptions {
  budget: number;
  /** Whether lines without timestamps may be merged when their values are too many to list. */
  allowsSummaries: boolean;
  /** False if `entries` come from an excerpt whose lines are no longer adjacent. */
  areAdjacent: boolean;
}

/** Merges lines that differ only in their values, unless that splits records. `isReordered` if some were not adjacent. */
export function* mergeSimilarLines(
  entries: readonly ExcerptEntry[],
  { budget, allowsSummaries, areAdjacent }: LineMergeOptions,
) {
  const lines: ParsedOutputLine[] = [];
  const indexes: number[] = [];
  for (const [index, entry] of entries.entries()) {
    if (index % 20 === 0) yield;
    lines.push(parseLine(entry.text));
    if (isOriginalLine(entry)) indexes.push(index);
  }
  const rareLines = new RareLineDetector(lines);
  yield* rareLines.detectRareLines(indexes);
  const getKey = (index: number) => {
    const { template, text } = lines[index] as ParsedOutputLine;
    return `${template}\0${text.match(SIGNIFICANT_NUMBER_PATTERN) ?? ''}\0${rareLines.rareValuesByIndex.get(index) ?? ''}`;
  };

  /** A line of `preservedRecords` is merged only with adjacent lines of the same record. */
  function* mergeGroups(preservedRecords: readonly RecordIndexes[]): IncrementalTask<MergeResult> {
    const slots: (ExcerptEntry | undefined)[] = entries.map((entry, index) =>
      rareLines.rareValuesByIndex.has(index) ? { ...entry, isRare: true } : entry,
    );
    yield* preserveRecords(slots, preservedRecords, budget * RECORD_BUDGET_FRACTION);
    if (areAdjacent) yield* preserveRareBlocks(slots, rareLines, budget * BLOCK_BUDGET_FRACTION);
    const runStartByIndex = new Map<number, number>();
    for (const record of preservedRecords) {
      for (const index of record) {
        if (index % 100 === 0) yield;
        if (slots[index]?.kind !== 'line') continue;
        const continuesRun = index !== record[0] && getKey(index) === getKey(index - 1);
        runStartByIndex.set(index, (continuesRun ? runStartByIndex.get(index - 1) : undefined) ?? index);
      }
    }
    // The last line stays last: it is usually the outcome.
    const candidates = indexes.filter((index) => slots[index]?.kind === 'line' && index < entries.length - 1);
    const result: MergeResult = { slots, isReordered: false, orderedGroupByIndex: new Map() };
    for (const group of yield* groupIndexes(candidates, (index) => `${runStartByIndex.get(index) ?? getKey(index)}`)) {
      if (group.length < MIN_MERGED_LINES) continue;
      const firstIndex = group[0] as number;
      const members = group.map((index) => lines[index] as ParsedOutputLine);
      const isLog = members[0]?.timestamp !== undefined;
      const { text, isComplete, isOrdered } = yield* mergeLines(
        members,
        isLog ? MAX_SHORT_LIST_LENGTH : budget * LIST_BUDGET_FRACTION,
      );
      const merged: ExcerptEntry = {
        kind: 'merged',
        text,
        lineCount: group.length,
        isRare: rareLines.rareValuesByIndex.has(firstIndex),
      };
      const originalLength = members.reduce((sum, member) => sum + member.text.length + 1, 0);
      if (measureEntries([merged]) >= originalLength || !(isComplete || isLog || allowsSummaries)) continue;
      for (const index of group) slots[index] = index === firstIndex ? merged : undefined;
      if (isOrdered) for (const index of group) result.orderedGroupByIndex.set(index, firstIndex);
      result.isReordered ||= group.at(-1) !== firstIndex + group.length - 1;
    }
    return result;
  }

  const records = areAdjacent ? yield* findRecords(lines) : [];
  let result = yield* mergeGroups([]);
  if (!(yield* areRecordsAligned(records, lines, result))) result = yield* mergeGroups(records);
  return { entries: result.slots.filter((entry) => entry !== undefined), isReordered: result.isReordered };
}
