import { createHash, randomUUID } from 'node:crypto';
import { isSameTarget, isShell, type SessionTarget } from '../../session/target.ts';
import type { DeliveryPlan } from '../execution/delivery-plan.ts';
import type { Proposal } from '../proposal.ts';
import { type Proposer, supportsStandingGrant } from '../proposal-request.ts';
import type { VerificationCheck } from '../verification/checks/check.ts';
import { MAX_CHECK_RUNS } from '../verification/verifier.ts';
import type { KeyPress } from './key-press.ts';

const computeSha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/**
 * Authorization to run one command, once, on one target (rule 2). Only a key press, or a grant made by one, creates it.
 */
class Approval {
  readonly proposalId: string;
  readonly target: SessionTarget;
  readonly revision: number;
  readonly delivery: DeliveryPlan;
  /** It is for a check that means the same in every directory, so it also runs where the change left the shell. */
  readonly isDirectoryIndependent: boolean;
  readonly #digest: string;
  #isConsumed = false;

  /** It is for `check` if that is given, and otherwise for the proposal's command. */
  constructor(proposal: Proposal, check?: VerificationCheck) {
    if (proposal.state !== 'shown' || !proposal.target)
      throw new Error(`a ${proposal.state} proposal cannot be approved`);
    this.proposalId = proposal.id;
    this.target = proposal.target;
    this.revision = proposal.revision;
    this.delivery = { ...proposal.delivery, suspendsErrexit: check !== undefined };
    this.isDirectoryIndependent = check?.isDirectoryIndependent ?? false;
    this.#digest = computeSha256((check ?? proposal).command);
  }

  consume(command: string): void {
    if (this.#isConsumed) throw new Error('this approval has been used');
    this.#isConsumed = true;
    if (computeSha256(command) !== this.#digest) throw new Error('this approval is for another command');
  }
}

export type { Approval };

const consumedKeyPresses = new WeakSet<KeyPress>();

/** `checks` holds, for each of the proposal's checks, one approval for its baseline run and one for each later run. */
export function approveByKeyPress(press: KeyPress, proposal: Proposal): { command: Approval; checks: Approval[][] } {
  if (consumedKeyPresses.has(press) || !press.isDeliberate) throw new Error('this key press cannot approve');
  consumedKeyPresses.add(press);
  return {
    command: new Approval(proposal),
    checks: proposal.checks.map((check) =>
      Array.from({ length: 1 + MAX_CHECK_RUNS }, () => new Approval(proposal, check)),
    ),
  };
}

/** Covers the read-only steps that one model goes on to propose for one target. It is never stored. */
export class StandingGrant {
  readonly id = randomUUID();
  readonly target: SessionTarget;
  readonly revision: number;
  readonly #proposer: Proposer;
  remainingSteps: number;

  /** `from` is the approval that the same key press gave, so that no grant exists without one. */
  constructor(from: Approval, proposer: Proposer, steps: number) {
    this.target = from.target;
    this.revision = from.revision;
    this.#proposer = proposer;
    this.remainingSteps = steps;
  }

  approveProposal(proposal: Proposal): Approval | undefined {
    const { assessment, proposer, target, revision } = proposal;
    const covered =
      this.remainingSteps > 0 &&
      proposer === this.#proposer &&
      supportsStandingGrant(proposer) &&
      assessment.tier === 'read-only' &&
      assessment.grantable &&
      revision === this.revision &&
      isSameTarget(target, this.target) &&
      isShell(this.target.kind);
    if (!covered) return undefined;
    this.remainingSteps--;
    return new Approval(proposal);
  }
}
