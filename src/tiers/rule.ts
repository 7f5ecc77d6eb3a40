import type { OptionStyle } from '../shell/options.ts';
import type { CommandInvocation } from './command-invocation.ts';
import type { EffectSpec } from './effect-spec.ts';

/** What one program, or one of its subcommands, does. Lists of options are in the form that shell/options.ts reads. */
export interface CommandRule {
  /** The options that are known. Any other makes the effects of a read-only call unknown. */
  flags?: string;
  style?: OptionStyle;
  /** No option of the program can change anything, so a word that is expanded at run time is safe. */
  allOptionsSafe?: boolean;
  /** It parses no options: every argument is an operand. With `effect`, even `--help` is one. */
  noOptions?: boolean;
  /** Options end at the operand with this index, as they do for a program that runs another. */
  optionsEnd?: number;
  /** Without this or `analyze`, its effects are unknown. */
  effect?: EffectSpec;
  /** Replaces `effect` when there are operands. */
  effectWithOperands?: EffectSpec;
  /** Options whose effects replace `effect` and `effectWithOperands`. */
  effectByOption?: Record<string, EffectSpec>;
  /** Options that make it a dry run. */
  dryRunOptions?: string;
  /** Subcommands, as patterns for the leading operands. The shortest match wins, then the first. They inherit `flags`. */
  subcommands?: Record<string, RuleEntry>;
  /** `--help` after any subcommand only prints help. */
  supportsHelp?: boolean;
  /** Its changes are made in the current directory. */
  inPlace?: boolean;
  /** What its operands are, if more than names. */
  operands?: 'files' | 'hosts';
  /** Reports effects that a spec cannot express. Runs in addition to the specs above. */
  analyze?(call: CommandInvocation): unknown;
  /** Like `analyze`, and runs first, for every subcommand too. */
  analyzeCommon?(call: CommandInvocation): unknown;
  /** It does not terminate: always, or with one of these options. */
  nonTerminating?: true | string;
  /** Options that override `nonTerminating`. */
  terminatingOptions?: string;
  /** It opens a pager or takes the screen, when its output is the terminal. */
  pager?: boolean;
  /** Its output can hold what is in files or in the environment. */
  printsFileContents?: boolean;
  /** It can separate a value from its label: always, or with one of these options. */
  stripsLabels?: true | string;
}

export type RuleEntry = CommandRule | EffectSpec;

/** Keys are program names, with spaces between them. */
export type RuleTable = Record<string, RuleEntry>;

/** Read-only with the options in `flags`. */
export const createReadOnlyRule = (flags: string, overrides?: CommandRule): CommandRule => ({
  effect: 'readOnly',
  flags,
  ...overrides,
});

/** Read-only whatever its options. */
export const createAlwaysSafeRule = (flags: string, overrides?: CommandRule): CommandRule =>
  createReadOnlyRule(flags, { allOptionsSafe: true, ...overrides });

/** Prints what is in the files that it is given. */
export const createFileReaderRule = (flags: string, overrides?: CommandRule): CommandRule =>
  createAlwaysSafeRule(flags, { operands: 'files', ...overrides });

/** Runs the command that follows its options and `ownOperandCount` operands of its own. */
export const createWrapperRule = (flags: string, ownOperandCount = 0, overrides?: CommandRule): CommandRule => ({
  flags,
  optionsEnd: ownOperandCount,
  analyze: (call) => call.analyzeNestedCommand(call.operands.slice(ownOperandCount)),
  ...overrides,
});
