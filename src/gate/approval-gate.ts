import { EventEmitter } from 'node:events';
import { isShell } from '../session/target.ts';
import { FileReadExecution, isFileRead, prepareFileReadProposal } from './actions/file-read.ts';
import { prepareProposal } from './actions/proposal-preparation.ts';
import { approveByKeyPress, StandingGrant } from './approval/approval.ts';
import { CardVisibilityTracker } from './approval/card-visibility.ts';
import { DirectoryGrants } from './approval/directory-grants.ts';
import type { KeyPress } from './approval/key-press.ts';
import { getBlockingReason, getStaleReason } from './execution/preconditions.ts';
import { type ApprovalSet, type GateDependencies, ProposalExecution } from './execution/proposal-execution.ts';
import { type Proposal, type ProposalResult, transitionProposal } from './proposal.ts';
import {
  type ProposalRequest,
  type Proposer,
  type SessionSnapshot,
  supportsStandingGrant,
} from './proposal-request.ts';

/** Minutes until a card expires. The limit is shorter where a caller is blocked on the result. */
const PROPOSAL_TTL_MINUTES: Record<Proposer['kind'], number> = { model: 30, runbook: 120, client: 5, attachment: 5 };
const MAX_QUEUED_PROPOSALS = 20;
export const MIN_REASON_LENGTH = 10;

/** A request in the queue. Modifying or revalidating it replaces the entry's `proposal`. */
interface QueueEntry {
  request: ProposalRequest;
  proposal: Proposal;
  modified: boolean;
  /** Undefined once the proposer has its result. */
  resolve?: (result: ProposalResult) => void;
  /** Clears the expiry timer and removes the abort listener. */
  dispose?(): void;
  /** Called if the approved command is not run. */
  pendingCancellation?: () => void;
}

type ProposalResultDetails<T = ProposalResult> = T extends ProposalResult ? Omit<T, 'proposal' | 'modified'> : never;

/** Takes the typed reason for a high-risk command. Returns a validation error if it must be typed again. */
export type SubmitReasonCallback = (reason: string) => string | undefined;

/** One session's proposals: the queue, the displayed card, the standing grant and the running command. */
export class ApprovalGate extends EventEmitter<{ change: []; settled: [ProposalResult] }> {
  readonly cardVisibility = new CardVisibilityTracker();
  /** Why the last approval attempt was refused. */
  refusalReason: string | undefined;
  standingGrant: StandingGrant | undefined;
  readonly directoryGrants: DirectoryGrants;
  execution: ProposalExecution | undefined;
  readonly #dependencies: GateDependencies;
  readonly #queue: QueueEntry[] = [];
  #currentEntry: QueueEntry | undefined;

  constructor(dependencies: GateDependencies) {
    super();
    this.#dependencies = dependencies;
    this.directoryGrants = new DirectoryGrants(dependencies.auditLogger, () => this.emit('change'));
    dependencies.session.on('state', () => this.#processQueue());
    dependencies.collector.on('policy', () => {
      this.endGrant('the policy changed');
      this.directoryGrants.endAll('the policy changed');
      const markStale = () => {
        if (this.currentProposal?.state === 'shown')
          this.#invalidateProposal('stale', 'The settings for this host have changed.');
      };
      if (this.#currentEntry?.proposal.state !== 'approved') return markStale();
      this.#currentEntry.pendingCancellation = markStale;
      this.execution?.cancel();
    });
  }

  /**
   * It may be stale, denied or expired. It stays until dismissed, so that a key press cannot approve the next one
   * unseen.
   */
  get currentProposal(): Proposal | undefined {
    return this.#currentEntry?.proposal;
  }

  /** Whether the proposer is still waiting, so that the card can be modified or checked again. */
  get isProposalPending(): boolean {
    return this.#currentEntry?.resolve !== undefined && this.#currentEntry.proposal.state !== 'approved';
  }

  /** A file read has no command to edit. */
  get isProposalEditable(): boolean {
    return this.isProposalPending && !isFileRead(this.currentProposal as Proposal);
  }

  get queuedCount(): number {
    return this.#queue.length;
  }

  get sessionSnapshot(): SessionSnapshot {
    const { target, revision } = this.#dependencies.session.shellTracker;
    return { target, revision };
  }

  /** Why the current proposal cannot be written to the shell now. */
  get blockingReason(): string | undefined {
    return this.currentProposal?.state === 'shown' && !isFileRead(this.currentProposal)
      ? getBlockingReason(this.#dependencies.session)
      : undefined;
  }

  get stepBudget(): number {
    return Math.min(...this.#dependencies.collector.policy.safety.map((profile) => profile.stepBudget));
  }

  get isGrantable(): boolean {
    const { currentProposal } = this;
    const allowed = this.#dependencies.collector.policy.safety.every((profile) => profile.standingGrants);
    if (!allowed || !currentProposal?.target) return false;
    if (!isFileRead(currentProposal))
      return supportsStandingGrant(currentProposal.proposer) && isShell(currentProposal.target.kind);
    const { connectionSignal, scope } = currentProposal.fileRead;
    return connectionSignal !== undefined && scope !== undefined && currentProposal.assessment.tier === 'read-only';
  }

  /** Whether `request` is a file read that would need no card. */
  isCoveredByDirectoryGrant(request: ProposalRequest): boolean {
    if (!isFileRead(request)) return false;
    return (
      this.directoryGrants.findGrantId(prepareFileReadProposal(request, this.sessionSnapshot, this.#dependencies)) !==
      undefined
    );
  }

  submitProposal(request: ProposalRequest): Promise<ProposalResult> {
    return new Promise((resolve) => {
      const proposal = this.#prepareProposal(request, request.sessionSnapshot ?? this.sessionSnapshot);
      const queueEntry: QueueEntry = { request, proposal, modified: false, resolve };
      this.#dependencies.auditLogger.enqueueProposalEvent('proposed', proposal);
      if (this.#queue.length >= MAX_QUEUED_PROPOSALS)
        proposal.rejection ??= `${MAX_QUEUED_PROPOSALS} proposals are already waiting`;
      if (proposal.rejection)
        return this.#settleEntry(queueEntry, { type: 'denied', denialReason: proposal.rejection });
      if (request.signal?.aborted) return this.#settleEntry(queueEntry, { type: 'withdrawn' });
      const lifetime = PROPOSAL_TTL_MINUTES[request.proposer.kind] * 60_000;
      const expiry = setTimeout(() => this.#cancelEntry(queueEntry, 'expired'), lifetime).unref();
      const withdraw = () => this.#cancelEntry(queueEntry, 'withdrawn');
      request.signal?.addEventListener('abort', withdraw);
      queueEntry.dispose = () => {
        clearTimeout(expiry);
        request.signal?.removeEventListener('abort', withdraw);
      };
      this.#queue.push(queueEntry);
      this.#processQueue();
    });
  }

  #prepareProposal(request: ProposalRequest, sessionSnapshot: SessionSnapshot): Proposal {
    if (isFileRead(request)) return prepareFileReadProposal(request, sessionSnapshot, this.#dependencies);
    return prepareProposal(request, sessionSnapshot, this.#dependencies.session, this.#dependencies.collector);
  }

  #transitionProposal(
    proposal: Proposal,
    to: 'shown' | 'stale' | 'modified' | Exclude<ProposalResult['type'], 'finished'>,
    detail?: string,
  ) {
    transitionProposal(proposal, to);
    proposal.rejection = detail;
    this.#dependencies.auditLogger.enqueueProposalEvent(to, proposal, { detail });
  }

  #invalidateProposal(to: 'stale' | 'denied', reason: string): void {
    this.#transitionProposal(this.currentProposal as Proposal, to, reason);
    this.refusalReason = undefined;
    this.emit('change');
  }

  #settleEntry(queueEntry: QueueEntry, result: ProposalResultDetails): void {
    const { proposal, modified, resolve } = queueEntry;
    if (!resolve) return;
    queueEntry.resolve = undefined;
    queueEntry.dispose?.();
    if (result.type !== 'finished' && (proposal.state === 'queued' || proposal.state === 'shown')) {
      this.#transitionProposal(proposal, result.type, result.type === 'denied' ? result.denialReason : undefined);
    }
    const outcome = { ...result, proposal, modified };
    this.emit('settled', outcome);
    resolve(outcome);
  }

  #cancelEntry(queueEntry: QueueEntry, type: 'expired' | 'withdrawn'): void {
    if (this.execution?.proposal === queueEntry.proposal) {
      queueEntry.pendingCancellation = () => this.#cancelEntry(queueEntry, type);
      // It was approved in time, so expiry applies only if it does not run.
      if (type === 'withdrawn') this.execution.cancel();
      return;
    }
    const index = this.#queue.indexOf(queueEntry);
    if (index >= 0) this.#queue.splice(index, 1);
    this.#settleEntry(queueEntry, { type });
    this.emit('change');
  }

  /** Makes `proposal` the current one, in state `shown` or `denied`. */
  #showProposal(queueEntry: QueueEntry, proposal: Proposal): void {
    this.#currentEntry = queueEntry;
    this.refusalReason = undefined;
    queueEntry.proposal = proposal;
    if (proposal.rejection) this.#invalidateProposal('denied', proposal.rejection);
    else this.#transitionProposal(proposal, 'shown');
  }

  #processQueue(): void {
    const { session } = this.#dependencies;
    const ended = this.standingGrant && getStaleReason(session, this.standingGrant);
    if (ended) this.endGrant(ended);
    for (const queueEntry of [...this.#queue]) void this.#readUnderGrant(queueEntry);
    const next = this.#currentEntry || this.execution ? undefined : this.#queue.shift();
    // Aliases and policy may have changed while it waited.
    if (next) this.#showProposal(next, { ...this.#prepareProposal(next.request, next.proposal), id: next.proposal.id });
    const { currentProposal, standingGrant } = this;
    if (currentProposal?.state === 'shown') {
      const stale = getStaleReason(session, currentProposal);
      const approval =
        stale || this.refusalReason || this.#currentEntry?.modified || getBlockingReason(session)
          ? undefined
          : standingGrant?.approveProposal(currentProposal);
      if (stale) this.#invalidateProposal('stale', stale);
      else if (approval) void this.#dispatchProposal({ command: approval, checks: [], grantId: standingGrant?.id });
    }
    this.emit('change');
  }

  /** Takes a file read that a directory grant covers out of the queue. It uses neither the card nor the shell. */
  async #readUnderGrant(queueEntry: QueueEntry): Promise<void> {
    const { proposal } = queueEntry;
    if (!isFileRead(proposal)) return;
    const grantId = this.directoryGrants.findGrantId(proposal);
    if (!grantId) return;
    this.#queue.splice(this.#queue.indexOf(queueEntry), 1);
    transitionProposal(proposal, 'shown');
    const completion = await new FileReadExecution(proposal, this.#dependencies).startUnderGrant(grantId);
    if (typeof completion === 'string') this.#settleEntry(queueEntry, { type: 'denied', denialReason: completion });
    else this.#settleEntry(queueEntry, { type: 'finished', ...completion, reason: undefined, granted: true });
  }

  #refuseApproval(reason: string | undefined): undefined {
    this.refusalReason = reason;
    this.emit('change');
    return undefined;
  }

  /** Handles the approve key. For a high-risk proposal, returns the callback that takes the typed reason. */
  approveProposal(press: KeyPress, withGrant: boolean): SubmitReasonCallback | undefined {
    const { currentProposal } = this;
    const visibilityRefusal = this.cardVisibility.checkApprovalAttempt(currentProposal?.id, press);
    if (currentProposal?.state !== 'shown') return undefined;
    if (!visibilityRefusal && this.blockingReason) return this.#refuseApproval(undefined);
    const why =
      visibilityRefusal ?? (withGrant && !this.isGrantable ? 'No standing grant is allowed here.' : undefined);
    if (why) return this.#refuseApproval(why);
    const dispatchApproval = (reason?: string) => {
      const approvals = approveByKeyPress(press, currentProposal);
      const startGrant = () =>
        isFileRead(currentProposal)
          ? this.directoryGrants.addGrant(currentProposal)
          : this.#startGrant(new StandingGrant(approvals.command, currentProposal.proposer, this.stepBudget));
      void this.#dispatchProposal({ ...approvals, reason }, withGrant ? startGrant : undefined);
      return undefined;
    };
    if (currentProposal.assessment.tier !== 'high') return dispatchApproval();
    this.refusalReason = undefined;
    return (typed) => {
      const reason = typed.trim();
      if (this.currentProposal !== currentProposal || currentProposal.state !== 'shown') return undefined;
      // Requiring four distinct characters rejects key auto-repeat.
      if ([...reason].length < MIN_REASON_LENGTH || new Set(reason.toLowerCase()).size < 4) {
        return `Give a reason of ${MIN_REASON_LENGTH} characters or more.`;
      }
      return dispatchApproval(reason);
    };
  }

  async #dispatchProposal(approvals: ApprovalSet, startGrant?: () => void): Promise<void> {
    const queueEntry = this.#currentEntry as QueueEntry;
    const { proposal } = queueEntry;
    this.execution = isFileRead(proposal)
      ? new FileReadExecution(proposal, this.#dependencies)
      : new ProposalExecution(proposal, this.#dependencies);
    this.refusalReason = undefined;
    const onProgress = () => {
      if (this.#currentEntry === queueEntry) startGrant?.();
      if (this.#currentEntry === queueEntry) this.#currentEntry = undefined;
      this.emit('change');
    };
    const completion = await this.execution.start(approvals, onProgress);
    this.execution = undefined;
    if (typeof completion === 'string') {
      this.endGrant('a step was refused');
      this.#currentEntry = queueEntry;
      this.refusalReason = `Not run. ${completion}`;
      queueEntry.pendingCancellation?.();
      queueEntry.pendingCancellation = undefined;
    } else {
      const granted = approvals.grantId !== undefined;
      this.#settleEntry(queueEntry, { type: 'finished', ...completion, reason: approvals.reason, granted });
      if (this.standingGrant?.remainingSteps === 0) this.endGrant('its step budget is spent');
    }
    this.#processQueue();
  }

  #startGrant(grant: StandingGrant): void {
    this.endGrant('a new grant replaced it');
    this.standingGrant = grant;
    this.#dependencies.auditLogger.enqueueGrantEvent('grant-started', grant);
  }

  endGrant(reason: string): void {
    if (!this.standingGrant) return;
    this.#dependencies.auditLogger.enqueueGrantEvent('grant-ended', this.standingGrant, reason);
    this.standingGrant = undefined;
    this.emit('change');
  }

  withdrawAll(): void {
    this.directoryGrants.endAll('the session ended');
    for (const queueEntry of [...this.#queue, ...(this.#currentEntry ? [this.#currentEntry] : [])])
      this.#cancelEntry(queueEntry, 'withdrawn');
  }

  /** Removes the current card, whatever its state. */
  dismissProposal(word?: string): void {
    const queueEntry = this.#currentEntry;
    if (!queueEntry || this.execution) return;
    this.#currentEntry = undefined;
    this.endGrant('a card was dismissed');
    this.#settleEntry(queueEntry, { type: 'dismissed', dismissComment: word });
    this.#processQueue();
  }

  /** Prepares the current request again for the present target, with `command` if the user edited it. */
  replaceProposal(command?: string): void {
    const queueEntry = this.#currentEntry;
    if (!queueEntry || !(command === undefined ? this.isProposalPending : this.isProposalEditable)) return;
    const old = queueEntry.proposal;
    if (command !== undefined && command !== old.command) {
      // The proposer's check and undo were for another command. Its risk stays, since risk only rises.
      const originalCommand = old.originalCommand ?? old.command;
      this.#dependencies.collector.textStore.registerSubstitutedSecrets(originalCommand, command);
      queueEntry.request = { ...queueEntry.request, command, originalCommand, check: undefined, undo: undefined };
      queueEntry.modified = true;
      if (old.state === 'shown') this.#transitionProposal(old, 'modified');
      else this.#dependencies.auditLogger.enqueueProposalEvent('modified', old);
    } else if (old.state === 'shown') return;
    const proposal = this.#prepareProposal(queueEntry.request, this.sessionSnapshot);
    this.#dependencies.auditLogger.enqueueProposalEvent('proposed', proposal, { detail: `replaces ${old.id}` });
    this.#showProposal(queueEntry, proposal);
    this.#processQueue();
  }
}
