import { expandAliases } from '../shell/aliases.ts';
import { hasExecutableComment } from '../shell/ambiguous-syntax.ts';
import { translateFishToBash } from '../shell/fish.ts';
import { findNonPrintable } from '../shell/non-printable.ts';
import { AnalysisLimitError } from '../shell/simple-command.ts';
import { createLiteralWord } from '../shell/word.ts';
import type { AnalysisContext, Assessment } from './assessment.ts';
import { CommandInvocation } from './command-invocation.ts';
import { CommandLineAnalyzer } from './command-line-analyzer.ts';
import { analyzeNetworkLines } from './dialects/network.ts';
import { analyzeRedisLines } from './dialects/redis.ts';
import { analyzeSql } from './dialects/sql.ts';
import type { ExecutionContext } from './execution-context.ts';
import type { AnalysisFindings } from './findings.ts';
import { createInitialDirectoryState } from './working-directories.ts';

/** In characters. Far more than a person reviews on a card, and enough for a long script. */
export const MAX_COMMAND_LENGTH = 200_000;

const DIALECT_ANALYZERS = { sql: analyzeSql, redis: analyzeRedisLines, network: analyzeNetworkLines };

function analyzeShellLine(
  command: string,
  analysis: CommandLineAnalyzer,
  context: ExecutionContext,
): Assessment['expansions'] {
  const { findings, analysisContext } = analysis;
  const wholeCommand = { start: 0, end: command.length };
  if (context.shell === 'zsh' && hasExecutableComment(command))
    findings.addFinding('unknown', 'zsh may run this comment', [wholeCommand]);
  const { text, open, isEquivalent } = context.shell === 'fish' ? translateFishToBash(command) : { text: command };
  if (open) {
    findings.incomplete = true;
    findings.addFinding('unknown', `does not parse: ${open} is left open`, [wholeCommand]);
  }
  const isTranslated = text !== command;
  if (isTranslated && !isEquivalent) findings.addFinding('change', 'fish syntax is never read-only', []);
  const { aliases, globalAliases } = analysisContext;
  const expanded = aliases?.size || globalAliases?.size ? expandAliases(text, aliases, globalAliases) : undefined;
  const mapSpan = isTranslated
    ? () => wholeCommand
    : (expanded?.mapSpan ?? ((start: number, end: number) => ({ start, end })));
  analysis.analyzeSource(expanded?.text ?? text, context, mapSpan);
  return expanded?.expansions ?? [];
}

function checkCharacters(command: string, findings: AnalysisFindings): void {
  const nonPrintable = /[^\t\n -~]/.test(command) && findNonPrintable(command.replace(/\r?\n?$/, ''));
  if (!nonPrintable) return;
  // An unusual space misleads; a control or a change of direction can hide the rest of the line.
  const risk = /[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/.test(command.replaceAll('\r\n', '\n'))
    ? 'obfuscatedCode'
    : 'unknown';
  findings.addFinding(risk, `holds the unseen character ${nonPrintable}`, []);
}

/** What a command does, by the analyser alone. Whatever cannot be analysed is refused as incomplete, and high. */
export function analyzeCommand(
  command: string,
  analysisContext: AnalysisContext,
): { findings: AnalysisFindings } & Pick<Assessment, 'expansions'> {
  const analysis = new CommandLineAnalyzer(analysisContext);
  const { findings } = analysis;
  const { cwd, physicalCwd, home, shell, user, dialect = 'shell' } = analysisContext;
  const context = {
    directories: createInitialDirectoryState(cwd, physicalCwd),
    home,
    shell,
    root: user === 'root',
    captured: false,
    hasTimeout: false,
    isPagerDisabled: false,
    inheritsFunctions: true,
    depth: 0,
  };
  try {
    if (command.length > MAX_COMMAND_LENGTH)
      throw new AnalysisLimitError(`longer than ${MAX_COMMAND_LENGTH} characters`);
    checkCharacters(command, findings);
    if (dialect === 'shell') return { findings, expansions: analyzeShellLine(command, analysis, context) };
    const wholeCommand = createLiteralWord(command, { start: 0, end: command.length });
    findings.ungrantable = true;
    DIALECT_ANALYZERS[dialect](
      new CommandInvocation(analysis, context, dialect, createLiteralWord('', { start: 0, end: 0 })),
      wholeCommand,
    );
  } catch (error) {
    const cause = error instanceof RangeError ? 'nested too deeply' : (error as Error).message;
    findings.items.unshift({ category: 'obfuscatedCode', reason: `not analysed: ${cause}`, marks: [] });
    findings.incomplete = true;
  }
  return { findings, expansions: [] };
}
