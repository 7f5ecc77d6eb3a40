// Values that stand on a later line than their name.

import { isSecretValue } from '../labelled-values.ts';
import type { ScannedLine } from '../line.ts';
import { createRegex } from '../pattern.ts';
import type { ScanContext } from '../rule.ts';
import type { SecretLabel } from '../secret-names.ts';
import { findValueEnd, findValueRange, type SyntaxContext } from '../value-range.ts';
import { isLikelyPassword, isLikelyRandom, MAX_INSPECTED_LENGTH } from '../values.ts';

/** Marks the value at `start`, if it is one that `name` makes a secret. */
export function markValue(
  line: ScannedLine,
  start: number,
  name: string,
  label: SecretLabel,
  syntaxContext: SyntaxContext,
): void {
  const range = findValueRange(line.text, start, syntaxContext);
  if (!range || /^[[{]\s*$/.test(line.text.slice(start, start + 9))) return;
  const value = line.text.slice(range.start, range.end).slice(0, MAX_INSPECTED_LENGTH);
  if (isSecretValue(name, label, value, range.quoted))
    line.markSpan(range.start, findValueEnd(line.text, range), label.category);
}

/** The sources of expressions for what a record calls its two fields. */
export const NAME_FIELD_SOURCE = '(?:(?:parameter|option|variable|secret|setting|header)_?)?(?:name|key)';
export const VALUE_FIELD_SOURCE = '(?:parameter|option|secret|string|header)?_?value';
/** Allows for the type, description, sensitivity and other fields that can come between a name and its value. */
export const MAX_LINES_BETWEEN_FIELDS = 8;

const NAME_FIELD_PREFIX_PATTERN =
  /(?:(?:name|key)["']?\s*[:=]\s*["']?[\w/-]*|<(?:name|key)>|(?:variable|output) "|\d\) ")$/i;
const VALUE_KEY_PATTERN = createRegex(
  'i',
)`^(?:(?:[+~] )?["']?(?:${VALUE_FIELD_SOURCE}|default)["']?\s*[:=]\s*|<(?:value|string)>|\d+\) |string\(\d+\) )`;
const NEXT_ENTRY_PATTERN = /^(?:- |[}\]]|["']?(?:name|key|valueFrom|operator)\b|<(?:name|key)>)/i;

/** `name: DB_PASSWORD` and then `value: x`, as Kubernetes, ECS, Hadoop, Terraform, Redis and PHP write it. */
export function startNameValueMatcher(
  line: ScannedLine,
  scan: ScanContext,
  name: string,
  label: SecretLabel,
  before: string,
  rest: string,
): void {
  const named = NAME_FIELD_PREFIX_PATTERN.test(before) && /^(?:["']?,?|<\/\w+>|" \{)\s*$/.test(rest);
  if (!named && !/^(?:"?\s*[:=]\s*\{|>|"\]=>)\s*$/.test(rest)) return;
  let remainingLineCount = /^\d+\) |=>$/.test(line.content) ? 1 : MAX_LINES_BETWEEN_FIELDS;
  scan.startMatcher('pair', {
    processLine(next) {
      const key = VALUE_KEY_PATTERN.exec(next.content)?.[0];
      if (!key) return !NEXT_ENTRY_PATTERN.test(next.content) && --remainingLineCount > 0;
      if (/^[|>][+-]?$/.test(next.content.slice(key.length))) startNestedValueMatcher(next, scan, name, label, ': |');
      else markValue(next, next.contentStart + key.length, name, label, 'line');
      // In a diff, the new value follows the old.
      return next.text.startsWith('-');
    },
  });
}

/** A YAML block, list or folded value, a JSON list or an element's text, under a secret-sounding key. */
export function startNestedValueMatcher(
  line: ScannedLine,
  scan: ScanContext,
  name: string,
  label: SecretLabel,
  rest: string,
): void {
  const opening = /^(?:["']?\s*[:=]\s*([|>][+-]?\d?|\[)?|>)\s*$/.exec(rest);
  if (!opening) return;
  const block = opening[1] !== undefined && opening[1] !== '[';
  const indent = line.indent;
  scan.startMatcher('nested', {
    processLine(next) {
      const { content } = next;
      const dash = /^- +/.exec(content)?.[0].length ?? 0;
      if (!content) return block;
      if (/^["']?(?:-----|\$ANSIBLE_VAULT)/.test(content)) return false;
      const inside = next.indent > indent || (dash > 0 && next.indent === indent);
      const entry = /^(?:- +)?["']?[\w.-]+["']?\s*(?::(?:\s|$)|=[^=]|\{)|^[[{#]|^<\/?\w+[ >]/.test(content);
      if (entry || !(inside || (!opening[1] && isLikelyRandom(content)))) return inside && block;
      if (block || (!dash && !opening[1]) || /password/i.test(name) || isLikelyRandom(content.slice(dash))) {
        markValue(next, next.contentStart + dash, name, label, 'line');
      }
      return inside;
    },
  });
}

/** Lines between triple quotes or in a here-document. If no terminator is found, this many are masked. */
const MAX_QUOTED_LINES = 30;

/** A value that opens with a backslash, triple quotes or a here-document's tag, and starts on the next line. */
export function startOpenQuoteMatcher(scan: ScanContext, name: string, label: SecretLabel, rest: string): boolean {
  const opening = /^["']?\s*[:=]\s*(?:\\|("{3}|'{3})|<<[-~]?["']?([A-Z]{2,9})["']?)$/.exec(rest);
  if (!opening) return false;
  const closing = opening[1] ?? opening[2];
  let remainingLineCount = closing ? MAX_QUOTED_LINES : 1;
  scan.startMatcher('nested', {
    processLine(next) {
      if (next.content === closing || next.content.startsWith('-----')) return false;
      markValue(next, next.contentStart, name, label, 'line');
      return --remainingLineCount > 0 && !next.content.endsWith(closing ?? '');
    },
  });
  return true;
}

/** An assignment whose quote is still open at the end of the line. */
const UNCLOSED_QUOTE_PATTERN = /^["']?\s*([:=])\s*(["'])(?!-----)(?:\\.|(?!\2)[^\\])*\\?$/;

/** The later lines of a quoted value. They are marked only if the quote closes, since the first may have been truncated. */
export function startUnclosedQuoteMatcher(
  scan: ScanContext,
  { category }: SecretLabel,
  rest: string,
  syntaxContext: SyntaxContext,
): void {
  const [, separator, quote] = UNCLOSED_QUOTE_PATTERN.exec(rest) ?? [];
  // In `echo "Enter password: "`, the quote closes a string.
  if (!quote || !(syntaxContext === 'line' || (syntaxContext === 'text' && separator === '='))) return;
  const quotePattern = new RegExp(String.raw`(?<!\\)${quote}`);
  const valueLines: ScannedLine[] = [];
  scan.startMatcher('quoted', {
    processLine(next) {
      if (next.content.startsWith('-----')) return false;
      const quoteIndex = next.text.search(quotePattern);
      if (quoteIndex < 0) return valueLines.push(next) < MAX_QUOTED_LINES;
      const opensAnotherValue = /^[^\s;,)]/.test(next.text.slice(quoteIndex + 1));
      if (opensAnotherValue) return false;
      for (const line of [...valueLines, next]) {
        const end = line === next ? quoteIndex : line.text.replace(/\\$/, '').trimEnd().length;
        // A line of the value may be an ordinary word, which must not be masked elsewhere.
        const guessed = !isLikelyPassword(line.text.slice(line.contentStart, end));
        line.markSpan(line.contentStart, end, category, { guessed });
      }
      return false;
    },
    finalize() {},
  });
}
