import { createLiteralWord, getSpanInWord, type ShellWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { isCredentialName } from '../secret-paths.ts';
import {
  READ_ONLY_FUNCTION_PATTERN,
  READ_ONLY_STATEMENT_PATTERN,
  SECRET_TABLE_PATTERN,
  SQL_CHANGE_RULES,
} from './sql-rules.ts';
import { type SqlDialect, splitSql } from './sql-statements.ts';

const SECOND_STATEMENT_PATTERN =
  /(?<= )(drop|truncate table|delete|(?<!for |key )update|insert|alter|create|exec(ute)?|shutdown|kill|grant|revoke|dbcc)( [^(]|$)/i;

/** A condition that is true for every row. */
const TAUTOLOGY_PATTERN =
  /\b(?:where|or) \(?\s?(?:true|1|(\S+?) ?= ?\1|\w+ is not null|id ?>=? ?0)\s?\)?(?: or\b| limit\b| returning\b|$)/i;

/** Only the statement's own WHERE counts, not one in a subquery. */
function affectsEveryRow(rest: string): boolean {
  let depth = 0;
  let outer = '';
  for (const character of rest) {
    if (character === ')' && --depth < 0) break;
    if (depth === 0) outer += character;
    if (character === '(') depth++;
  }
  return !/\bwhere\b/i.test(outer) || TAUTOLOGY_PATTERN.test(outer.replaceAll('()', '(…)').trim().slice(0, 2000));
}

function analyzeQuery(call: CommandInvocation, text: string, word: ShellWord): void {
  const functionCalls = [...text.matchAll(/(?:\b(as|with|recursive) )?(?<![\w$.])([\w$.]+) ?\(/gi)].filter(
    ([, alias]) => !alias,
  );
  const unknownFunction = functionCalls
    .map((match) => match[2] ?? '')
    .find((name) => !READ_ONLY_FUNCTION_PATTERN.test(name.replace(/^pg_catalog\./i, '')));
  if (unknownFunction) call.reportEffect(['unknown', 'call', 'function'], [createLiteralWord(unknownFunction, word)]);
  if (/\binto\b|\bfor (no key |key )?(update|share)\b|\block in\b|:=|\bnext value\b/i.test(text))
    call.reportEffect(['change', 'write', 'table', { verb: 'writes or locks', object: 'rows' }]);
  if (SECRET_TABLE_PATTERN.test(text) || isCredentialName(text.replace(/^show .*|\bfrom\b.*/is, '')))
    call.reportEffect(['credentialAccess', 'read', 'credential', { object: 'stored credentials' }]);
  // A value from one of the user's own tables may be a secret whose label is only a column heading.
  if (/\bfrom (?!\(|pg_|information_schema|performance_schema|sys\.|system\.)/i.test(text))
    call.findings.ungrantable = true;
}

function analyzeStatement(call: CommandInvocation, statement: string, word: ShellWord): void {
  const explainPrefix =
    /^(?:explain|analyze(?= (?:select|update|delete)))\b ?(\([^)]*\)|(?:analy[sz]e|verbose|extended|query plan|format ?= ?\w+| )*) ?/i.exec(
      statement,
    );
  if (explainPrefix && !/analy[sz]e/i.test(explainPrefix[0])) return;
  const text = statement.slice(explainPrefix?.[0].length ?? 0);
  const runsRows = /^(with|delete|update|do)\b/i.test(text);
  const writes = runsRows
    ? [
        ...text.matchAll(
          /\b(delete(?: \w+)? from|(?<!(?:for|do|key) )update|insert into|merge into)(?: only| ignore| low_priority)? ([\w.$]+)/gi,
        ),
      ].slice(0, 50)
    : [];
  for (const { 1: verb = '', 2: name = '', index } of writes) {
    const isUnfiltered = /^[du]/i.test(verb) && affectsEveryRow(text.slice(index));
    const operation = /^d/i.test(verb) ? 'delete' : 'modify';
    const object = isUnfiltered ? 'every row of table' : 'rows of table';
    call.reportEffect(
      [isUnfiltered ? 'dataLoss' : 'change', operation, 'table', { object }],
      [createLiteralWord(name, word)],
    );
  }
  if (writes.length > 0) return;
  for (const [pattern, spec] of SQL_CHANGE_RULES) {
    const groups = pattern.exec(text);
    if (!groups) continue;
    call.captureGroups = groups.map((group) => group?.toLowerCase());
    call.reportEffect(spec, groups.groups?.name ? [createLiteralWord(groups.groups.name, word)] : []);
    return;
  }
  // SQL Server needs nothing between two statements.
  const second = /^show /i.test(text) ? -1 : text.search(SECOND_STATEMENT_PATTERN);
  if (second > 0) analyzeStatement(call, text.slice(second, second + 2000), word);
  if (/^[( ]*(select|with|values|table|show)\b/i.test(text)) analyzeQuery(call, text, word);
  else if (!READ_ONLY_STATEMENT_PATTERN.test(text)) call.reportUnknown(`unknown statement ${text.slice(0, 20)}`, word);
}

function analyzeClientCommand(call: CommandInvocation, line: string, word: ShellWord): void {
  const shell = /^(?:\\!|\.(?:shell|system)\b|system\b)(.*)|^\\(?:[ogw]|copy\b.*program) *[|'](.*?)'?$/is.exec(line);
  if (shell) {
    call.reportEffect(['externalCode', 'run', 'command', { object: 'a shell command' }]);
    call.analyzeNestedScript(createLiteralWord(shell[1] ?? shell[2] ?? '', word));
  } else if (/^\\gexec/.test(line))
    call.reportEffect(['obfuscatedCode', 'run', 'command', { object: 'statements that a query makes' }]);
  else if (/^\\watch/.test(line)) call.warnNonTerminating();
  else if (
    /`|\\.*\\/.test(line) ||
    !/^(\\(d[a-zA-Z]*\+?|l\+?|list|z|s[fv]\+?|[xath?q]|timing|pset|echo|conninfo|encoding)( |$)|\\([gGs]|gx)$|\\c(onnect)? \w+$|\.(tables|schema|fullschema|indexes|indices|databases|dbinfo|headers?|mode|width|quit|exit|help)\b)/.test(
      line,
    )
  ) {
    call.reportEffect(
      ['externalCode', 'run', 'command', { object: 'client command' }],
      [createLiteralWord(line, word)],
    );
  }
}

/** Where the server is not known, the text is parsed in each dialect, and the highest risk counts. */
export function analyzeSql(call: CommandInvocation, sql: ShellWord, dialect?: SqlDialect): void {
  if (sql.certainty === 'unconstrained')
    call.reportEffect(['externalCode', 'run', 'command', { object: 'SQL that is not known yet' }]);
  const parses = (dialect ? [dialect] : (['postgres', 'mysql'] as const)).map((item) => splitSql(sql.text, item));
  const completeParses = parses.filter(({ open }) => !open);
  if (completeParses.length === 0) {
    call.reportUnknown('a quote or comment is left open', sql);
    if (call.name === 'sql') call.findings.incomplete = true;
  }
  const statements = new Map(parses.flatMap((parse) => parse.statements).map((item) => [item.text, item]));
  for (const { text, isClientCommand, start, end } of statements.values()) {
    const word = createLiteralWord(text, getSpanInWord(sql, start, end));
    if (isClientCommand) analyzeClientCommand(call, text, word);
    else analyzeStatement(call, text, word);
  }
}
