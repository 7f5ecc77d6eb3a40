import { type Redacted, splitRedactedLines } from '../redact/redacted.ts';
import { type IncrementalTask, runTimeSliced } from '../redact/time-slicing.ts';
import {
  createGapEntry,
  type ExcerptEntry,
  formatEntry,
  joinLines,
  MERGE_NOTICE,
  parseEntry,
} from './excerpt-entries.ts';
import { measureEntries, mergeRepeatedLines, mergeSimilarLines } from './similar-lines.ts';

const ERROR_PATTERN =
  /error|fail|fatal|panic|denied|refused|emerg|crit|exception|traceback|cannot|can't|could ?n[o']t|unable|not found|no such|no space|out of memory|in use|timed? ?out|killed|segfault|backoff|invalid|expired|warn|(" |status[=:" ]{1,3})5\d\d\b|\b100%/i;

/** The length of the line that counts a gap, which an entry from the middle of the text may add. */
const GAP_NOTICE_LENGTH = 25;

/** Selects the last line, rare values, merged lines, the tail, the head and errors, in that order, and counts gaps. */
function* selectEntries(entries: readonly ExcerptEntry[], budget: number): IncrementalTask<Redacted[]> {
  const maxLineLength = Math.max(80, Math.floor(budget / Math.min(entries.length, 6)));
  const selected = new Map<number, Redacted>();
  let used = 0;
  const select = (indexes: readonly number[], limit: number, overhead: number) => {
    for (const index of indexes) {
      if (selected.has(index)) continue;
      const entry = entries[index] as ExcerptEntry;
      const text = formatEntry(entry, entry.kind === 'merged' ? Math.max(maxLineLength, budget * 0.4) : maxLineLength);
      if (selected.size > 0 && used + text.length + overhead > limit) return;
      selected.set(index, text);
      used += text.length + overhead;
    }
  };
  const forward: number[] = [];
  const errors: number[] = [];
  for (const [index, { kind, text }] of entries.entries()) {
    if (index % 50 === 0) yield;
    if (kind !== 'gap') forward.push(index);
    if (ERROR_PATTERN.test(text)) errors.push(index);
  }
  const backward = forward.toReversed();
  select(backward.slice(0, 1), budget, 1);
  const lastLength = used;
  select(
    forward.filter((index) => entries[index]?.isRare),
    used + (budget - used) * 0.7,
    GAP_NOTICE_LENGTH,
  );
  const getLineCount = (index: number) => (entries[index] as ExcerptEntry).lineCount;
  const merged = forward.filter((index) => entries[index]?.kind === 'merged');
  select(
    merged.sort((a, b) => getLineCount(b) - getLineCount(a)),
    used + (budget - used) * 0.4,
    GAP_NOTICE_LENGTH,
  );
  const reserved = used - lastLength;
  const getLimit = (share: number) => reserved + (budget - reserved) * share;
  select(backward, getLimit(0.3), 1);
  select(forward, getLimit(0.45), 1);
  // The first error is often the cause, and the last the outcome.
  select(errors, getLimit(0.7), GAP_NOTICE_LENGTH);
  select(errors.toReversed(), getLimit(0.9), GAP_NOTICE_LENGTH);
  select(backward, budget, 1);

  const texts: Redacted[] = [];
  let omittedCount = 0;
  const endGap = () => {
    if (omittedCount > 0) texts.push(formatEntry(createGapEntry(omittedCount)));
    omittedCount = 0;
  };
  for (const [index, { lineCount }] of entries.entries()) {
    const text = selected.get(index);
    if (text === undefined) omittedCount += lineCount;
    else {
      endGap();
      texts.push(text);
    }
  }
  endGap();
  return texts;
}

function* shortenText(text: Redacted, budget: number): IncrementalTask<Redacted> {
  const lines = splitRedactedLines(text);
  if (text.length <= budget) return joinLines(lines);
  let hasNotice = lines[0] === MERGE_NOTICE;
  const parsed: ExcerptEntry[] = [];
  for (let index = hasNotice ? 1 : 0; index < lines.length; ) {
    if (index % 500 === 0) yield;
    const [entry, length] = parseEntry(lines, index);
    parsed.push(entry);
    index += length;
  }
  let entries = yield* mergeRepeatedLines(parsed);
  const length = measureEntries(entries);
  if (length > budget) {
    // Rows of a table also differ only in their values, so those are summarised only if most rows would be left out.
    const merged = yield* mergeSimilarLines(parsed, {
      budget,
      allowsSummaries: length > 2 * budget,
      areAdjacent: !hasNotice,
    });
    // The notice would take most of a small budget.
    if (!merged.isReordered || hasNotice || budget >= 4 * MERGE_NOTICE.length) {
      entries = merged.entries;
      hasNotice ||= merged.isReordered;
    }
  }
  const notice = hasNotice ? [MERGE_NOTICE] : [];
  const remaining = budget - (hasNotice ? MERGE_NOTICE.length : 0);
  const fits = measureEntries(entries) <= remaining;
  return joinLines([
    ...notice,
    ...(fits ? entries.map((entry) => formatEntry(entry)) : yield* selectEntries(entries, remaining)),
  ]);
}

/** Shortens redacted text, or an earlier excerpt, to about `budget` characters, and states what it merged or left out. */
export function truncateOutput(text: Redacted, budget: number): Promise<Redacted> {
  return runTimeSliced(shortenText(text, budget));
}
