import { createLiteralWord, type ShellWord, type SourceSpan } from './word.ts';

export type StandardInput =
  | { kind: 'text'; word: ShellWord }
  | { kind: 'file'; word: ShellWord }
  /** `from` is absent when the pipe comes from a compound command. */
  | { kind: 'pipe'; from?: SimpleCommand };

export interface FileRedirect {
  mode: 'read' | 'write' | 'append';
  target: ShellWord;
}

/** Identifies one subshell of a script. */
export interface Subshell {
  parent: Subshell | undefined;
}

/** One simple command, at any depth of a script. */
export interface SimpleCommand {
  words: ShellWord[];
  assignments: { name: string; value: ShellWord }[];
  redirects: FileRedirect[];
  input?: StandardInput;
  /** Its output goes to a pipe, a file or a substitution, not to the terminal. */
  captured: boolean;
  /** It is in a function, or a loop that could not be unrolled. */
  repeats: boolean;
  /** It represents the redirections of a compound command, and has no words. */
  compound?: boolean;
  /** The nearest `cd` that must have succeeded for it to run. */
  guard?: SimpleCommand;
  subshell?: Subshell;
}

/** Maximum number of upstream stages inspected, which keeps the cost linear in the pipeline's length. */
const MAX_PIPELINE_STAGES = 8;

/** The words of a command and of its upstream commands, with `|` between them. */
export function getPipelineWords(simpleCommand: SimpleCommand | undefined, stages = MAX_PIPELINE_STAGES): ShellWord[] {
  const [first] = simpleCommand?.words ?? [];
  if (!simpleCommand || !first || stages === 0) return [];
  const earlier = getPipelineWords(
    simpleCommand.input?.kind === 'pipe' ? simpleCommand.input.from : undefined,
    stages - 1,
  );
  return earlier.length > 0 ? [...earlier, createLiteralWord('|', first), ...simpleCommand.words] : simpleCommand.words;
}

/** A syntax error or a construct that affects the tier, with a short description. */
export interface SyntaxDiagnostic extends SourceSpan {
  kind: 'error' | 'ambiguous' | 'background' | 'function' | 'fork-bomb' | 'non-terminating' | 'variable';
  text: string;
}

export interface ShellScript {
  commands: SimpleCommand[];
  diagnostics: SyntaxDiagnostic[];
}

/** Thrown when a command exceeds an analysis limit. */
export class AnalysisLimitError extends Error {}
