import type { ShellName } from '../shell/quote.ts';
import type { SimpleCommand, StandardInput } from '../shell/simple-command.ts';
import type { ShellWord } from '../shell/word.ts';
import type { AnalysisContext } from './assessment.ts';
import type { AnalysisFindings } from './findings.ts';
import type { DirectoryState } from './working-directories.ts';

/** The execution context of one command, which wrappers change for the command that they run. */
export interface ExecutionContext {
  directories: DirectoryState;
  home?: string;
  shell?: ShellName;
  root: boolean;
  /** Such as "host web1" or "container db". */
  via?: string;
  simpleCommand?: SimpleCommand;
  input?: StandardInput;
  captured: boolean;
  /** Something like `timeout` will end it. */
  hasTimeout: boolean;
  /** A pager has been disabled through the environment. */
  isPagerDisabled: boolean;
  /** A name here can be a function of the live shell. */
  inheritsFunctions: boolean;
  depth: number;
}

/** Copies each member explicitly, because spreading objects of varying shape is slow. */
export function deriveContext(context: ExecutionContext, changes?: Partial<ExecutionContext>): ExecutionContext {
  const {
    directories,
    home,
    shell,
    root,
    via,
    simpleCommand,
    input,
    captured,
    hasTimeout,
    isPagerDisabled,
    inheritsFunctions,
    depth,
  } = context;
  return Object.assign(
    {
      directories,
      home,
      shell,
      root,
      via,
      simpleCommand,
      input,
      captured,
      hasTimeout,
      isPagerDisabled,
      inheritsFunctions,
      depth,
    },
    changes,
  );
}

/** The analysis of one line, as the rules see it. */
export interface CommandAnalyzer {
  readonly findings: AnalysisFindings;
  readonly analysisContext: AnalysisContext;
  /** Counts work, in words, against the limit for one line. */
  consumeBudget(words: number): void;
  analyzeWords(words: readonly ShellWord[], context: ExecutionContext): void;
  analyzeScript(code: ShellWord, context: ExecutionContext): void;
}
