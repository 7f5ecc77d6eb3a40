import type { TerminalEmulator } from '../emulator/emulator.ts';
import { isShell, type NonShellPromptKind, type SessionTarget, type ShellEnvironment } from '../target.ts';
import type { ExitStatus, TypingContext } from './command-block.ts';
import type { CommandHistory } from './command-history.ts';
import { InputLine } from './input-line.ts';
import { joinSubmittedLine } from './line-editors.ts';
import { type PasswordPrompt, PasswordPromptDetector } from './password-prompt-detector.ts';
import {
  detectInputPrompt,
  hasShellPromptSuffix,
  type InputPromptKind,
  isSamePrompt,
  readTextBeforeCursor,
} from './prompt-detection.ts';
import { PromptLine, resolveBashCommand } from './prompt-line.ts';
import type { ShellIntegrationEvent } from './shell-events.ts';
import {
  createShellRecord,
  EMPTY_SHELL_ENVIRONMENT,
  getBackgroundJobs,
  type RegisteredShell,
  ShellRegistry,
} from './shell-registry.ts';
import { TypedKeyTracker } from './typed-key-tracker.ts';

export type PromptState = 'starting' | 'prompt' | 'typing' | 'running' | 'unknown' | 'closed';

/** Resumes a job, which may be a hop that was suspended. */
const RESUME_JOB_PATTERN = /(^|[;&|\n]\s*)(fg|bg|%\S*)(\s|;|$)/;
const EXIT_COMMAND_PATTERN = /^\s*(exit|logout)(\s+\d+)?\s*$/;

/** A prompt can look like anything, so every line counts as a command unless it plainly answers a question. */
const isNonCommandPrompt = (promptKind: InputPromptKind | undefined) =>
  promptKind === 'password' || promptKind === 'question' || promptKind === 'pager';

/** Tracks the foreground shell and its state, from its marks, the keys sent to it and the screen. */
export class ShellStateTracker {
  /** Counts the user's own commands and each change of shell. A card is stale once this moves. */
  revision = 0;
  hasShownPrompt = false;
  inputPromptKind: InputPromptKind | undefined;
  /** Enter went to something that gives no mark when a command starts. */
  awaitsNewline = false;
  /** The approved command that the executor has just written. */
  expectedCommand: string | undefined;
  readonly promptLine: PromptLine;
  readonly shells: ShellRegistry;
  readonly input = new InputLine();
  readonly passwordDetector: PasswordPromptDetector;
  readonly #typedKeys = new TypedKeyTracker();
  readonly #sessionId: number;
  readonly #emulator: TerminalEmulator;
  readonly #commandHistory: CommandHistory;
  #activeShell: RegisteredShell | undefined;
  #phase: 'starting' | 'drawing' | 'ready' | 'running' | 'unknown' | 'closed' = 'starting';
  #isDeliveryAccepted = false;
  /** A shell with no start mark displays PS2, so the command of the open block is incomplete. */
  #awaitsContinuationLine = false;
  /** The lines of input that were displayed when the latest command started, or when dash asked for another line. */
  #echoedLines: string[] = [];
  /** What was on the cursor's line before the user began to type on it. */
  #promptKindAtLineStart: InputPromptKind | undefined;
  #typingContext: TypingContext = 'ahead';
  /** Keys typed after Enter at a hooked prompt, before the command's start mark has arrived. */
  #keysBeforeStart = '';

  constructor(session: number, emulator: TerminalEmulator, blocks: CommandHistory) {
    this.#sessionId = session;
    this.#emulator = emulator;
    this.#commandHistory = blocks;
    this.shells = new ShellRegistry(session);
    this.promptLine = new PromptLine(emulator);
    this.passwordDetector = new PasswordPromptDetector(emulator, this.input);
  }

  get state(): PromptState {
    if (this.#phase === 'drawing') return 'running';
    if (this.#phase !== 'ready') return this.#phase;
    if (this.#typedKeys.lineState === 'typed') return 'typing';
    // Nothing else would notice that a prompt without a hook has gone.
    if (!isShell(this.#activeShell?.target.kind ?? 'sh')) return this.promptLine.isVisiblyEmpty ? 'prompt' : 'typing';
    // A multiplexer moves the cursor arbitrarily, so there only the shell's own check applies.
    return this.#typedKeys.lineState === 'empty' || this.#activeShell?.multiplexed || this.promptLine.isVisiblyEmpty
      ? 'prompt'
      : 'typing';
  }

  /** The foreground shell, or the one that started the running program. */
  get target(): SessionTarget | undefined {
    const known = this.#phase !== 'unknown' && this.#phase !== 'closed' && this.#activeShell?.target.directory !== '';
    return known ? this.#activeShell?.target : undefined;
  }

  /** The first shell of the session. */
  get outermostTarget(): SessionTarget | undefined {
    return this.shells.outermostTarget;
  }

  get environment(): ShellEnvironment {
    return (this.target && this.#activeShell?.facts) ?? EMPTY_SHELL_ENVIRONMENT;
  }

  /** Names this prompt of this shell. The shell runs only what is addressed to it. */
  get promptId(): string {
    return `${this.#activeShell?.target.shell}${String(this.#activeShell?.promptNumber).padStart(8, '0')}`;
  }

  /** False at the shell's own prompt. In a multiplexer, the cursor can be in another pane than that prompt. */
  get mayPromptForPassword(): boolean {
    if (this.#phase !== 'ready') return this.#phase !== 'closed';
    if (this.#activeShell?.multiplexed) return !this.passwordDetector.promptText.includes(this.promptLine.text.trim());
    return !this.promptLine.containsCursor && this.#typedKeys.lineState === 'empty';
  }

  detectPasswordPrompt(): PasswordPrompt | undefined {
    return this.mayPromptForPassword ? this.passwordDetector.detectPrompt() : undefined;
  }

  /** The echo mode has been read since output stopped. */
  handleEchoMode(): void {
    const detected = this.detectPasswordPrompt();
    if (detected) this.#commandHistory.handlePasswordPrompt();
    if (detected?.isCertain) this.inputPromptKind = 'password';
  }

  handleKeys(keys: string): void {
    const { input } = this;
    const ready = this.#phase === 'ready';
    const isAhead = input.awaitsEcho;
    if (input.isEmpty) this.#beginLine();
    else if (!ready && isNonCommandPrompt(this.#promptKindAtLineStart)) this.#checkAnswerConsumed();
    this.#typedKeys.handleKeys(keys, ready);
    const submitted = input.handleKeys(keys);
    if (this.#promptKindAtLineStart === 'pager' && /^q$/i.test(keys)) input.reset();
    if (ready && (isAhead || this.#keysBeforeStart)) this.#keysBeforeStart += keys;
    if (!this.#awaitsContinuationLine) this.#commandHistory.recordKeys(keys, this.#typingContext);
    if (submitted.length === 0) return;
    this.awaitsNewline = !this.#emulator.isAlternateScreen && !(ready && this.#hasCommandStartEvent());
    if (ready || this.#phase === 'drawing' || this.#awaitsContinuationLine) return;
    const { openBlock } = this.#commandHistory;
    if (isNonCommandPrompt(this.#promptKindAtLineStart) || !openBlock) return;
    // The prompt of a line that was begun ahead of it may have been drawn since.
    const wasPromptDrawn = !isAhead && this.#emulator.activeBuffer.x > (submitted[0]?.text.length ?? 0);
    const isAtPrompt = this.#promptKindAtLineStart !== undefined || input.promptText !== '' || wasPromptDrawn;
    if (isAtPrompt) this.#commandHistory.recordUnidentifiedEnter();
    if (openBlock.unidentified) this.#commandHistory.enteredLines.submitLines(submitted, isAtPrompt);
  }

  #beginLine(): void {
    const { input } = this;
    // Until Enter has been echoed, the screen shows the previous line and its prompt.
    const isAtCursor = this.#phase !== 'ready' && !input.awaitsEcho;
    input.promptText = isAtCursor ? readTextBeforeCursor(this.#emulator) : '';
    this.#promptKindAtLineStart = isAtCursor ? (this.inputPromptKind ?? detectInputPrompt(this.#emulator)) : undefined;
    this.#typingContext = this.#getTypingContext();
    if (isAtCursor) this.#commandHistory.enteredLines.beginLine(input.promptText);
  }

  #getTypingContext(): TypingContext {
    // An empty row or pane, or a message such as `Connecting...`.
    if (/(^|[.…│])$/.test(this.input.promptText.trim())) return 'ahead';
    if (this.#promptKindAtLineStart === 'prompt') return 'command';
    return this.passwordDetector.hasPromptShape ? 'password' : 'other';
  }

  /** A pager or a one-key question ends without Enter, and the next key then starts a line at the prompt. */
  #checkAnswerConsumed(): void {
    const promptKind = detectInputPrompt(this.#emulator);
    if (promptKind !== 'prompt' && promptKind !== 'screen') return;
    this.#beginLine();
    this.input.isLiteral = false;
  }

  /** A newline has been echoed after Enter. */
  handleNewline(): void {
    if (!this.awaitsNewline || !joinSubmittedLine(this.#emulator)) return;
    this.awaitsNewline = false;
    this.#commandHistory.enteredLines.collectEchoes();
    if (this.#awaitsContinuationLine) this.#acceptContinuationLine();
    else if (this.#phase === 'ready' && !this.#hasCommandStartEvent())
      this.#handleCommandStarted(this.promptLine.readEchoedLines()[0] ?? '');
  }

  #hasCommandStartEvent(): boolean {
    return ['bash', 'zsh', 'fish'].includes(this.#activeShell?.target.kind ?? '');
  }

  handleShellEvent(mark: ShellIntegrationEvent): void {
    if (mark.type === 'hello') this.shells.registerShell(mark, this.#activeShell, this.#emulator.isAlternateScreen);
    const shell = this.shells.getShell(mark.shell);
    if (!shell) return;
    if (shell !== this.#activeShell) {
      // Another pane of a multiplexer may redraw its prompt or refuse a delivery without being in front.
      if (mark.type === 'ready' || mark.type === 'continuation' || mark.type === 'refused') return;
      this.#activateShell(shell);
    }
    switch (mark.type) {
      case 'facts':
        shell.facts = { ...shell.facts, ...mark.facts };
        shell.target = { ...shell.target, context: mark.context };
        break;
      case 'prompt':
        shell.promptNumber = mark.number;
        shell.isExiting = false;
        shell.target = { ...shell.target, directory: mark.directory, physicalDirectory: mark.physicalDirectory };
        this.#commandHistory.closeBlock('unknown');
        this.#typedKeys.handleNewPrompt();
        this.input.reset();
        this.#keysBeforeStart = '';
        this.#setPhase('drawing');
        break;
      case 'ready':
        if (shell.promptNumber > 0 && (this.#phase === 'drawing' || this.#phase === 'ready')) this.#handlePromptReady();
        break;
      case 'continuation':
        if (mark.edge === 'start') this.promptLine.markContinuationStart();
        else this.#handleContinuationPrompt();
        break;
      case 'accepted':
        this.#isDeliveryAccepted = true;
        this.#typedKeys.confirmEmptyLine();
        break;
      case 'started':
        if (shell.target.kind === 'bash') this.#handleBashCommandStarted(mark.command);
        else this.#handleCommandStarted(mark.command);
        break;
      case 'finished':
        this.#handleCommandFinished(mark.status);
        break;
      case 'refused':
        this.expectedCommand = undefined;
        if (mark.reason === 'typed') this.#typedKeys.lineState = 'typed';
        break;
      case 'hello':
        break;
    }
  }

  /** What was running belongs to another shell, so this one's status says nothing about it. */
  #activateShell(shell: RegisteredShell): void {
    this.#commandHistory.closeBlock('unknown');
    this.#activeShell = shell;
    this.#setPhase('drawing');
    this.revision++;
  }

  /** Whatever was delivered before has started or been abandoned by now. */
  #setPhase(phase: 'drawing' | 'running'): void {
    this.#phase = phase;
    this.#awaitsContinuationLine = false;
    this.#isDeliveryAccepted = false;
    this.expectedCommand = undefined;
  }

  #handlePromptReady(): void {
    this.#phase = 'ready';
    this.hasShownPrompt = true;
    this.#echoedLines = [];
    this.promptLine.markPromptEnd();
  }

  #handleContinuationPrompt(): void {
    this.promptLine.markContinuationEnd();
    const { openBlock } = this.#commandHistory;
    if (this.#hasCommandStartEvent() || this.#emulator.isAlternateScreen || !openBlock || openBlock.approved) return;
    // The terminal echoes a line that is pasted or typed ahead before the shell asks for it.
    const { requestedLineCount } = this.promptLine;
    if (this.#echoedLines.length <= requestedLineCount) this.#echoedLines = this.promptLine.readEchoedLines();
    if (this.#echoedLines.length > requestedLineCount) this.#extendCommand(this.#echoedLines);
    else this.#awaitsContinuationLine = true;
  }

  #extendCommand(echoedLines: readonly string[]): void {
    const { openBlock } = this.#commandHistory;
    if (openBlock) openBlock.command = echoedLines.slice(0, this.promptLine.requestedLineCount).join('\n').trim();
  }

  /** The rows up to the cursor hold the command, so the block's output starts after them. */
  #acceptContinuationLine(): void {
    const { markers, normalBuffer: buffer } = this.#emulator;
    const { openBlock } = this.#commandHistory;
    this.#awaitsContinuationLine = false;
    this.#extendCommand(this.promptLine.readEchoedLines());
    if (openBlock) markers.moveMarker(openBlock.startMarker, buffer.ybase + buffer.y);
  }

  /** bash reports each of several lines that were entered at once. They make one block, named for them all. */
  #handleBashCommandStarted(reported: string): void {
    const { openBlock } = this.#commandHistory;
    if (this.#phase !== 'running') {
      this.#echoedLines = this.promptLine.readEchoedLines();
      this.#handleCommandStarted(resolveBashCommand(reported, this.#echoedLines));
    } else if (openBlock && !openBlock.approved) {
      openBlock.command =
        this.#echoedLines.join('\n').trim() || `${openBlock.command}\n${resolveBashCommand(reported, [])}`;
    }
  }

  #handleCommandStarted(command: string): void {
    this.awaitsNewline = false;
    const approved =
      this.#isDeliveryAccepted || !isShell(this.#activeShell?.target.kind ?? 'sh') ? this.expectedCommand : undefined;
    if (this.#phase === 'running' || (!this.#hasCommandStartEvent() && !(approved ?? command).trim())) return;
    this.#beginCommand(approved ?? command, approved !== undefined);
  }

  #beginCommand(command: string, approved: boolean, from?: number): void {
    const shell = this.#activeShell as RegisteredShell;
    shell.isExiting = EXIT_COMMAND_PATTERN.test(command);
    // A dropped link can leave a shell on the alternate screen too.
    const multiplexed = shell.multiplexed || this.#emulator.isAlternateScreen;
    // Where no mark tells of a line that was typed ahead, nothing is known of what it ran.
    const unread = from !== undefined && !approved && !this.#hasCommandStartEvent();
    const unidentified = unread || RESUME_JOB_PATTERN.test(command);
    const { target, facts } = shell;
    const block = { command, approved, target, facts, jobs: getBackgroundJobs(shell), multiplexed, unidentified };
    this.#commandHistory.beginBlock(block, this.promptLine.row, from);
    this.#commandHistory.recordKeys(this.#keysBeforeStart, 'ahead');
    this.#keysBeforeStart = '';
    this.#setPhase('running');
    if (!approved) this.revision++;
  }

  #handleCommandFinished(status: ExitStatus): void {
    if (this.#phase === 'ready') {
      // A syntax error, or a line typed ahead, finishes without having started.
      const [typed = '', ...output] = this.promptLine.readEchoedLines();
      const approved = this.#isDeliveryAccepted ? this.expectedCommand : undefined;
      if (approved !== undefined || (output.length > 0 && status !== 130)) {
        this.#beginCommand(approved ?? typed, approved !== undefined, this.promptLine.rowAfterInput);
      }
    }
    this.awaitsNewline = false;
    this.#commandHistory.closeBlock(this.#commandHistory.openBlock?.command === undefined ? 'unknown' : status);
    this.#phase = 'drawing';
  }

  /** Output has stopped for a moment. */
  handleIdle(): void {
    if (this.#phase === 'closed') return;
    this.#keysBeforeStart = '';
    // A `:` that the user has typed is the command line of vi.
    if (!this.input.text.endsWith(':')) this.#commandHistory.omissions.checkPager();
    const shell = this.#activeShell;
    const promptKind = detectInputPrompt(this.#emulator);
    if (shell && !isShell(shell.target.kind)) {
      if (this.#detectNonShellPromptReturn()) return;
      if (this.#phase === 'ready' && !this.promptLine.containsCursor) this.markUnidentified();
    } else if (shell && this.#phase === 'ready' && promptKind === 'prompt' && this.#hasShellExited(shell)) {
      shell.isExiting = true;
      this.markUnidentified();
    }
    // A prompt framework may have dropped the mark that ends the prompt.
    if (this.#phase === 'drawing' && promptKind === 'prompt')
      this.#activeShell?.promptNumber ? this.#handlePromptReady() : this.markUnidentified();
    if (this.#phase === 'ready' || this.#awaitsContinuationLine) return;
    this.#flagUnidentifiedPrompt(promptKind);
    if (
      this.#phase === 'starting'
        ? this.#hasReachedFirstPrompt(promptKind)
        : promptKind === 'prompt' && this.#phase === 'running'
    )
      this.#phase = 'unknown';
    const { openBlock } = this.#commandHistory;
    // It had only paused on a line that looked like a prompt.
    if (this.#phase === 'unknown' && !promptKind && openBlock?.command !== undefined && !openBlock.lastEnterMarker)
      this.#phase = 'running';
    this.inputPromptKind = promptKind;
  }

  /** While a connection is silent, or asks about host keys and passwords, there is no prompt to identify. */
  #hasReachedFirstPrompt(promptKind: InputPromptKind | undefined): boolean {
    if (promptKind) return promptKind !== 'password' && promptKind !== 'question';
    return this.#emulator.activeBuffer.x > 0 && this.input.text === '';
  }

  /** After Ctrl-D or a dropped link there is no mark, only the prompt of an outer shell that has no hook. */
  #hasShellExited({ target, multiplexed }: RegisteredShell): boolean {
    // zsh alone draws its prompt again without a mark, as after a list of completions.
    const redrawn = target.kind === 'zsh' && readTextBeforeCursor(this.#emulator).startsWith(this.promptLine.text);
    return !multiplexed && !redrawn && !this.promptLine.containsCursor && hasShellPromptSuffix(this.#emulator);
  }

  /** A line editor has started under the running command. */
  handleLineEditorStarted(): void {
    if (this.#phase === 'running' || this.#phase === 'starting') this.#flagUnidentifiedPrompt('prompt');
  }

  #flagUnidentifiedPrompt(promptKind: InputPromptKind | undefined): void {
    const { openBlock } = this.#commandHistory;
    if (openBlock && promptKind !== 'password' && (promptKind === 'prompt' || this.#emulator.isAlternateScreen))
      openBlock.unidentified = true;
  }

  /** Treats the cursor's line as the prompt of a program that cannot run a hook. */
  identifyNonShellPrompt(kind: NonShellPromptKind): void {
    const directory = readTextBeforeCursor(this.#emulator);
    const buffer = this.#emulator.normalBuffer;
    this.#commandHistory.closeBlock('unknown', buffer.ybase + buffer.y);
    const target = { session: this.#sessionId, shell: `${kind}-${this.revision}`, kind, user: '', host: '', directory };
    this.#activateShell(createShellRecord(this.#activeShell, target));
    this.#typedKeys.lineState = 'unsure';
    this.#handlePromptReady();
  }

  #detectNonShellPromptReturn(): boolean {
    const shell = this.#activeShell as RegisteredShell;
    const directory = readTextBeforeCursor(this.#emulator);
    if (!isSamePrompt(shell.target.directory, directory) || this.#emulator.isAlternateScreen) return false;
    const buffer = this.#emulator.normalBuffer;
    if (buffer.ybase + buffer.y === this.promptLine.row && this.#phase === 'ready') return true;
    this.#commandHistory.closeBlock('unknown', buffer.ybase + buffer.y);
    shell.target = { ...shell.target, directory };
    this.#typedKeys.handleNewPrompt();
    this.input.reset();
    this.#handlePromptReady();
    return true;
  }

  /** Nothing is known of what is at the cursor. */
  markUnidentified(): void {
    if (this.#phase === 'closed') return;
    this.#phase = 'unknown';
    this.#commandHistory.beginBlock({});
    this.#flagUnidentifiedPrompt('prompt');
  }

  /** The transport ended, or a new one began. Marks from earlier shells are no longer trusted. */
  reset(phase: 'starting' | 'closed'): void {
    this.#commandHistory.closeBlock('unknown');
    this.shells.clear();
    this.input.reset();
    this.#activeShell = undefined;
    this.#awaitsContinuationLine = false;
    this.#phase = phase;
    this.inputPromptKind = undefined;
    this.revision++;
  }
}
