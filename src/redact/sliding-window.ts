import { ScannedLine } from './line.ts';
import type { IncrementalTask } from './time-slicing.ts';

/** About a millisecond's work for the rules, on usual text. */
export const WINDOW_STRIDE = 16 << 10;
/** The overlap allows for a name or a command before its secret, and for a folded 8,192-bit key after its start. */
const [BEFORE, AFTER] = [2 << 10, 7 << 10];
const VALUE_TAIL_PATTERN = /[^\s"'<>]*/y;

/** Lets `find` mark a line, a long one through overlapping windows. A secret that outruns its window is followed. */
export function* scanInWindows(line: ScannedLine, find: (window: ScannedLine) => void): IncrementalTask {
  const { text } = line;
  if (text.length <= WINDOW_STRIDE + AFTER) return find(line);
  for (let from = 0, followedTo = 0; from < text.length; from += WINDOW_STRIDE) {
    const offset = Math.max(0, from - BEFORE);
    const window = new ScannedLine(text.slice(offset, from + WINDOW_STRIDE + AFTER), '', true);
    find(window);
    for (const span of window.spans) {
      let [start, end] = [span.start + offset, span.end + offset];
      if (end <= from || start >= from + WINDOW_STRIDE) continue;
      // A rule may stop just short of the edge, at half of an escape.
      if (span.end >= window.text.length - 8 && from + WINDOW_STRIDE + AFTER < text.length && end > followedTo) {
        VALUE_TAIL_PATTERN.lastIndex = end;
        VALUE_TAIL_PATTERN.test(text);
        end = followedTo = VALUE_TAIL_PATTERN.lastIndex;
      }
      line.spans.push({ ...span, start, end });
    }
    yield;
  }
}
