import type { CredentialCategory } from './categories.ts';
import type { RedactionSpan, ScannedLine } from './line.ts';
import { splitWordList } from './pattern.ts';
import type { IncrementalTask } from './time-slicing.ts';
import { isDummyValue, isPathOrUrl } from './values.ts';
import { isMessageWord } from './words.ts';

/** Reads the lines after the one that started it: the body of a key, the rows under a header. */
export interface MultilineMatcher {
  /** Returns whether it must receive the next line too. */
  processLine(line: ScannedLine): boolean;
  /** Present if lines are to be held back until it ends, because it marks them only then. */
  finalize?(): void;
}

export interface ScanContext {
  /** The command whose output this is, if known. */
  readonly command: string;
  /** Ends any other follower of the same name. */
  startMatcher(name: string, follower: MultilineMatcher): void;
  hasMatcher(name: string): boolean;
  /** The credentials in other text: something decoded from this line, or this line joined to those before it. */
  findSpans(text: string): RedactionSpan[];
}

export interface RedactionRule {
  /** The rule is tried only on lines that hold one of these, in any case. */
  readonly keywords: readonly string[];
  /** Sees a long line one window at a time. */
  scanWindow?(line: ScannedLine, scan: ScanContext): void;
  /** Sees it whole, for evidence that can be at any distance from the secret. */
  scanWholeLine?(line: ScannedLine, scan: ScanContext): IncrementalTask;
}

/** A row of a rule table. Each group of `pattern` is a secret; with no groups, the whole match is. */
export interface PatternRuleSpec {
  /** Separated by spaces; within a hint, `·` stands for a space and `→` for a tab. */
  keywords: string;
  pattern: RegExp;
  /** The line must match this too. */
  when?: RegExp;
  accept?: (value: string) => boolean;
}

export const parseKeywords = (hints: string) =>
  splitWordList(hints).map((hint) => hint.replaceAll('·', ' ').replaceAll('→', '\t'));

/** Returns a function that marks the secrets that `pattern` finds in a line, or in a part of it. */
export function createMatcher(
  category: CredentialCategory,
  { pattern, when, accept }: Omit<PatternRuleSpec, 'keywords'>,
) {
  let compiled: RegExp | undefined;
  return (line: ScannedLine, from = 0, to = line.text.length): void => {
    if (when && !when.test(line.text)) return;
    const text = line.text.slice(from, to);
    if (!pattern.test(text)) return;
    compiled ??= new RegExp(pattern, `${pattern.flags}dg`);
    for (let match = compiled.exec(text); match; match = compiled.exec(text)) {
      for (const range of (match.indices ?? []).slice(match.length > 1 ? 1 : 0)) {
        if (!range) continue;
        const quotes = /^(["']).*\1$/.test(text.slice(...range)) ? 1 : 0;
        const [start, end] = [range[0] + quotes, range[1] - quotes];
        const value = text.slice(start, end);
        if (!isDummyValue(value) && (accept?.(value) ?? true)) line.markSpan(from + start, from + end, category);
      }
    }
  };
}

/** Marks a word that has a line to itself. */
export const createStandaloneMatcher = (accept: (value: string) => boolean) =>
  createMatcher('password', { pattern: /^\s*(\S+)\s*$/, accept });

export function createPatternRules(category: CredentialCategory, rows: readonly PatternRuleSpec[]): RedactionRule[] {
  return rows.map((row) => {
    const mark = createMatcher(category, row);
    return { keywords: parseKeywords(row.keywords), scanWindow: (line) => mark(line) };
  });
}

/** After a line that matches `opening`, looks for `pattern` in it and in the next few lines. */
export function createProximityRule(
  hints: string,
  opening: RegExp,
  lines: number,
  mark: ReturnType<typeof createMatcher>,
): RedactionRule {
  return {
    keywords: parseKeywords(hints),
    scanWindow(line, scan) {
      if (!opening.test(line.text)) return;
      mark(line);
      let left = lines;
      scan.startMatcher(hints, {
        processLine(next) {
          mark(next);
          return --left > 0;
        },
      });
    },
  };
}

/** One argument or setting: quoted, or up to the next space. A group, for use in a row's pattern. */
export const VALUE_SOURCE = String.raw`("[^"]{1,999}"|'[^']{1,999}'|[^\s"']\S*?(?=["']?[;,]?(?:\s|$)))`;
/** A quoted string, in which a quote is escaped by doubling or with a backslash. A group. */
export const QUOTED_STRING_SOURCE = String.raw`('(?:[^'\\]|''|\\.){1,999}'|"(?:[^"\\]|\\.){1,999}")`;

export const isSecretCandidate = (value: string) => !isMessageWord(value) && !isPathOrUrl(value);
