// Statements that set a password, as they are typed and as servers log them.
import type { ScannedLine } from '../line.ts';
import { createRegex } from '../pattern.ts';
import {
  createMatcher,
  createPatternRules,
  createProximityRule,
  QUOTED_STRING_SOURCE,
  type RedactionRule,
} from '../rule.ts';
import { isSecretName } from '../secret-names.ts';
import { type IncrementalTask, runSync } from '../time-slicing.ts';
import { isDummyValue } from '../values.ts';

const STATEMENT_RULES = createPatternRules('password', [
  {
    keywords: 'identified',
    pattern: createRegex(
      'i',
    )`\bidentified (?:(?:with|via) \S{1,40} )?(?:by|as|using) (?:password |values )?(?:${QUOTED_STRING_SOURCE}|(?!random\b)([\w#$!@%^*+.-]+)(?=\s*;|\s*$| (?:default|account|profile|replace|container|quota)\b))(?: replace ${QUOTED_STRING_SOURCE})?`,
    when: /\b(?:user|grant|role|link|database)\b|^\s*(?:->\s*)?identified/i,
  },
  { keywords: 'identified', pattern: createRegex('i')`\bidentified by \\+["']([^\\]{1,256})\\` },
  {
    keywords: 'password',
    pattern: createRegex(
      'i',
    )`\b(?:(?:user|role|login|with|encrypted)\b[^;]{0,120}?\bpassword\s{1,9}[EN]?|password\s?\(|set password\b[^=;]{0,120}=\s?)${QUOTED_STRING_SOURCE}`,
    when: /\b(?:create|alter|set|update|grant|insert|select|with)\b/i,
  },
  { keywords: 'conn· connect·', pattern: /(?:^|> )conn(?:ect)? \w{1,40}\/("[^"]+"|[^\s"/@]+)(?=@|\s+as\b|;?\s*$)/i },
  {
    keywords: 'crypt(',
    pattern: createRegex(
      'i',
    )`\bcrypt\(${QUOTED_STRING_SOURCE}|_(?:en|de)crypt\([^,()]{1,99},\s?${QUOTED_STRING_SOURCE}`,
  },
]);

/** Marks the rows from `from` on. `secret` says of each column whether it holds secrets. */
function* markRows(line: ScannedLine, from: number, secret: boolean[]): IncrementalTask {
  let [depth, column] = [0, 0];
  for (const { 0: token, index } of line.text.slice(from).matchAll(/'(?:[^'\\]|''|\\.){0,9999}'|[(),]/g)) {
    yield;
    if (token === '(' && ++depth === 1) column = 0;
    else if (token === ')') depth--;
    else if (token === ',' && depth === 1) column++;
    else if (secret[column] && !isDummyValue(token.slice(1, -1)))
      line.markSpan(from + index + 1, from + index + token.length - 1, 'password');
  }
}

/** INSERT INTO users (name, password) VALUES ('dana', 'x'), … with rows on the same line or the next ones */
const INSERT_RULE: RedactionRule = {
  keywords: ['insert into'],
  *scanWholeLine(line, scan) {
    const head = /\(([^()]{1,2000})\)\s?(?:values\s?|$)/i.exec(line.text.slice(0, 4000));
    const secret = head?.[1]?.split(',').map((column) => isSecretName(column.replace(/\W/g, '')));
    if (!head || !secret?.includes(true)) return;
    yield* markRows(line, head.index + head[0].length, secret);
    scan.startMatcher('insert', {
      processLine(row) {
        const lead = /^(?:\S{0,40}[>#] +)?(?:values\s*)?(?=\(|$)/i.exec(row.content)?.[0];
        if (lead !== undefined) runSync(markRows(row, row.contentStart + lead.length, secret));
        return lead !== undefined && !row.content.endsWith(';');
      },
    });
  },
};

const MULTILINE_STATEMENT_RULE = createProximityRule(
  'identified·by with·password encrypted·password login·password',
  /(?:\bidentified by|\b(?:with|encrypted|login) password)\s*$/i,
  1,
  createMatcher('password', { pattern: createRegex()`^(?:\s*\S{0,40}[>#])?\s*${QUOTED_STRING_SOURCE}` }),
);

export const SQL_RULES: RedactionRule[] = [...STATEMENT_RULES, MULTILINE_STATEMENT_RULE, INSERT_RULE];
