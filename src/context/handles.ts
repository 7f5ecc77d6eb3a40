import type { ResolvedPolicy } from '../config/policy-resolution.ts';
import type { PolicyScope } from '../config/policy-scope.ts';
import type { Redacted } from '../redact/redacted.ts';
import type { RedactionCounts } from '../redact/redactor.ts';
import type { ExitStatus } from '../session/shell-integration/command-block.ts';
import type { SessionTarget } from '../session/target.ts';

export type { ExitStatus as Status, RedactionCounts as Counts, SessionTarget as Target };

/** The scope that text came from, and the policy that was in force there at the time. */
export interface PolicyLabel {
  readonly scope: PolicyScope;
  readonly policy: ResolvedPolicy;
}

/** A handle on text that the terminal showed. The text itself leaves `context` only redacted. */
export interface OutputHandle {
  readonly id: number;
  readonly kind: 'command' | 'text' | 'screen' | 'file';
  readonly status: ExitStatus | 'running';
  readonly target: SessionTarget | undefined;
  readonly approved: boolean;
  /** Why it is quarantined until the user shares it. `describeQuarantine` explains each. */
  quarantineReason?: 'unidentified' | 'job' | 'preview' | 'credential' | 'unresolved';
  /** Why its origin is `unresolved`. It may quote the command, so it is for the user alone. */
  unresolvedCause?: string;
}

/** A handle on a user's or a model's message. It has the policy labels of all text that its author may have read. */
export interface MessageHandle {
  readonly policyLabels: readonly PolicyLabel[];
}

/** Text that may be sent to one destination. */
export interface RedactedMessage {
  text: Redacted;
  counts: RedactionCounts;
}

export interface RedactedOutput extends RedactedMessage {
  /** The command or file name. Undefined if it was entered while AI was off. */
  title: Redacted | undefined;
}

export function sumRedactionCounts(...all: RedactionCounts[]): RedactionCounts {
  const sum: RedactionCounts = {};
  for (const counts of all)
    for (const [name, count = 0] of Object.entries(counts)) sum[name] = (sum[name] ?? 0) + count;
  return sum;
}
