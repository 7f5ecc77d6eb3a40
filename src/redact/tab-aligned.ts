// A tab may delimit fields or only align them, and then a row has more or fewer tabs than its header. So text with
// tabs is scanned a second time, as a terminal displays it.
import { ScannedLine } from './line.ts';
import type { CredentialScanner } from './scanner.ts';
import type { IncrementalTask } from './time-slicing.ts';

const TAB_WIDTH = 8;
/** A longer line is no row of an aligned table. */
const MAX_EXPANDED_LINE_LENGTH = 4000;

/** Returns the displayed text, and for each of its offsets the offset in `text`. */
function expandTabs(text: string): { expanded: string; offsets: number[] } {
  let expanded = '';
  const offsets: number[] = [];
  for (let offset = 0; offset < text.length; offset++) {
    expanded += text[offset] === '\t' ? ' '.repeat(TAB_WIDTH - (offsets.length % TAB_WIDTH)) : text[offset];
    while (offsets.length < expanded.length) offsets.push(offset);
  }
  return { expanded, offsets };
}

/** Marks in `lines` what the unused `scanner` finds once tabs are expanded. Returns the lines that gained a span. */
export function* scanWithExpandedTabs(
  lines: readonly ScannedLine[],
  scanner: CredentialScanner,
): IncrementalTask<ScannedLine[]> {
  const copies: ScannedLine[] = [];
  const hasExpandableTab = ({ text }: ScannedLine) => text.length <= MAX_EXPANDED_LINE_LENGTH && text.includes('\t');
  for (const line of lines) {
    const copy = new ScannedLine(
      hasExpandableTab(line) ? expandTabs(line.text).expanded : line.text,
      line.ending,
      true,
    );
    copies.push(copy);
    yield* scanner.scanLine(copy);
    yield;
  }
  scanner.flush();
  const markedLines: ScannedLine[] = [];
  for (const [index, { spans }] of copies.entries()) {
    const line = lines[index] as ScannedLine;
    const spanCount = line.spans.length;
    const offsets = spans.length > 0 && hasExpandableTab(line) ? expandTabs(line.text).offsets : [];
    for (const span of spans) {
      const [start, end] = [offsets[span.start] ?? span.start, (offsets[span.end - 1] ?? span.end - 1) + 1];
      if (!line.spans.some((other) => other.start <= start && other.end >= end))
        line.spans.push({ ...span, start, end });
    }
    if (line.spans.length > spanCount) markedLines.push(line);
    yield;
  }
  return markedLines;
}
