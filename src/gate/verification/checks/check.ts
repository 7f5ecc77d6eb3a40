import type { ShellName } from '../../../shell/quote.ts';
import type { CommandEffect } from '../../../tiers/assessment.ts';

/** The baseline run delays the approved change, so it is interrupted after this many seconds. */
export const BASELINE_TIMEOUT_SECONDS = 10;
/** A service that crashes after starting is briefly up, so its check must pass twice, this many seconds apart. */
export const STABILITY_SECONDS = 3;

/** One run of a check's command. */
export interface CheckResult {
  readonly status: number;
  /** Undefined if the output could not be read in full, as in a multiplexer or behind a pager. */
  readonly output: string | undefined;
  readonly durationSeconds: number;
  readonly timedOut: boolean;
}

/** What a run after the change shows, compared with the baseline run before it. */
export interface CheckObservation {
  /** `pending` is retried like `failed`, but never ends as a failure. `no-op`: the change left this state as it was. */
  readonly state: 'passed' | 'failed' | 'pending' | 'no-op' | 'unknown';
  /** Replaces the generic explanation of `state`. */
  readonly reason?: string;
  /** For a `no-op` whose `reason` describes the whole command: replaces it if another check is not a `no-op`. */
  readonly partialReason?: string;
  /**
   * `outcome`: something that did not work before works now, which speaks for the whole command.
   * `effect`: one effect took place, which says nothing about the command's other effects.
   */
  readonly evidence?: 'outcome' | 'effect';
  /** Whether the change altered the checked state, if that is known. */
  readonly altered?: boolean;
  /** For each path that it compared, whether the change altered it. */
  readonly alteredByPath?: ReadonlyMap<string, boolean>;
  /** The checksums of each path that an undo copies from or to. '' means that the path has no readable file. */
  readonly checksumsByPath?: ReadonlyMap<string, { readonly before: string; readonly after: string }>;
  /** Identifies one start of a process, so that a restart during the stability period is detected. */
  readonly instanceId?: string;
  /** A retry cannot pass. */
  readonly isFinal?: boolean;
}

export interface VerificationCheck {
  readonly command: string;
  readonly source: 'analyser' | 'proposer';
  /** What passing means, such as "is active". */
  readonly label: string;
  /** If set, it must pass again after this many seconds. */
  readonly stabilitySeconds?: number;
  /**
   * `wait` blocks until an operation ends: it has no baseline run and no timeout, and runs first.
   * `content` and `undo` compare files. They can show that nothing was altered, but never that the change worked.
   */
  readonly role?: 'wait' | 'content' | 'undo';
  /** The effects that it checks. */
  readonly coveredEffects?: readonly CommandEffect[];
  /** Its `alteredByPath` is about what files contain or link to, and not only their mode or owner. */
  readonly comparesContent?: boolean;
  /** Its command means the same in every working directory. */
  readonly isDirectoryIndependent?: boolean;
  evaluate(result: CheckResult, baseline: CheckResult | undefined): CheckObservation;
}

export interface CommandChange {
  readonly command: string;
  /** Only those that write. */
  readonly effects: readonly CommandEffect[];
  readonly shell: ShellName;
  /** The files that it writes only to copy or move them elsewhere. */
  readonly stagingPaths: readonly string[];
}

export interface DerivedCheck extends Omit<VerificationCheck, 'source'> {
  readonly coveredEffects: readonly CommandEffect[];
}

/** Whether the change only stops or deletes, so that nothing in it can recreate a path or reopen a port. */
export function isRemovalOnly({ effects }: CommandChange): boolean {
  return effects.every(({ verb }) => /^(deletes|removes|destroys|empties|stops|kills|disables)$/.test(verb));
}
