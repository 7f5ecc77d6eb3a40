// The ways to build on redacted text without redacting it again. None of them takes a plain string.
import { castToRedacted, type Redacted } from './brand.ts';
import { PLACEHOLDER_PATTERN } from './placeholder.ts';

export type { Redacted };

/** A template whose literal parts are source text, and whose substitutions are already redacted. */
export function redacted(literals: TemplateStringsArray, ...substitutions: (Redacted | number)[]): Redacted {
  return castToRedacted(String.raw({ raw: literals }, ...substitutions));
}

export function joinRedacted(parts: readonly Redacted[], separator: Redacted): Redacted {
  return castToRedacted(parts.join(separator));
}

export function splitRedactedLines(text: Redacted): Redacted[] {
  return text.split(/\r?\n/).map(castToRedacted);
}

export function stringifyRedacted(record: Record<string, Redacted>): Redacted {
  return castToRedacted(JSON.stringify(record));
}

/** Like `slice`, but leaves out a placeholder or surrogate pair that either end would cut in half. */
export function sliceRedacted(text: Redacted, start: number, end = text.length): Redacted {
  const absolute = (index: number) => Math.trunc(index < 0 ? Math.max(0, text.length + index) : index);
  const from = findIndivisibleRange(text, absolute(start)).end;
  return castToRedacted(text.slice(from, findIndivisibleRange(text, absolute(end)).start));
}

const MAX_PLACEHOLDER_LENGTH = 64;

function findIndivisibleRange(text: string, cut: number): { start: number; end: number } {
  if ((text.codePointAt(cut - 1) ?? 0) > 0xffff) return { start: cut - 1, end: cut + 1 };
  const offset = Math.max(0, cut - MAX_PLACEHOLDER_LENGTH);
  for (const match of text.slice(offset, cut + MAX_PLACEHOLDER_LENGTH).matchAll(PLACEHOLDER_PATTERN)) {
    const start = offset + match.index;
    const end = start + match[0].length;
    if (start < cut && cut < end) return { start, end };
  }
  return { start: cut, end: cut };
}
