import { setTimeout as sleep } from 'node:timers/promises';
import type { OutputHandle } from '../../context/handles.ts';
import type { OutputCollector } from '../../context/output-collector.ts';
import type { TerminalSession } from '../../session/session.ts';
import { hasWriteEffects } from '../actions/write-effects.ts';
import type { Approval } from '../approval/approval.ts';
import { type Proposal, type ProposalResult, transitionProposal } from '../proposal.ts';
import type { AuditDetails, SessionAuditLogger } from '../session-audit-logger.ts';
import { BASELINE_TIMEOUT_SECONDS, type CheckResult, type VerificationCheck } from '../verification/checks/check.ts';
import { readCheckOutput } from '../verification/checks/check-output.ts';
import type { VerificationResult } from '../verification/verdict.ts';
import { verifyChange } from '../verification/verifier.ts';
import { CommandExecution, type CommandExecutionOptions, type CommandResult } from './command-execution.ts';

/** A granted step or a check has no key press of its own, so it may be unattended. */
const UNATTENDED_TIMEOUT_SECONDS = 30;
const SIGINT_STATUS = 130;
const CANCELLED_BEFORE_RUN_MESSAGE = 'It was stopped before it ran.';

type ProposalExecutionResult = Omit<
  Extract<ProposalResult, { type: 'finished' }>,
  'type' | 'proposal' | 'modified' | 'reason' | 'granted'
>;

export interface ApprovalSet {
  command: Approval;
  /** For each of the proposal's checks, the approvals of its runs. */
  checks: Approval[][];
  reason?: string;
  grantId?: string;
}

export interface GateDependencies {
  session: TerminalSession;
  collector: OutputCollector;
  auditLogger: SessionAuditLogger;
  /** Why approvals are currently refused, such as tmux sending each key to several panes. */
  checkApprovalBlocked(): Promise<string | undefined>;
}

/** Runs an approved proposal and its checks, and logs every transition. */
export class ProposalExecution {
  readonly proposal: Proposal;
  readonly startedAt = Date.now();
  phase: 'baseline' | 'command' | 'verification' = 'baseline';
  /** The check that is running or ran last, outside the `command` phase. */
  currentCheck: VerificationCheck | undefined;
  readonly #dependencies: GateDependencies;
  readonly #abortController = new AbortController();
  readonly #checkOutputs: { check: VerificationCheck; printed: OutputHandle }[] = [];
  #commandExecution: CommandExecution | undefined;

  constructor(proposal: Proposal, dependencies: GateDependencies) {
    this.proposal = proposal;
    this.#dependencies = dependencies;
  }

  /** The shell has not acknowledged what was last written to it. */
  get isPending(): boolean {
    return this.#commandExecution?.isPending ?? false;
  }

  get isInterruptDeferred(): boolean {
    return this.#commandExecution?.isInterruptDeferred ?? false;
  }

  get #isCancelled(): boolean {
    return this.#abortController.signal.aborted;
  }

  /** Runs one command, and logs its approval and its dispatch. */
  async #runCommand(
    approval: Approval,
    command: string,
    extra: AuditDetails,
    options: Partial<CommandExecutionOptions>,
  ) {
    const { session, collector, auditLogger, checkApprovalBlocked } = this.#dependencies;
    const step = new CommandExecution(session, collector);
    this.#commandExecution = step;
    const completion = await step.runCommand(approval, command, {
      ...options,
      recordApproval: async () => {
        const reason = await checkApprovalBlocked();
        if (reason) throw new Error(reason);
        await auditLogger.writeProposalEvent('approved', this.proposal, extra);
        if (this.#isCancelled) throw new Error(CANCELLED_BEFORE_RUN_MESSAGE);
      },
      onWritten: () => {
        auditLogger.enqueueProposalEvent('dispatched', this.proposal, { ...extra, reason: undefined });
        options.onWritten?.();
      },
    });
    return { step, ending: completion };
  }

  /** Resolves to the reason if the command did not run; the proposal is then `shown` again. */
  async start(approvals: ApprovalSet, changed: () => void): Promise<string | ProposalExecutionResult> {
    const { proposal } = this;
    const { auditLogger } = this.#dependencies;
    const { reason, grantId } = approvals;
    const refuse = (detail: string) => {
      transitionProposal(proposal, 'shown');
      auditLogger.enqueueProposalEvent('refused', proposal, { detail });
      return detail;
    };
    transitionProposal(proposal, 'approved');
    const baselines = proposal.checks.length > 0 ? await this.#runBaselines(approvals) : new Map();
    if (typeof baselines === 'string') return refuse(baselines);

    this.phase = 'command';
    this.currentCheck = undefined;
    const written = () => {
      transitionProposal(proposal, 'dispatched');
      changed();
    };
    const timeoutMs = grantId ? UNATTENDED_TIMEOUT_SECONDS * 1000 : undefined;
    const { step, ending } = await this.#runCommand(
      approvals.command,
      proposal.command,
      { reason, grant: grantId },
      { onWritten: written, timeoutMs },
    );
    if (typeof ending === 'string') return refuse(ending);
    transitionProposal(proposal, 'finished');
    step.onceExited((status) => auditLogger.enqueueProposalEvent('finished', proposal, { status, grant: grantId }));
    if (!hasWriteEffects(proposal.assessment)) return ending;

    this.phase = 'verification';
    changed();
    const output = step.block && readCheckOutput(this.#dependencies.session, step.block);
    const { decidingCheck, ...result } = await this.#verifyChange(approvals, ending, output, baselines);
    transitionProposal(proposal, 'verified');
    const { verdict, verdictReason: detail } = result;
    step.onceExited((status) => auditLogger.enqueueProposalEvent('verified', proposal, { status, verdict, detail }));
    const checked = this.#checkOutputs.findLast(({ check }) => check === decidingCheck)?.printed;
    return {
      ...ending,
      ...result,
      decidingCheckOutput: checked,
      checkOutputs: this.#checkOutputs.map(({ printed }) => printed),
    };
  }

  /** Resolves to the reason if the change must not follow. */
  async #runBaselines(approvals: ApprovalSet): Promise<Map<VerificationCheck, CheckResult> | string> {
    const baselines = new Map<VerificationCheck, CheckResult>();
    for (const check of this.proposal.checks.filter(({ role }) => role !== 'wait')) {
      const result = await this.#runCheck(check, approvals, BASELINE_TIMEOUT_SECONDS);
      if (this.#isCancelled) return CANCELLED_BEFORE_RUN_MESSAGE;
      if (typeof result === 'string') return result;
      baselines.set(check, result);
    }
    return baselines;
  }

  async #verifyChange(
    approvals: ApprovalSet,
    { status }: CommandResult,
    output: string | undefined,
    baselines: Map<VerificationCheck, CheckResult>,
  ): Promise<VerificationResult> {
    if (this.proposal.checks.length === 0) return { verdict: 'unverified' };
    const { signal } = this.#abortController;
    return verifyChange(this.proposal, { status, output }, baselines, {
      runCheck: async (check) => {
        const timeoutSeconds = check.role === 'wait' ? undefined : UNATTENDED_TIMEOUT_SECONDS;
        const result = this.#isCancelled ? '' : await this.#runCheck(check, approvals, timeoutSeconds);
        if (this.#isCancelled) return 'the check was stopped';
        return typeof result === 'string' ? `the check could not be run. ${result}` : result;
      },
      waitSeconds: (seconds) => sleep(seconds * 1000, true, { signal }).catch(() => false),
      getTimeSeconds: () => performance.now() / 1000,
    });
  }

  /** Resolves to the reason if `check` did not run to an exit status. */
  async #runCheck(
    check: VerificationCheck,
    approvals: ApprovalSet,
    timeoutSeconds: number | undefined,
  ): Promise<CheckResult | string> {
    const { proposal } = this;
    const { session, auditLogger } = this.#dependencies;
    const approval = approvals.checks[proposal.checks.indexOf(check)]?.shift();
    if (!approval) return 'Its approved runs are used up.';
    this.currentCheck = check;
    const extra = { checkCommand: check.command };
    const startedAt = performance.now();
    const timeoutMs = timeoutSeconds && timeoutSeconds * 1000;
    // A baseline is the first thing that the key press runs, so its approval records the user's reason too.
    const reason = this.phase === 'baseline' ? approvals.reason : undefined;
    const options = { timeoutMs, waitsForUser: true };
    const { step, ending } = await this.#runCommand(approval, check.command, { ...extra, reason }, options);
    if (typeof ending === 'string') {
      auditLogger.enqueueProposalEvent('refused', proposal, { ...extra, detail: ending });
      return ending;
    }
    step.onceExited((status) => auditLogger.enqueueProposalEvent('finished', proposal, { ...extra, status }));
    const { status, output: printed } = ending;
    if (printed) this.#checkOutputs.push({ check, printed });
    if (typeof status !== 'number' || !step.block) return 'A check gave no exit status.';
    const { timedOut } = step;
    const output = readCheckOutput(session, step.block);
    // Ctrl-C in the shell means stop. Some programs, such as kubectl, then exit with 1.
    if (!timedOut && (status === SIGINT_STATUS || (status !== 0 && output?.includes('^C')))) this.cancel();
    return { status, output, timedOut, durationSeconds: (performance.now() - startedAt) / 1000 };
  }

  finishWithPartialOutput(): void {
    this.#commandExecution?.finishWithPartialOutput();
  }

  /** Cancels the write if it has not happened, and ends verification. A running command continues. */
  cancel(): void {
    this.#abortController.abort();
  }

  interruptCommand(): void {
    this.#commandExecution?.interruptCommand();
  }
}
