import type { Target } from '../context/handles.ts';
import type { Tier } from '../tiers/tier.ts';

/** The only roles that may propose. The verifier and the summary have no way to. */
export interface Proposer {
  readonly kind: 'model' | 'runbook' | 'client' | 'attachment';
  readonly name: string;
}

/** Only these propose a sequence of steps, which a standing grant may cover. */
export const supportsStandingGrant = ({ kind }: Proposer): boolean => kind === 'model' || kind === 'runbook';

/** The state of the session that a proposal was made for. */
export interface SessionSnapshot {
  readonly target: Target | undefined;
  readonly revision: number;
}

/** What a proposer submits. Its text may contain placeholders. */
export interface ProposalRequest {
  readonly proposer: Proposer;
  readonly command: string;
  /** Set by the gate to the proposer's command, once the user has modified it. */
  readonly originalCommand?: string;
  readonly risk?: Tier;
  /** Shown on the card. */
  readonly purpose?: string;
  /** A read-only command that succeeds, and prints `expect` if given, once the change has worked. */
  readonly check?: { readonly command: string; readonly expect?: string };
  readonly undo?: string;
  /** Defaults to the current state. A model's proposal gives the state at the start of its request. */
  readonly sessionSnapshot?: SessionSnapshot;
  /** Aborting withdraws the proposal, unless it has been dispatched. */
  readonly signal?: AbortSignal;
}
