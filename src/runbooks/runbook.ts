/** One shell block, or one command of a console transcript. Its commands may contain parameters. */
export interface RunbookStep {
  line: number;
  /** The nearest preceding heading. */
  heading: string;
  /** The Markdown before it, and the Markdown between it and the next heading. */
  textBefore: string;
  textAfter: string;
  command: string;
  check?: { command: string; expect?: string };
  undo?: string;
  /** It has no parameters. */
  literal: boolean;
}

/** Phrases to look for in the last command and its output. docs/runbooks.md describes each list. */
export type MatchPatterns = Record<'match' | 'hint' | 'unless' | 'fill', string[]>;

/** Plain data. */
export interface Runbook {
  name: string;
  title: string;
  signs: MatchPatterns;
  steps: RunbookStep[];
}
