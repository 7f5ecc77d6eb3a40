import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../config/error.ts';
import type { MessageHandle, OutputHandle, PolicyLabel } from '../context/handles.ts';
import type { ProposalResult, Verdict } from '../gate/proposal.ts';
import type { Proposer } from '../gate/proposal-request.ts';
import { type Redacted, redacted } from '../redact/redacted.ts';
import type { McpToolName } from '../tiers/mcp-tool-names.ts';
import type { ProposeCallback, SharedSession } from './backend.ts';
import { explainDenial, TIER_LABELS } from './check-command.ts';
import { ToolError, type ToolResult } from './ipc-protocol.ts';
import {
  formatExitStatus,
  getMessageForClient,
  isToolEnabled,
  isVisibleToClient,
  OUTPUT_BUDGET_CHARACTERS,
  type OutputDisclosure,
  QUARANTINED_RESULT,
} from './session-access.ts';

const VERDICT_LABELS: Record<Verdict, Redacted> = {
  verified: redacted`verified`,
  warning: redacted`warning`,
  failed: redacted`failed`,
  unverified: redacted`unverified`,
};

const describeUnavailableOutput = (isQuarantined: boolean): ToolResult =>
  isQuarantined ? QUARANTINED_RESULT : { output: redacted`[no output is available]` };

/** Stores handles instead of text, so that each poll is redacted under the policy in effect at that time. */
type ToolCallResult =
  | { type: 'file'; output: OutputHandle }
  | { type: 'outcome'; outcome: ProposalResult; dismissComment: MessageHandle | undefined }
  | { type: 'failure'; reason: MessageHandle | ToolError };

export type ToolCallTask = (propose: ProposeCallback) => Promise<OutputHandle | ProposalResult>;

export interface ToolCallOptions {
  clientName: string;
  tool: McpToolName;
  /** The command as received, with placeholders not restored. */
  command: string;
  budgetCharacters: number;
  /** Throws if the client is not allowed to submit a proposal now. */
  assertCanPropose(runsCommand: boolean): void;
}

/** A command or file read that a client requested and that may have to wait for the user's approval. */
export class PendingToolCall {
  readonly id: Redacted;
  readonly session: SharedSession;
  /** The session's policy label at the start of the call. */
  readonly policyLabel: PolicyLabel;
  /** Whether the call has submitted a proposal that needs the user's approval. */
  hasProposed = false;
  readonly proposalSubmitted: Promise<void>;
  result: ToolCallResult | undefined;
  readonly #options: ToolCallOptions;
  readonly #proposer: Proposer;
  readonly #abortController = new AbortController();
  readonly #completion: Promise<void>;

  constructor(id: Redacted, session: SharedSession, options: ToolCallOptions, task: ToolCallTask) {
    const { context, gate } = session;
    this.id = id;
    this.session = session;
    this.policyLabel = context.policyLabel;
    this.#options = options;
    this.#proposer = { kind: 'client', name: options.clientName };
    let resolveSubmitted = () => {};
    this.proposalSubmitted = new Promise((resolve) => {
      resolveSubmitted = resolve;
    });
    const propose: ProposeCallback = (partialRequest) => {
      const request = { ...partialRequest, proposer: this.#proposer, signal: this.#abortController.signal };
      if (!gate.isCoveredByDirectoryGrant(request)) {
        if (!this.hasProposed) options.assertCanPropose(partialRequest.fileRead === undefined);
        this.hasProposed = true;
        resolveSubmitted();
      }
      return gate.submitProposal(request);
    };
    const withdrawIfForbidden = () =>
      (this.isVisible && isToolEnabled(context.policyLabel, options.tool)) || this.withdrawProposal();
    context.on('policy', withdrawIfForbidden);
    this.#completion = this.#runTask(() => task(propose)).then((result) => {
      this.result = result;
      context.off('policy', withdrawIfForbidden);
    });
  }

  async #runTask(task: () => Promise<OutputHandle | ProposalResult>): Promise<ToolCallResult> {
    const registerMessage = (text: string) => this.session.context.registerMessage(text, [this.policyLabel]);
    try {
      const result = await task();
      if (!('proposal' in result)) return { type: 'file', output: result };
      const dismissComment =
        result.type === 'dismissed' && result.dismissComment ? registerMessage(result.dismissComment) : undefined;
      return { type: 'outcome', outcome: result, dismissComment };
    } catch (error) {
      return { type: 'failure', reason: error instanceof ToolError ? error : registerMessage(getErrorMessage(error)) };
    }
  }

  get isVisible(): boolean {
    const { context } = this.session;
    return isVisibleToClient(context.textStore, this.policyLabel, context.policyLabel);
  }

  withdrawProposal(): void {
    this.#abortController.abort();
  }

  /**
   * Waits for the result, for at most `waitSeconds` after the proposal is submitted. If `abortSignal` aborts during the
   * wait, the proposal is withdrawn.
   */
  async waitForResult(waitSeconds: number, abortSignal: AbortSignal): Promise<void> {
    const waitController = new AbortController();
    const { signal } = waitController;
    if (abortSignal.aborted) this.withdrawProposal();
    abortSignal.addEventListener('abort', () => this.withdrawProposal(), { signal });
    const timeout = this.proposalSubmitted.then(() => sleep(waitSeconds * 1000, undefined, { signal })).catch(() => {});
    await Promise.race([this.#completion, timeout]);
    waitController.abort();
  }

  async buildResult(disclosure: OutputDisclosure): Promise<ToolResult> {
    const { result, session } = this;
    const { textStore } = session.context;
    if (!result) {
      const isRunning = session.gate.execution?.proposal.proposer === this.#proposer;
      return { status: redacted`pending`, waitingFor: isRunning ? redacted`the command` : redacted`the user` };
    }
    if (result.type === 'failure') {
      throw result.reason instanceof ToolError
        ? result.reason
        : new ToolError(await getMessageForClient(textStore, result.reason));
    }
    if (result.type === 'file') {
      const fileOutput = await disclosure.discloseOutput(session, result.output, this.#options.budgetCharacters);
      return {
        status: redacted`finished`,
        ...(typeof fileOutput === 'object'
          ? { output: fileOutput.text }
          : describeUnavailableOutput(fileOutput === 'quarantined')),
      };
    }
    const { outcome, dismissComment } = result;
    switch (outcome.type) {
      case 'finished':
        return this.#buildFinishedResult(outcome, disclosure);
      case 'dismissed':
        return {
          status: redacted`dismissed`,
          userSaid: dismissComment && (await getMessageForClient(textStore, dismissComment)),
        };
      case 'denied': {
        const denial = await explainDenial(session, this.#options.command, outcome.proposal, outcome.denialReason);
        return { status: redacted`denied`, denial };
      }
      case 'expired':
        return { status: redacted`expired` };
      case 'withdrawn':
        return { status: redacted`withdrawn` };
    }
  }

  /** The exit status, the verdict and an edited command's tier describe the output, so they are withheld with it. */
  async #buildFinishedResult(
    outcome: ProposalResult & { type: 'finished' },
    disclosure: OutputDisclosure,
  ): Promise<ToolResult> {
    const { session } = this;
    const { output: outputHandle, status, modified, decidingCheckOutput, checkOutputs = [], proposal } = outcome;
    const commonFields = { status: redacted`finished`, editedByUser: modified || undefined };
    const output =
      outputHandle && (await disclosure.discloseOutput(session, outputHandle, this.#options.budgetCharacters));
    const disclosedChecks = await Promise.all(
      checkOutputs.map((handle) => disclosure.discloseOutput(session, handle, OUTPUT_BUDGET_CHARACTERS.earlier)),
    );
    if (!outputHandle || typeof output !== 'object')
      return { ...commonFields, ...describeUnavailableOutput(output === 'quarantined') };
    const result = {
      ...commonFields,
      tier: TIER_LABELS[proposal.assessment.tier],
      command: modified ? output.title : undefined,
      exitStatus: formatExitStatus(status),
      output: output.text,
      note:
        outputHandle.kind === 'screen' ? redacted`This is only the visible screen, not the whole output.` : undefined,
    };
    if (!disclosedChecks.every((check) => typeof check === 'object')) {
      return { ...result, checkOutput: describeUnavailableOutput(disclosedChecks.includes('quarantined')).output };
    }
    const { verdict, verdictReason } = outcome;
    const { textStore } = session.context;
    const policyLabels = [outputHandle, ...checkOutputs].flatMap((handle) => textStore.getPolicyLabels(handle));
    return {
      ...result,
      verdict: verdict && VERDICT_LABELS[verdict],
      verdictReason: verdictReason
        ? await getMessageForClient(textStore, textStore.storeMessage(verdictReason, policyLabels))
        : undefined,
      checkOutput: decidingCheckOutput && disclosedChecks[checkOutputs.indexOf(decidingCheckOutput)]?.text,
    };
  }
}
