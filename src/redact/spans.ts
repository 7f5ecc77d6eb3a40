// Converts the spans that were marked on a line to the ranges that are replaced.
import { CREDENTIAL_CATEGORIES, WITHHELD_CATEGORY } from './categories.ts';
import { type RedactionSpan, ScannedLine } from './line.ts';
import { PLACEHOLDER_PATTERN } from './placeholder.ts';
import { type RedactionPolicy, shouldRedact } from './policy.ts';
import { scanInWindows } from './sliding-window.ts';
import type { StructuralRule } from './structural.ts';
import type { IncrementalTask } from './time-slicing.ts';

const CATEGORY_PRECEDENCE: readonly string[] = [WITHHELD_CATEGORY, ...CREDENTIAL_CATEGORIES];
const getCategoryRank = ({ category }: RedactionSpan) =>
  CATEGORY_PRECEDENCE.indexOf(category) + 1 || CATEGORY_PRECEDENCE.length + 1;
const compareByStart = (a: RedactionSpan, b: RedactionSpan) => a.start - b.start || b.end - a.end;

/** In order, with spans that overlap joined into one, so that no part of either is left. */
export function mergeSpans(spans: RedactionSpan[]): RedactionSpan[] {
  const result: RedactionSpan[] = [];
  for (const span of spans.sort(compareByStart)) {
    const last = result.at(-1);
    if (!last || span.start >= last.end) result.push(span);
    else
      result[result.length - 1] = {
        ...(getCategoryRank(span) < getCategoryRank(last) ? span : last),
        start: last.start,
        end: Math.max(last.end, span.end),
      };
  }
  return result;
}

/** What the profile's own rules and the structural rules find in the text between `taken`. */
export function* findProfileSpans(
  line: ScannedLine,
  taken: RedactionSpan[],
  policy: RedactionPolicy,
  structural: readonly StructuralRule[],
): IncrementalTask<RedactionSpan[]> {
  if (structural.length + policy.customRules.length === 0) return [];
  let text = '';
  for (const { start, end } of taken) text += line.text.slice(text.length, start) + '*'.repeat(end - start);
  const rest = new ScannedLine(text + line.text.slice(text.length), '', true);
  yield* scanInWindows(rest, (window) => markProfileMatches(window, policy, structural));
  return subtractRanges(mergeSpans(rest.spans), taken, rest.text);
}

function markProfileMatches(line: ScannedLine, policy: RedactionPolicy, structural: readonly StructuralRule[]): void {
  const { text } = line;
  const add = (category: string, start: number, end: number) => {
    if (shouldRedact(policy, category, text.slice(start, end)))
      line.markSpan(start, end, category, { restorable: true });
  };
  for (const { category, credential, findMatches } of policy.customRules)
    if (!credential) findMatches(text, (start, end) => add(category, start, end));
  for (const { category, prefilter, pattern, accept } of structural) {
    if (prefilter && !prefilter.test(text)) continue;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const value = match[1] ?? match[0];
      if (accept?.(value) ?? true) add(category, pattern.lastIndex - value.length, pattern.lastIndex);
    }
  }
}

/** The parts of `spans` that are outside `excludedRanges` and are not trivial. Both are in order. */
function subtractRanges(
  spans: RedactionSpan[],
  excludedRanges: readonly { start: number; end: number }[],
  text: string,
): RedactionSpan[] {
  if (excludedRanges.length === 0) return spans;
  const parts: RedactionSpan[] = [];
  let next = 0;
  for (const span of spans) {
    const keep = (start: number, end: number) =>
      /[\p{L}\p{N}]/u.test(text.slice(start, end)) && parts.push({ ...span, start, end });
    while ((excludedRanges[next]?.end ?? Number.POSITIVE_INFINITY) <= span.start) next++;
    let from = span.start;
    for (
      let at = next, excludedRange = excludedRanges[at];
      excludedRange && excludedRange.start < span.end;
      excludedRange = excludedRanges[++at]
    ) {
      keep(from, excludedRange.start);
      from = excludedRange.end;
    }
    keep(from, span.end);
  }
  return parts;
}

/** The same spans as offsets in the line's source, less the placeholders that it came with. */
export function mapSpansToSource(line: ScannedLine, spans: RedactionSpan[]): RedactionSpan[] {
  spans.sort(compareByStart);
  if (line.text === line.source) return spans;
  const offset = line.createOffsetMapper();
  const moved = spans.map((span) => ({ ...span, start: offset(span.start + 1) - 1, end: offset(span.end) }));
  const excludedRanges = Array.from(line.source.matchAll(PLACEHOLDER_PATTERN), ({ 0: found, index }) => ({
    start: index,
    end: index + found.length,
  }));
  return subtractRanges(moved, excludedRanges, line.source);
}
