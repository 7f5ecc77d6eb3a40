import type { OutputHandle, Status } from '../../context/handles.ts';
import type { OutputCollector } from '../../context/output-collector.ts';
import { interruptApprovedCommand } from '../../session/interrupt.ts';
import type { TerminalSession } from '../../session/session.ts';
import type { CommandBlock } from '../../session/shell-integration/command-block.ts';
import { detectInputPrompt } from '../../session/shell-integration/prompt-detection.ts';
import { waitForEvent } from '../../session/wait-for-event.ts';
import type { Approval } from '../approval/approval.ts';
import type { ShellAcknowledgement } from './acknowledgement.ts';
import { executeCommand } from './executor.ts';

/** A program that ignores Ctrl-C for this long is left running. */
const INTERRUPT_GRACE_MS = 3000;

/** Output can pause on a line that looks like a prompt. A real one is still there after this long. */
const PROMPT_CONFIRM_DELAY_MS = 2000;
/** A prompt that runs git or kubectl can take this long to draw. */
const PROMPT_RENDER_TIMEOUT_MS = 3000;

export interface CommandResult {
  status: Status | 'running';
  output: OutputHandle | undefined;
}

export interface CommandExecutionOptions {
  /** Writes the approval to disk. If it throws, nothing is written to the shell. */
  recordApproval(): Promise<void>;
  onWritten(): void;
  /** The command is interrupted after running for this long. */
  timeoutMs?: number;
  /** The timeout starts again if it expires while a password prompt or a pager waits for the user. */
  waitsForUser?: boolean;
}

/** One approved command, from its dispatch to its end. It never waits for a mark that cannot come. */
export class CommandExecution {
  /** It has been written, and the shell has not yet acknowledged it, as on a stalled link. */
  isPending = false;
  /** It is interrupted as soon as it starts. */
  isInterruptDeferred = false;
  timedOut = false;
  /** Its rows, once it has started. */
  block: CommandBlock | undefined;
  readonly #session: TerminalSession;
  readonly #collector: OutputCollector;
  readonly #result: Promise<CommandResult>;
  readonly #timers: NodeJS.Timeout[] = [];
  #resolveResult: (completion: CommandResult) => void = () => {};
  #isRunning = false;

  constructor(session: TerminalSession, context: OutputCollector) {
    this.#session = session;
    this.#collector = context;
    this.#result = new Promise((resolve) => {
      this.#resolveResult = resolve;
    });
  }

  /** Resolves to the reason if nothing ran. */
  async runCommand(
    approval: Approval,
    command: string,
    options: CommandExecutionOptions,
  ): Promise<CommandResult | string> {
    const session = this.#session;
    const closed = (block: CommandBlock, output?: OutputHandle) => {
      if (!block.approved) return;
      this.block = block;
      this.#resolveResult({ status: block.status ?? 'unknown', output });
    };
    let lostTimer: NodeJS.Timeout | undefined;
    const lost = () => {
      clearTimeout(lostTimer);
      if (session.shellTracker.state !== 'unknown') return;
      lostTimer = setTimeout(() => {
        const stillThere = detectInputPrompt(session.emulator) === 'prompt';
        if (stillThere) this.#resolveResult({ status: 'unknown', output: this.#collector.captureNewOutput() });
      }, PROMPT_CONFIRM_DELAY_MS);
    };
    this.#collector.on('closed', closed);
    try {
      const response = await this.#awaitResponse(await executeCommand(session, approval, command, options));
      if (!response) return { status: 'unknown', output: undefined };
      if (response.type === 'refused') return response.reason;
      this.#isRunning = true;
      this.block ??= session.commandHistory.openBlock;
      session.on('state', lost);
      if (this.isInterruptDeferred) this.interruptCommand();
      this.#startTimeout(options);
      const completion = await this.#result;
      // The next prompt reports the directory that the command left the shell in.
      const drawn = () =>
        session.shellTracker.state !== 'running' || session.commandHistory.openBlock !== undefined || undefined;
      if (!drawn()) await waitForEvent(session, 'state', PROMPT_RENDER_TIMEOUT_MS, drawn);
      return completion;
    } finally {
      this.#isRunning = false;
      this.#collector.off('closed', closed);
      session.off('state', lost);
      for (const timer of [lostTimer, ...this.#timers]) clearTimeout(timer);
    }
  }

  /** Resolves to undefined if it will never be known whether the command started. */
  async #awaitResponse(acknowledgement: ShellAcknowledgement) {
    if (acknowledgement.type !== 'pending') return acknowledgement;
    this.isPending = true;
    const abandoned = this.#result.then(() => (this.block ? acknowledgement.response : undefined));
    const response = await Promise.race([acknowledgement.response, abandoned]);
    this.isPending = false;
    return response;
  }

  #startTimeout(options: CommandExecutionOptions): void {
    const expire = () => {
      const { inputPromptKind } = this.#session.shellTracker;
      if (options.waitsForUser && (inputPromptKind === 'password' || inputPromptKind === 'pager'))
        return this.#startTimeout(options);
      this.timedOut = true;
      this.interruptCommand();
    };
    if (options.timeoutMs) this.#timers.push(setTimeout(expire, options.timeoutMs));
  }

  /** Call it after `runCommand`. Passes the exit status to `listener`: at once, or when a command that was left running ends. */
  onceExited(listener: (status: Status) => void): void {
    const notify = () => listener(this.block?.status ?? 'unknown');
    if (this.block && !this.block.endMarker) this.#session.once('block', notify);
    else notify();
  }

  /** Stops waiting, and leaves the command running. */
  finishWithPartialOutput(): void {
    if (this.#isRunning) this.#resolveResult({ status: 'running', output: this.#collector.captureNewOutput() });
  }

  /** A command that is still in transit cannot be recalled, so it is interrupted when it starts. */
  interruptCommand(): void {
    if (this.#isRunning) {
      interruptApprovedCommand(this.#session);
      this.#timers.push(setTimeout(() => this.finishWithPartialOutput(), INTERRUPT_GRACE_MS));
      return;
    }
    this.isInterruptDeferred = true;
    // At an unidentified prompt no hook is left to acknowledge it.
    if (this.isPending && this.#session.shellTracker.state === 'unknown')
      this.#resolveResult({ status: 'unknown', output: undefined });
  }
}
