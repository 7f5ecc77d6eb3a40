// The units of an excerpt, and their notation. An excerpt can be shortened again, so the notation is also parsed.
import { joinRedacted, type Redacted, redacted, sliceRedacted } from '../redact/redacted.ts';

export interface ExcerptEntry {
  /**
   * `line` is one original line; `merged`, similar lines; `block`, adjacent lines among reordered ones;
   * `record`, a multi-line record that is kept or left out whole; `gap`, lines that were left out.
   */
  readonly kind: 'line' | 'merged' | 'block' | 'record' | 'gap';
  readonly text: Redacted;
  /** How many original lines it stands for. */
  readonly lineCount: number;
  /** It shows a value that deviates from those of similar lines. */
  readonly isRare?: boolean;
}

/** Starts an excerpt in which lines have been merged with others that were not adjacent. */
export const MERGE_NOTICE = redacted`[Similar lines are merged, so order is not kept. {} lists their values.]`;

const MERGED_PATTERN = / ?\[(\d{1,9}) (?:lines like this|blank lines)\]$/;
const GAP_PATTERN = /^\[(\d{1,9}) lines left out\]$/;
const BLOCK_PATTERN = /^\[(\d{1,3}) adjacent lines:\]$/;
export const TRUNCATION_PATTERN = /\[… (\d{1,9}) characters left out …\]/;

export const joinLines = (lines: readonly Redacted[]) => joinRedacted(lines, redacted`\n`);

export const createLineEntry = (text: Redacted): ExcerptEntry => ({ kind: 'line', text, lineCount: 1 });

export const createGapEntry = (lineCount: number): ExcerptEntry => ({ kind: 'gap', text: redacted``, lineCount });

export const createBlockEntry = (lines: readonly Redacted[]): ExcerptEntry => ({
  kind: 'block',
  text: joinLines(lines),
  lineCount: lines.length,
});

/** Returns the entry that starts at `lines[index]`, and how many of `lines` it takes. */
export function parseEntry(lines: readonly Redacted[], index: number): [entry: ExcerptEntry, length: number] {
  const line = lines[index] as Redacted;
  if (!line.endsWith(']')) return [createLineEntry(line), 1];
  const gap = GAP_PATTERN.exec(line);
  if (gap) return [createGapEntry(Number(gap[1])), 1];
  const merged = MERGED_PATTERN.exec(line);
  if (merged) return [{ kind: 'merged', text: sliceRedacted(line, 0, merged.index), lineCount: Number(merged[1]) }, 1];
  const blockLength = Number(BLOCK_PATTERN.exec(line)?.[1] ?? 0);
  if (blockLength === 0 || index + blockLength >= lines.length) return [createLineEntry(line), 1];
  return [{ ...createBlockEntry(lines.slice(index + 1, index + 1 + blockLength)), isRare: true }, blockLength + 1];
}

/** Cuts the middle out of `text`. The count includes what an earlier cut removed. */
function truncateMiddle(text: Redacted, maxLength: number): Redacted {
  if (text.length <= maxLength) return text;
  const half = Math.floor(maxLength / 2);
  const earlier = TRUNCATION_PATTERN.exec(text);
  const head = sliceRedacted(text, 0, Math.min(half, earlier?.index ?? half));
  const tail = sliceRedacted(text, Math.max(text.length - half, earlier ? earlier.index + earlier[0].length : 0));
  const fullLength = earlier ? text.length - earlier[0].length + Number(earlier[1]) : text.length;
  return redacted`${head}[… ${fullLength - head.length - tail.length} characters left out …]${tail}`;
}

/** A line, merged or not, is cut to about `maxLineLength` characters. */
export function formatEntry(
  { kind, text, lineCount }: ExcerptEntry,
  maxLineLength = Number.POSITIVE_INFINITY,
): Redacted {
  switch (kind) {
    case 'line':
      return truncateMiddle(text, maxLineLength);
    case 'merged':
      return text
        ? redacted`${truncateMiddle(text, maxLineLength)} [${lineCount} lines like this]`
        : redacted`[${lineCount} blank lines]`;
    case 'block':
      return redacted`[${lineCount} adjacent lines:]\n${text}`;
    case 'record':
      return text;
    case 'gap':
      return redacted`[${lineCount} lines left out]`;
  }
}
