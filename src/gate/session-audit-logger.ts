import type { AuditEvent, AuditTarget } from '../audit/event.ts';
import type { AuditLog } from '../audit/log.ts';
import type { Status, Target } from '../context/handles.ts';
import type { OutputCollector } from '../context/output-collector.ts';
import { maskEditedCommand, maskEditInMessage } from '../redact/command-edits.ts';
import { isStandalonePassword } from '../redact/password-shapes.ts';
import type { StandingGrant } from './approval/approval.ts';
import type { Proposal, Verdict } from './proposal.ts';

type ProposalEventName = Extract<AuditEvent, { proposal: string }>['event'];

/** Only these entries record the user's edits. Under any other, the command may never run, and an edit may be a secret. */
const EXECUTION_EVENTS: readonly ProposalEventName[] = ['approved', 'dispatched', 'finished', 'verified'];

export interface AuditDetails {
  reason?: string;
  detail?: string;
  grant?: string;
  status?: Status;
  verdict?: Verdict;
  /** Set if the entry is about a run of one of the proposal's checks. */
  checkCommand?: string;
}

/** Converts one session's events to audit entries, with credentials removed. */
export class SessionAuditLogger {
  readonly #log: AuditLog;
  readonly #collector: OutputCollector;
  readonly #onFailure: (error: unknown) => void;

  constructor(log: AuditLog, context: OutputCollector, onFailure: (error: unknown) => void) {
    this.#log = log;
    this.#collector = context;
    this.#onFailure = onFailure;
  }

  readonly redactCredentials = (text: string) => this.#collector.textStore.redactCredentials(text);

  toAuditTarget(target: Target | undefined): AuditTarget {
    const { redactCredentials } = this;
    return {
      session: target?.session ?? 0,
      connection: redactCredentials(this.#collector.policy.connection),
      shell: redactCredentials(target?.kind ?? 'unknown'),
      user: redactCredentials(target?.user ?? ''),
      host: redactCredentials(target?.host ?? ''),
      directory: redactCredentials(target?.directory ?? ''),
    };
  }

  /** Resolves once the entry is on disk. */
  async writeProposalEvent(
    event: ProposalEventName,
    proposal: Proposal,
    { reason, detail, checkCommand, ...rest }: AuditDetails = {},
  ): Promise<void> {
    const { redactCredentials } = this;
    // The reason box opens where the user may expect the password prompt of sudo.
    if (reason && isStandalonePassword(reason)) this.#collector.textStore.registerTypedSecret(reason);
    const isExecution = checkCommand !== undefined || EXECUTION_EVENTS.includes(event);
    const command = isExecution ? proposal.command : maskEditedCommand(proposal);
    await this.#log.append({
      event,
      proposal: proposal.id,
      proposer: {
        kind: checkCommand ? 'verifier' : proposal.proposer.kind,
        name: redactCredentials(proposal.proposer.name),
      },
      target: this.toAuditTarget(proposal.target),
      command: redactCredentials(checkCommand ?? command),
      tier: checkCommand ? 'read-only' : proposal.assessment.tier,
      reason: reason === undefined ? undefined : redactCredentials(reason),
      detail:
        detail === undefined
          ? undefined
          : redactCredentials(isExecution ? detail : maskEditInMessage(detail, proposal)),
      ...rest,
    });
  }

  /** For entries that no caller awaits. A write error is reported, and blocks the next approval. */
  enqueueProposalEvent(event: ProposalEventName, proposal: Proposal, extra?: AuditDetails): void {
    this.writeProposalEvent(event, proposal, extra).catch(this.#onFailure);
  }

  enqueueGrantEvent(event: 'grant-started' | 'grant-ended', grant: StandingGrant, detail?: string): void {
    const reason = detail === undefined ? undefined : this.redactCredentials(detail);
    this.enqueueEvent({ event, grant: grant.id, target: this.toAuditTarget(grant.target), detail: reason });
  }

  enqueueEvent(event: AuditEvent): void {
    this.#log.append(event).catch(this.#onFailure);
  }
}
