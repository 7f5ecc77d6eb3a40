import type { OutputHandle } from '../context/handles.ts';
import type { OutputCollector } from '../context/output-collector.ts';
import type { ApprovalGate } from '../gate/approval-gate.ts';
import type { ProposalResult } from '../gate/proposal.ts';
import type { ProposalRequest, Proposer } from '../gate/proposal-request.ts';
import { getUndoProposal } from '../gate/rollback/undo.ts';
import { formatRetryNotice } from '../providers/provider.ts';
import type { FileAttachment } from './conversation.ts';
import {
  type ModelRequestRecord,
  type RequestCallbacks,
  type ResolvedModel,
  requestReply,
  sendWarmUpRequest,
  throwDestinationError,
} from './model-request.ts';
import { PromptBuilder } from './prompt-builder.ts';

/** A model that proposes the same command this often is stuck. */
const MAX_COMMAND_REPEATS = 3;

export type AgentState =
  | { type: 'idle' }
  | { type: 'thinking'; startedAt: number; note: string; retryMessage?: string }
  | { type: 'proposing' }
  /** `resume` continues from this state. */
  | { type: 'paused'; reason: string }
  | { type: 'held'; output: OutputHandle };

/** `last` is the resolved model of the previous step in the same sequence. */
type ModelResolver = (signal: AbortSignal, last?: ResolvedModel) => Promise<ResolvedModel>;

export interface AgentCallbacks {
  onChange(): void;
  onRequestSent(sent: ModelRequestRecord): void;
  onNote(text: string): void;
  onError(error: unknown): void;
  /** The investigation has ended. `reason` is undefined if the model concluded it. */
  onEnd(reason?: string): void;
}

/**
 * The model loop: requests a reply, submits its proposal to the gate, adds the result to the conversation, and repeats.
 */
export class ModelAgent {
  state: AgentState = { type: 'idle' };
  readonly #collector: OutputCollector;
  readonly #gate: ApprovalGate;
  readonly #resolveModel: ModelResolver;
  readonly #callbacks: AgentCallbacks;
  readonly #promptBuilder: PromptBuilder;
  #proposedCommands: string[] = [];
  #proposer: Proposer | undefined;
  #lastModel: ResolvedModel | undefined;
  /** A question that has not been sent to the model yet. */
  #pendingQuestion: { text: string | undefined } | undefined;
  #runAbortController = new AbortController();
  #warmUpAbortController = new AbortController();

  constructor(context: OutputCollector, gate: ApprovalGate, link: ModelResolver, events: AgentCallbacks) {
    this.#collector = context;
    this.#gate = gate;
    this.#resolveModel = link;
    this.#callbacks = events;
    this.#promptBuilder = new PromptBuilder(context);
  }

  #setState(activity: AgentState): void {
    this.state = activity;
    this.#callbacks.onChange();
  }

  attachOutput(output: OutputHandle, attachment: FileAttachment): void {
    this.#promptBuilder.queueAttachment(output, attachment);
  }

  /** Lets a model on this machine read the context while the user is still typing the question. */
  async warmUpModel(): Promise<void> {
    const initialState = this.state;
    if (initialState.type === 'thinking' || initialState.type === 'proposing') return;
    this.#warmUpAbortController.abort();
    this.#warmUpAbortController = new AbortController();
    const { signal } = this.#warmUpAbortController;
    try {
      const link = await this.#connectModel(signal);
      // A question that was submitted meanwhile has captured its own output, and a second capture would be quarantined again.
      if (this.state !== initialState || !link.destination.local || !link.provider.preloadModel) return;
      this.#collector.captureNewOutput();
      this.#promptBuilder.addNewOutput();
      await sendWarmUpRequest(link, this.#promptBuilder.conversation, this.#createRequestCallbacks(link), signal);
    } catch {
      // The question's own request gets the same error, and reports it.
    }
  }

  /** With no question, asks about the last command. */
  askQuestion(question?: string): void {
    this.abortSilently('a new question was asked');
    this.#collector.captureNewOutput();
    this.#pendingQuestion = { text: question };
    this.#proposer = undefined;
    this.#proposedCommands = [];
    void this.#runInvestigation();
  }

  /** Continues after a pause or a failure. Quarantined output is omitted unless the user has shared it. */
  resume(): void {
    if (this.state.type === 'held' && this.state.output.quarantineReason) this.#promptBuilder.skipQuarantinedOutputs();
    if (this.state.type === 'paused' || this.state.type === 'held') void this.#runInvestigation();
  }

  stop(reason: string): void {
    const active = this.state.type !== 'idle';
    this.#warmUpAbortController.abort();
    this.abortSilently(reason);
    if (active) this.#callbacks.onEnd(reason);
  }

  /** Stops without a message, because another proposer is about to start. */
  abortSilently(reason: string): void {
    if (this.state.type === 'proposing' && !this.#gate.execution) this.#promptBuilder.addNotRunNotice();
    this.#runAbortController.abort();
    this.#pendingQuestion = undefined;
    this.#gate.endGrant(reason);
    this.#setState({ type: 'idle' });
  }

  #assertDestinationAllowed(link: ResolvedModel): void {
    if (this.#collector.textStore.isDestinationAllowed([this.#collector.policyLabel], link.destination)) return;
    const { ai, problem } = this.#collector.policy;
    if (problem || !ai) throw new Error(problem ?? 'AI is off here.');
    throwDestinationError(link);
  }

  async #connectModel(signal: AbortSignal, last?: ResolvedModel): Promise<ResolvedModel> {
    const link = await this.#resolveModel(signal, last);
    signal.throwIfAborted();
    this.#assertDestinationAllowed(link);
    for (const secret of link.provider.listSecrets()) this.#collector.textStore.registerSecret(secret);
    return link;
  }

  #createRequestCallbacks(link: ResolvedModel): RequestCallbacks {
    const update = (change: { note?: string; retryMessage?: string }) => {
      if (this.state.type === 'thinking') this.#setState({ ...this.state, retryMessage: undefined, ...change });
    };
    return {
      onBeforeSend: (sent) => {
        this.#assertDestinationAllowed(link);
        this.#callbacks.onRequestSent(sent);
      },
      onNote: (note) => update({ note }),
      onRetry: (cause, seconds) => update({ retryMessage: formatRetryNotice(cause, seconds) }),
    };
  }

  async #runInvestigation(): Promise<void> {
    this.#runAbortController = new AbortController();
    this.#lastModel = undefined;
    const { signal } = this.#runAbortController;
    try {
      for (let step = 1; await this.#runStep(signal); step++) {
        if (step < this.#gate.stepBudget) continue;
        this.#gate.endGrant('its step budget is spent');
        return this.#setState({ type: 'paused', reason: `Paused after ${step} steps.` });
      }
    } catch (error) {
      if (signal.aborted) return;
      this.#gate.endGrant('the model failed');
      this.#callbacks.onError(error);
      this.#setState({ type: 'paused', reason: 'The conversation is kept.' });
    }
  }

  /** Returns true if the newest output is quarantined, and the user must decide. Older quarantined output is omitted. */
  #holdForQuarantine(): boolean {
    const newest = this.#collector.listRecentOutputs().at(-1);
    if (!newest?.quarantineReason || !this.#promptBuilder.listUnsentOutputs().includes(newest)) return false;
    this.#setState({ type: 'held', output: newest });
    return true;
  }

  /** True if there is more to do. */
  async #runStep(signal: AbortSignal): Promise<boolean> {
    if (this.#holdForQuarantine()) return false;
    this.#setState({ type: 'thinking', startedAt: Date.now(), note: '' });
    const link = await this.#connectModel(signal, this.#lastModel);
    // Connecting reloads the configuration, which can quarantine output.
    if (this.#holdForQuarantine()) return false;
    this.#lastModel = link;
    const { sessionSnapshot } = this.#gate;
    this.#promptBuilder.addNewOutput();
    if (this.#pendingQuestion) this.#promptBuilder.addQuestion(this.#pendingQuestion.text);
    this.#pendingQuestion = undefined;
    const { reply, tags } = await requestReply(
      link,
      this.#promptBuilder.conversation,
      this.#createRequestCallbacks(link),
      signal,
    );
    signal.throwIfAborted();
    this.#promptBuilder.addReply(reply, tags);
    if (reply.note) this.#callbacks.onNote(reply.note);
    const { command } = reply;
    if (!command) return this.#endInvestigation();
    this.#proposedCommands.push(command.replace(/\s+/g, ' '));
    if (
      this.#proposedCommands.filter((earlier) => earlier === this.#proposedCommands.at(-1)).length >=
      MAX_COMMAND_REPEATS
    ) {
      this.#promptBuilder.addNotRunNotice();
      return this.#endInvestigation(`the model proposed the same command ${MAX_COMMAND_REPEATS} times`);
    }
    if (this.#proposer?.name !== link.model) this.#proposer = { kind: 'model', name: link.model };
    const result = await this.#submitProposal({ ...reply, command, sessionSnapshot }, signal).finally(
      link.provider.retainWorker?.(),
    );
    return result.type === 'expired' ? this.#endInvestigation('the proposal expired') : true;
  }

  /** Where a change has altered something and fails its check, its undo is offered next, as a proposal like any other. */
  async #submitProposal(request: Omit<ProposalRequest, 'proposer'>, signal: AbortSignal): Promise<ProposalResult> {
    this.#setState({ type: 'proposing' });
    const result = await this.#gate.submitProposal({ ...request, proposer: this.#proposer as Proposer, signal });
    signal.throwIfAborted();
    this.#promptBuilder.addProposalResult(result);
    const undo = getUndoProposal(result);
    if (!undo) return result;
    this.#promptBuilder.addUndoNotice();
    return this.#submitProposal(undo, signal);
  }

  #endInvestigation(reason?: string): false {
    this.#gate.endGrant('the investigation ended');
    this.#setState({ type: 'idle' });
    this.#callbacks.onEnd(reason);
    return false;
  }
}
