// A secret-sounding name and its value, in any syntax: env, YAML, JSON, INI, HCL, XML, code, flags, tables and prose.

import { isSecretValue } from '../labelled-values.ts';
import type { ScannedLine } from '../line.ts';
import { buildAlternation, createRegex } from '../pattern.ts';
import { parseKeywords, type RedactionRule, type ScanContext } from '../rule.ts';
import { getSecretLabel, MAX_NAME_LENGTH, SECRET_NAME_KEYWORDS, SECRET_NAME_SUFFIXES } from '../secret-names.ts';
import { findValueEnd, findValueRange, type SyntaxContext } from '../value-range.ts';
import { MAX_INSPECTED_LENGTH } from '../values.ts';
import {
  startNameValueMatcher,
  startNestedValueMatcher,
  startOpenQuoteMatcher,
  startUnclosedQuoteMatcher,
} from './multiline-values.ts';
import { type AssignmentCandidate, isCodeReference, SEPARATOR_RULES } from './separators.ts';

const NAME_END_PATTERN = createRegex(
  'gi',
)`(?:${SECRET_NAME_KEYWORDS.join('|')})[\w.-]*|[_-](?:${SECRET_NAME_SUFFIXES.join('|')})(?=["']? ?[=:])`;
/** "password for root from", "authentication failed for": a sentence that goes on, and leads to no value. */
const SENTENCE_CONTINUATION_PATTERN =
  / (?:(?:for|of) (?:invalid )?(?:user )?[\w.-]+ (?:from|on|in|by|with|at)|authentication|failure;?|failed|expired|not) /y;
const NAME_CHARACTER_PATTERN = /[\w.-]/;
const LINE_PREFIX_PATTERN = createRegex()`^[\s#;/*>+-]*(?:${buildAlternation('export set setenv ENV ARG option env local readonly declare')} (?:-\w+ )?)?$`;

function detectSyntaxContext(line: ScannedLine, start: number, before: string): SyntaxContext {
  if (/[?&]$|&amp;$|\\u0026$/.test(before)) return 'query';
  if (/\S; ?$/.test(before)) return 'list';
  if (/["']$/.test(before)) return 'string';
  return start < MAX_INSPECTED_LENGTH &&
    LINE_PREFIX_PATTERN.test(line.text.slice(Math.min(line.contentStart, start), start))
    ? 'line'
    : 'text';
}

/** A program such as gpasswd, or a switch such as --without-passwd. Neither takes a password as its next word. */
const VALUELESS_NAME_PATTERN = /^(?:g|ch|chg|k|yp|smb|ht|mk|ldap)passwd$|^--(?:with|without|no|enable|disable|ask)-/;
const FUNCTION_WORD_PATTERN = /^ (?:to|the|of|for|in|is|and|or|that|from|with|when)\b/;

/** Whether a plain word that only a space joins to its name may be prose. It is then masked on that line alone. */
function mayBeProse({ name, separator, value, quoted, after }: AssignmentCandidate): boolean {
  if (quoted || separator.trim() !== '' || !/^#?[A-Za-z][a-z]+[.,]?$/.test(value)) return false;
  return value.startsWith('#') || VALUELESS_NAME_PATTERN.test(name) || FUNCTION_WORD_PATTERN.test(after);
}

/** Marks the value of the name between `start` and `end`, and returns where to go on from. */
function markAssignedValue(line: ScannedLine, scan: ScanContext, start: number, end: number): number {
  const { text } = line;
  let name = text.slice(start, end);
  // "API key", "Unseal Key", "public key"
  if (/^secret$/i.test(name) && text.startsWith(' ID', end)) return markAssignedValue(line, scan, start, end + 3);
  if (/^(?:key|phrase)$/i.test(name)) {
    const longer = (/[a-z]+ $/i.exec(text.slice(Math.max(0, start - 16), start))?.[0] ?? '') + name;
    if (getSecretLabel(longer)?.needs !== 'random') name = longer;
  }
  const label = getSecretLabel(name);
  if (!label) return end;
  SENTENCE_CONTINUATION_PATTERN.lastIndex = end;
  if (SENTENCE_CONTINUATION_PATTERN.test(text)) return end;
  const before = text.slice(Math.max(0, start - 80), start);
  const syntaxContext = detectSyntaxContext(line, start, before);
  const rest = text.length - end < MAX_INSPECTED_LENGTH ? text.slice(end).replace(/\s#\s.*/, '') : undefined;
  if (rest !== undefined && label.needs !== 'random')
    startUnclosedQuoteMatcher(scan, label, text.slice(end), syntaxContext);
  if (rest !== undefined && rest.length < 20) {
    if (startOpenQuoteMatcher(scan, name, label, rest)) return end;
    startNameValueMatcher(line, scan, name, label, before, rest);
    startNestedValueMatcher(line, scan, name, label, rest);
  }
  for (const [pattern, accepts] of SEPARATOR_RULES) {
    pattern.lastIndex = end;
    const separator = pattern.exec(text)?.[0];
    if (!separator) continue;
    const range = findValueRange(text, pattern.lastIndex, syntaxContext);
    if (!range) return end;
    const value = text.slice(range.start, Math.min(range.end, range.start + MAX_INSPECTED_LENGTH));
    const after = text.slice(range.end, range.end + 80);
    const found = { name, label, before, separator, syntaxContext, value, quoted: range.quoted, after };
    if (
      !isSecretValue(name, label, value, range.quoted || separator === '=') ||
      isCodeReference(found) ||
      !accepts(found)
    )
      return end;
    const valueEnd = findValueEnd(text, range);
    line.markSpan(range.start, valueEnd, label.category, { guessed: mayBeProse(found) });
    // A plan shows a change as "old" -> "new".
    const changed = /^" [-=]> "/.test(after) ? findValueRange(text, valueEnd + 5, 'text') : undefined;
    if (changed) line.markSpan(changed.start, changed.end, label.category);
    return changed?.end ?? valueEnd;
  }
  return end;
}

/** This many names within one value's length, or half as many again if parted, are masked unjudged: judging is slow. */
const DENSE_NAME_THRESHOLD = 16;
function isCrowded(text: string, at: number): boolean {
  const lookahead = text.slice(at, at + MAX_INSPECTED_LENGTH);
  return (
    (lookahead.match(NAME_END_PATTERN)?.length ?? 0) >=
    (/[\s"',;&]/.test(lookahead) ? DENSE_NAME_THRESHOLD * 1.5 : DENSE_NAME_THRESHOLD)
  );
}

export const ASSIGNMENT_RULE: RedactionRule = {
  keywords: [
    ...SECRET_NAME_KEYWORDS,
    ...SECRET_NAME_SUFFIXES.flatMap((word) =>
      parseKeywords(`_${word}= _${word}·= _${word}: _${word}" -${word}: -${word}= -${word}"`),
    ),
  ],
  scanWindow(line, scan) {
    const { text } = line;
    for (let from = 0, names = 0; ; ) {
      NAME_END_PATTERN.lastIndex = from;
      const match = NAME_END_PATTERN.exec(text);
      if (!match) return;
      if (++names % DENSE_NAME_THRESHOLD === 0 && isCrowded(text, match.index)) {
        // Any of them may have its value further on.
        return line.markSpan(match.index, text.length, 'password', { guessed: true });
      }
      let start = match.index;
      while (
        start > from &&
        match.index - start < MAX_NAME_LENGTH &&
        NAME_CHARACTER_PATTERN.test(text[start - 1] as string)
      )
        start--;
      // The n of an escaped line break is no part of the name, nor is a diff's sign or grep's line number.
      if (text[start - 1] === '\\' && start < match.index) start++;
      if (
        /^[^a-z]|-/i.test(text.slice(start, match.index)) &&
        start < line.contentStart &&
        line.contentStart <= match.index
      )
        start = line.contentStart;
      const end = match.index + match[0].length;
      from = text[end - 1] === '.' && text[end - 2] !== '.' ? end : markAssignedValue(line, scan, start, end);
    }
  },
};
