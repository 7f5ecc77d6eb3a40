import { EventEmitter } from 'node:events';
import { TerminalEmulator } from './emulator/emulator.ts';
import type { TerminalRequestHandler } from './emulator/terminal-request-handler.ts';
import { connectQueryResponses } from './query-responses.ts';
import { registerSessionTransport } from './session-writer.ts';
import type { CommandBlock } from './shell-integration/command-block.ts';
import { CommandHistory } from './shell-integration/command-history.ts';
import { watchLineEditors } from './shell-integration/line-editors.ts';
import {
  parseShellEvent,
  SHELL_INTEGRATION_OSC,
  type ShellIntegrationEvent,
} from './shell-integration/shell-events.ts';
import { ShellStateTracker } from './shell-integration/shell-state-tracker.ts';
import type { TerminalSize, Transport } from './transports/transport.ts';

/** Silence for this long means that the program is waiting, not merely between two writes. */
const IDLE_THRESHOLD_MS = 250;

const LOGOUT_WINDOW_MS = 3000;
/** Undoes the modes that a program on a dropped link left on: the mouse, and the rest by a soft reset. */
const RECONNECT_RESET_SEQUENCE = '\x1b[?1000l\x1b[!p\r\n';

export interface SessionEvents {
  /** The screen may have changed. */
  output: [characters: number];
  /** The prompt's state, the target or what is being waited for may have changed. */
  state: [];
  block: [CommandBlock];
  mark: [ShellIntegrationEvent];
  /** A report without the session's nonce, such as the answer to an identify probe. */
  foreign: [data: string];
  exit: [status: number];
  /** A new transport has started, connected to the session's original destination. */
  attach: [];
}

let lastSessionId = 0;

/** One terminal: a transport, the screen that it draws, and what is known of the shell on it. */
export class TerminalSession extends EventEmitter<SessionEvents> {
  readonly id = ++lastSessionId;
  readonly nonce: string;
  readonly emulator: TerminalEmulator;
  readonly terminalRequests: TerminalRequestHandler;
  readonly commandHistory: CommandHistory;
  readonly shellTracker: ShellStateTracker;
  /**
   * Buffers the user's keys while an approved command or a hook is being delivered, since they are input for what
   * follows.
   */
  deferredKeys: (() => void)[] | undefined;
  /** Called with single-character output, such as an echo, before it is parsed. */
  onCharacter: ((character: string) => void) | undefined;
  #transport: Transport | undefined;
  #lastEmittedState = '';
  #submittedAt = Number.NEGATIVE_INFINITY;
  readonly #idleTimer = setTimeout(() => {
    this.shellTracker.handleIdle();
    this.emitStateIfChanged();
    void this.#checkPasswordPrompt();
  }, IDLE_THRESHOLD_MS).unref();

  constructor(transport: Transport, size: TerminalSize, nonce: string) {
    super();
    this.setMaxListeners(0);
    this.nonce = nonce;
    this.emulator = new TerminalEmulator(size);
    this.terminalRequests = connectQueryResponses(this, this.emulator);
    this.commandHistory = new CommandHistory(
      this.emulator,
      (block) => this.emit('block', block),
      () => this.emulator.modes.bracketedPasteMode || !this.shellTracker.input.isEmpty,
    );
    this.shellTracker = new ShellStateTracker(this.id, this.emulator, this.commandHistory);
    this.emulator.terminal.parser.registerOscHandler(SHELL_INTEGRATION_OSC, (data) => {
      const mark = parseShellEvent(data, nonce);
      if (mark) {
        this.shellTracker.handleShellEvent(mark);
        this.emit('mark', mark);
      } else this.emit('foreign', data);
      return true;
    });
    watchLineEditors(this.emulator, () => this.shellTracker.handleLineEditorStarted());
    this.attachTransport(transport);
  }

  /** Also takes the new transport after a reconnect; the scrollback stays. */
  attachTransport(transport: Transport): void {
    if (this.emulator.isAlternateScreen) this.emulator.write('\x1b[?1049l');
    if (this.#transport) this.emulator.write(RECONNECT_RESET_SEQUENCE);
    this.#transport = transport;
    registerSessionTransport(this, transport);
    this.shellTracker.passwordDetector.attachTransport(transport);
    this.shellTracker.reset('starting');
    this.emit('attach');
    this.commandHistory.beginBlock({});
    this.#idleTimer.refresh();
    transport.onData((data) => this.#handleOutput(data));
    transport.onExit((status) => {
      this.shellTracker.reset('closed');
      this.emitStateIfChanged();
      this.emit('exit', status);
    });
  }

  #handleOutput(data: string): void {
    if (data.length === 1) this.onCharacter?.(data);
    this.shellTracker.passwordDetector.handleOutput();
    this.shellTracker.input.awaitsEcho = false;
    let rest = data;
    while (this.shellTracker.awaitsNewline && rest.includes('\n')) {
      const lineEnd = rest.indexOf('\n') + 1;
      this.emulator.write(rest.slice(0, lineEnd));
      rest = rest.slice(lineEnd);
      this.shellTracker.handleNewline();
    }
    this.emulator.write(rest);
    this.commandHistory.handleOutput();
    this.shellTracker.inputPromptKind = undefined;
    this.#idleTimer.refresh();
    this.emit('output', data.length);
    this.emitStateIfChanged();
  }

  async #checkPasswordPrompt(): Promise<void> {
    const { shellTracker } = this;
    if (!shellTracker.mayPromptForPassword || !shellTracker.passwordDetector.hasPromptShape) return;
    await shellTracker.passwordDetector.refreshEchoMode();
    shellTracker.handleEchoMode();
    this.emitStateIfChanged();
  }

  /** Emits `state` if the state has changed. */
  emitStateIfChanged(): void {
    const { state, revision, inputPromptKind, target } = this.shellTracker;
    const now = `${state} ${revision} ${inputPromptKind} ${target?.directory} ${target?.context}`;
    if (now === this.#lastEmittedState) return;
    this.#lastEmittedState = now;
    this.emit('state');
  }

  async runWithKeysDeferred<T>(work: () => Promise<T>): Promise<T> {
    const held: (() => void)[] = [];
    this.deferredKeys = held;
    try {
      return await work();
    } finally {
      this.deferredKeys = undefined;
      for (const forward of held) forward();
    }
  }

  /** Keys have been forwarded. */
  handleForwardedKeys(keys: string): void {
    if (/[\r\n\x04]/.test(keys)) this.#submittedAt = performance.now();
    this.shellTracker.handleKeys(keys);
    this.emitStateIfChanged();
  }

  /** Whether the user has just pressed Enter or Ctrl-D, so that an exit is likely theirs. */
  get hasRecentSubmitKey(): boolean {
    return performance.now() - this.#submittedAt < LOGOUT_WINDOW_MS;
  }

  resize(size: TerminalSize): void {
    if (size.cols === this.emulator.cols && size.rows === this.emulator.rows) return;
    this.emulator.resize(size);
    this.#transport?.resize(size.cols, size.rows);
  }

  close(): void {
    clearTimeout(this.#idleTimer);
    this.#transport?.close();
  }
}
