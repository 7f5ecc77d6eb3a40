import { ModelAgent } from '../agent/agent.ts';
import { createRequestAuditEvent, type ModelRequestRecord, type ResolvedModel } from '../agent/model-request.ts';
import { OutputCollector } from '../context/output-collector.ts';
import { buildSessionAnalysisContext } from '../gate/actions/analysis-context.ts';
import { ApprovalGate } from '../gate/approval-gate.ts';
import { watchCredentialReads } from '../gate/execution/credential-reads.ts';
import { SessionAuditLogger } from '../gate/session-audit-logger.ts';
import { warmUpRedactor } from '../redact/warm-up.ts';
import { ModelSelector } from './model-selector.ts';
import { PromptIdentifier } from './prompt-identifier.ts';
import { RequestHistory } from './request-history.ts';
import { RunbookController } from './runbook-controller.ts';
import type { SharedServices } from './shared-services.ts';
import type { TabSession } from './tab-session.ts';
import { checkPanesSynchronized } from './tmux.ts';
import { ConversationTranscript } from './transcript.ts';

/** After this many commands by the user with no transcript entry, the conversation counts as idle. */
const INACTIVITY_COMMAND_COUNT = 3;

let isRedactorWarmedUp = false;

/** The AI side of one tab: it joins the session to its context, gate, model and transcript. */
export class TabController {
  readonly context: OutputCollector;
  readonly auditLogger: SessionAuditLogger;
  readonly gate: ApprovalGate;
  readonly agent: ModelAgent;
  readonly modelSelector: ModelSelector;
  readonly transcript: ConversationTranscript;
  readonly promptIdentifier: PromptIdentifier;
  readonly runbookController: RunbookController;
  readonly requestHistory = new RequestHistory();
  readonly #tab: TabSession;
  readonly #services: SharedServices;
  #lastMessageRevision = 0;

  constructor(tab: TabSession, services: SharedServices, changed: () => void) {
    const { session } = tab;
    this.#tab = tab;
    this.#services = services;
    const transcript = new ConversationTranscript(() => {
      this.#lastMessageRevision = session.shellTracker.revision;
      changed();
    });
    this.transcript = transcript;
    this.context = new OutputCollector(session, tab.connection, services.configStore, () => tab.connection.secrets());
    watchCredentialReads(session, (target) => buildSessionAnalysisContext(session, this.context, target));
    this.auditLogger = new SessionAuditLogger(services.audit, this.context, (error) => transcript.addError(error));
    this.gate = new ApprovalGate({
      session,
      collector: this.context,
      auditLogger: this.auditLogger,
      checkApprovalBlocked: checkPanesSynchronized,
    });
    this.modelSelector = new ModelSelector(services, changed);
    const resolvedModel = async (signal: AbortSignal, last?: ResolvedModel) => {
      await services.reloadConfig();
      // The provider verifies that a model is local before every send, so later steps can reuse the resolved model.
      const unchanged =
        last?.model === this.modelSelector.model &&
        last?.provider === services.getProvider(this.modelSelector.provider);
      if (unchanged && last.destination.local) return last;
      return this.modelSelector.resolveModel(signal);
    };
    this.agent = new ModelAgent(this.context, this.gate, resolvedModel, {
      onChange: changed,
      onRequestSent: (sent) => this.#recordRequest(sent),
      onNote: (text) =>
        transcript.addEntry({ kind: 'note', text: this.context.textStore.restorePlaceholders(text).text }),
      onError: (error) => transcript.addError(error),
      onEnd: (reason) => {
        if (reason) transcript.addNotice(`Stopped: ${reason}.`);
        transcript.addChangeSummary();
      },
    });
    this.promptIdentifier = new PromptIdentifier(tab, this, changed);
    this.runbookController = new RunbookController(session, this, changed);
    this.gate.on('change', changed).on('settled', (result) => transcript.addStep(result));
    this.context.on('policy', () => {
      this.#warmUpRedactor();
      if (!this.context.policy.ai) this.agent.stop('AI is off here');
      changed();
    });
    session.on('exit', () => {
      this.agent.stop('the session ended');
      this.gate.withdrawAll();
    });
    void this.modelSelector.refreshModelInfo(this.context.policy.ai);
    this.#warmUpRedactor();
  }

  /** Whether the pane has recent or ongoing activity, and so should take rows from the shell in a stacked layout. */
  get isActive(): boolean {
    const { gate, agent, modelSelector, runbookController, transcript } = this;
    if (
      gate.currentProposal ||
      gate.execution ||
      modelSelector.pullProgress ||
      runbookController.activeRunner ||
      agent.state.type === 'thinking'
    )
      return true;
    return (
      transcript.hasConversation &&
      this.#tab.session.shellTracker.revision - this.#lastMessageRevision < INACTIVITY_COMMAND_COUNT
    );
  }

  /** Compiles the redactor's rules ahead of time, since its first use would delay a key. Skipped while AI is off. */
  #warmUpRedactor(): void {
    if (isRedactorWarmedUp || !this.context.policy.ai) return;
    isRedactorWarmedUp = true;
    void warmUpRedactor();
  }

  #recordRequest(sent: ModelRequestRecord): void {
    this.requestHistory.addRequest(sent);
    if (!sent.isWarmUp) this.transcript.setRedactionCounts(sent.counts);
    this.auditLogger.enqueueEvent(createRequestAuditEvent(sent, this.auditLogger.redactCredentials));
  }

  logAiToggle(on: boolean, connection: string): void {
    this.auditLogger.enqueueEvent({
      event: on ? 'ai-on' : 'ai-off',
      connection: this.auditLogger.redactCredentials(connection),
    });
  }

  /** Throws if policy keeps AI off. A choice that cannot be saved still holds for this run. */
  async setAiEnabled(on: boolean): Promise<void> {
    if (on) await this.#services.reloadConfig();
    const { connection, aiLocked, problem, aiChosen } = this.context.policy;
    if (on && (problem ?? aiLocked)) throw new Error(problem ?? `${aiLocked}.`);
    const saved = this.#services.configStore.persistAiEnabled(connection, on);
    this.#services.refreshPolicies();
    this.logAiToggle(on, connection);
    if (this.context.policy.ai) {
      this.transcript.addNotice(
        aiChosen
          ? 'AI is on. What was printed while it was off stays hidden.'
          : 'AI is on. What is on screen now, and what follows, is shared when you ask.',
      );
    }
    await Promise.all([
      saved.catch((error) => this.transcript.addError(error)),
      on && this.modelSelector.refreshModelInfo(true),
    ]);
  }

  /** With no question, asks about the last command. */
  askQuestion(question?: string): void {
    const { commandHistory, shellTracker } = this.#tab.session;
    const last = shellTracker.state === 'unknown' ? undefined : commandHistory.lastCommand;
    this.runbookController.activeRunner?.pause('The runbook is paused.');
    this.transcript.addChangeSummary();
    this.#withdrawAndDismissProposal(() => this.agent.abortSilently('a new question was asked'));
    this.transcript.addEntry({
      kind: 'question',
      text: question ?? `explain ${last?.command?.split('\n')[0] ?? 'the screen'}`,
    });
    const exclusion = this.context.describeExcludedOutput();
    if (exclusion) this.transcript.addNotice(exclusion);
    this.agent.askQuestion(question);
  }

  /** Runs `withdraw`, then removes the withdrawn card, since the user's own action caused it. */
  #withdrawAndDismissProposal(withdraw: () => void): void {
    withdraw();
    if (this.gate.currentProposal && !this.gate.isProposalPending) this.gate.dismissProposal();
  }

  /** Ends the investigation, the grant and any download, and interrupts an approved command that is running. */
  stop(): void {
    this.modelSelector.cancelPull();
    this.gate.execution?.cancel();
    this.gate.execution?.interruptCommand();
    this.gate.endGrant('the user stopped it');
    this.gate.directoryGrants.endAll('the user stopped it');
    this.runbookController.activeRunner?.stop('you pressed stop');
    this.stopAgent('you pressed stop');
  }

  stopAgent(reason: string): void {
    this.#withdrawAndDismissProposal(() => this.agent.stop(reason));
  }

  close(): void {
    this.stop();
    this.gate.withdrawAll();
  }
}
