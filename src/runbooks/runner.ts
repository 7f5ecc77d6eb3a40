import type { CommandEnvironment } from '../destinations/environment.ts';
import type { ApprovalGate } from '../gate/approval-gate.ts';
import type { ProposalResult } from '../gate/proposal.ts';
import type { Proposer } from '../gate/proposal-request.ts';
import { getUndoProposal } from '../gate/rollback/undo.ts';
import type { ShellName } from '../shell/quote.ts';
import { listParameters, substituteParameters, validateParameter } from './parameters.ts';
import type { Runbook, RunbookStep } from './runbook.ts';

export type RunnerState =
  | { type: 'blank'; name: string }
  /** Waiting for a shell prompt. */
  | { type: 'waiting' }
  | { type: 'proposing' }
  /** `resume` continues at step `next`. */
  | { type: 'paused'; reason: string; nextIndex: number }
  | { type: 'over' };

export interface RunnerCallbacks {
  /** Resolves once a shell is at its prompt. */
  waitForShellPrompt(signal: AbortSignal): Promise<ShellName>;
  /** Of the current shell. Undefined at an unidentified prompt. */
  getEnvironment(): CommandEnvironment | undefined;
  onChange(): void;
  onNote(markdown: string): void;
  /** `reason` is undefined after the last step. */
  onEnd(reason?: string): void;
}

/** Later steps may depend on this one, so a failure pauses the runbook. */
function getStepFailure(result: ProposalResult): string | undefined {
  if (result.type === 'denied') return 'was denied';
  if (result.type !== 'finished' || !result.verdict) return undefined;
  if (result.verdict === 'failed') return 'failed its check';
  return typeof result.status === 'number' && result.status !== 0 ? 'failed' : undefined;
}

/** Submits the steps of one runbook to the gate in order. It reads no output and sends nothing. */
export class RunbookRunner {
  readonly runbook: Runbook;
  readonly parameterValues = new Map<string, string>();
  state: RunnerState = { type: 'waiting' };
  stepIndex = 0;
  readonly #gate: ApprovalGate;
  readonly #callbacks: RunnerCallbacks;
  readonly #proposer: Proposer;
  #abortController = new AbortController();
  #lastDescribedStep: RunbookStep | undefined;

  constructor(runbook: Runbook, gate: ApprovalGate, events: RunnerCallbacks) {
    this.runbook = runbook;
    this.#gate = gate;
    this.#callbacks = events;
    this.#proposer = { kind: 'runbook', name: runbook.name };
  }

  get currentStep(): RunbookStep {
    return this.runbook.steps[this.stepIndex] as RunbookStep;
  }

  get stepLabel(): string {
    return `Step ${this.stepIndex + 1} of ${this.runbook.steps.length}`;
  }

  #setState(stage: RunnerState): void {
    this.state = stage;
    this.#callbacks.onChange();
  }

  /** Withdraws the current step. */
  #cancelCurrentStep(): AbortSignal {
    this.#abortController.abort();
    this.#abortController = new AbortController();
    const { currentProposal, isProposalPending } = this.#gate;
    if (currentProposal?.proposer === this.#proposer && !isProposalPending) this.#gate.dismissProposal();
    return this.#abortController.signal;
  }

  #findInvalidParameter(step: RunbookStep): string | undefined {
    const environment = this.#callbacks.getEnvironment();
    return listParameters(step).find((name) =>
      validateParameter(step, name, this.parameterValues.get(name) ?? '', environment),
    );
  }

  goToStep(index: number): void {
    const signal = this.#cancelCurrentStep();
    const step = this.runbook.steps[index];
    if (!step) return this.stop();
    this.stepIndex = index;
    if (step.textBefore && step !== this.#lastDescribedStep) this.#callbacks.onNote(step.textBefore);
    this.#lastDescribedStep = step;
    const name = this.#findInvalidParameter(step);
    if (name) return this.#setState({ type: 'blank', name });
    this.#proposeStep(step, signal).catch((error) => signal.aborted || Promise.reject(error));
  }

  advanceStep(): void {
    if (this.currentStep.textAfter) this.#callbacks.onNote(this.currentStep.textAfter);
    this.goToStep(this.stepIndex + 1);
  }

  /** Returns a validation error if `value` is refused. */
  setParameter(name: string, value: string): string | undefined {
    const problem = validateParameter(this.currentStep, name, value, this.#callbacks.getEnvironment());
    if (problem) return problem;
    this.parameterValues.set(name, value);
    if (this.state.type !== 'paused' && !this.#isStepApproved) this.goToStep(this.stepIndex);
    return undefined;
  }

  /** The current step has been approved, so it must not be proposed again automatically. */
  get #isStepApproved(): boolean {
    return this.#gate.execution?.proposal.proposer === this.#proposer;
  }

  pause(
    reason: string,
    next = this.state.type === 'paused' ? this.state.nextIndex : this.stepIndex + Number(this.#isStepApproved),
  ): void {
    this.#cancelCurrentStep();
    this.#gate.endGrant('the runbook paused');
    this.#setState({ type: 'paused', reason, nextIndex: next });
  }

  resume(): void {
    if (this.state.type !== 'paused') return;
    if (this.state.nextIndex === this.stepIndex) this.goToStep(this.stepIndex);
    else this.advanceStep();
  }

  stop(reason?: string): void {
    if (this.state.type === 'over') return;
    this.#cancelCurrentStep();
    this.#gate.endGrant('the runbook ended');
    this.#setState({ type: 'over' });
    this.#callbacks.onEnd(reason);
  }

  async #proposeStep(step: RunbookStep, signal: AbortSignal): Promise<void> {
    const proposer = this.#proposer;
    this.#setState({ type: 'waiting' });
    const shell = await this.#callbacks.waitForShellPrompt(signal);
    signal.throwIfAborted();
    // The shell may be another than the one that the values were validated for.
    const name = this.#findInvalidParameter(step);
    if (name) return this.#setState({ type: 'blank', name });
    const { command, check, undo } = substituteParameters(
      step,
      this.parameterValues,
      shell,
      this.#callbacks.getEnvironment(),
    );
    this.#setState({ type: 'proposing' });
    const reason = [this.stepLabel, step.heading].filter(Boolean).join(': ');
    const result = await this.#gate.submitProposal({ proposer, command, check, undo, purpose: reason, signal });
    signal.throwIfAborted();
    if (result.type === 'expired' || result.type === 'withdrawn') return this.stop(`its card was ${result.type}`);
    const undoing = getUndoProposal(result);
    if (undoing) await this.#gate.submitProposal({ ...undoing, proposer, signal });
    signal.throwIfAborted();
    const failure = getStepFailure(result);
    if (failure && this.runbook.steps[this.stepIndex + 1])
      this.pause(`${this.stepLabel} ${failure}.`, this.stepIndex + 1);
    else this.advanceStep();
  }
}
