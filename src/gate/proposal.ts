import type { OutputHandle, Status } from '../context/handles.ts';
import type { Assessment } from '../tiers/assessment.ts';
import type { DeliveryPlan } from './execution/delivery-plan.ts';
import type { Proposer, SessionSnapshot } from './proposal-request.ts';
import type { VerificationPlan } from './verification/verification-plan.ts';

export type Verdict = 'verified' | 'warning' | 'failed' | 'unverified';

const ALLOWED_TRANSITIONS = {
  queued: ['shown', 'denied', 'expired', 'withdrawn'],
  shown: ['approved', 'dismissed', 'modified', 'denied', 'stale', 'expired', 'withdrawn'],
  // `shown` again means that nothing ran, and that it needs a new approval.
  approved: ['dispatched', 'shown', 'withdrawn'],
  dispatched: ['finished', 'shown'],
  finished: ['verified'],
  verified: [],
  dismissed: [],
  modified: [],
  denied: [],
  stale: [],
  expired: [],
  withdrawn: [],
} as const;

export type ProposalState = keyof typeof ALLOWED_TRANSITIONS;

export interface Proposal extends SessionSnapshot, VerificationPlan {
  readonly id: string;
  readonly proposer: Proposer;
  /** Exactly what the card shows and the shell runs. */
  readonly command: string;
  readonly assessment: Assessment;
  /** The clusters and cloud accounts that it acts on. */
  readonly destinationLabels: readonly string[];
  readonly purpose: string | undefined;
  /** The proposer's command, if the user has modified it. */
  readonly originalCommand: string | undefined;
  readonly delivery: DeliveryPlan;
  readonly undo: string | undefined;
  state: ProposalState;
  /** Why it is denied or stale. */
  rejection?: string;
}

export function transitionProposal(proposal: Proposal, to: ProposalState): void {
  const allowed: readonly ProposalState[] = ALLOWED_TRANSITIONS[proposal.state];
  if (!allowed.includes(to)) throw new Error(`a ${proposal.state} proposal cannot become ${to}`);
  proposal.state = to;
}

/** The result of a request. `proposal` is its last version, which the user may have modified. */
export type ProposalResult = { readonly proposal: Proposal; readonly modified: boolean } & (
  | {
      readonly type: 'finished';
      readonly status: Status | 'running';
      /** Absent where AI is off. */
      readonly output: OutputHandle | undefined;
      readonly reason: string | undefined;
      readonly granted: boolean;
      /** Every change has one. */
      readonly verdict?: Verdict;
      /** What the checks showed, or why they showed nothing. It can quote commands and paths, and is not redacted. */
      readonly verdictReason?: string;
      /** The change failed, and there is evidence that it altered something. */
      readonly isUndoable?: boolean;
      /** The last output of the check that decided the verdict. */
      readonly decidingCheckOutput?: OutputHandle;
      /** The output of every run of a check, before and after the change. */
      readonly checkOutputs?: readonly OutputHandle[];
    }
  | { readonly type: 'dismissed'; readonly dismissComment: string | undefined }
  | { readonly type: 'denied'; readonly denialReason: string }
  | { readonly type: 'expired' | 'withdrawn' }
);
