import type { InputModeView, KeyHint } from '../pane/snapshot.ts';
import type { TerminalApp } from '../terminal-app.ts';
import { CANCEL_KEYS, ENTER_KEYS, type InputMode } from './input-mode.ts';

/** A program can turn echo off without printing anything, so the terminal is polled while an input is open. */
const POLL_INTERVAL_MS = 400;

const PASSWORD_WARNING_TITLE = 'The shell may be asking for a password. Press Esc, then type it there.';
const PASSWORD_WARNING_HINTS: KeyHint[] = [
  ['Esc', 'go to the shell'],
  ['Tab', 'continue here'],
];

/** Replaces an input and discards all typing, which may be the password or the rest of a sentence. */
class SuspendedInput implements InputMode {
  readonly isModal = true;
  readonly isInPane: boolean | undefined;
  readonly #onFinish: (shouldResume: boolean) => void;

  constructor(input: InputMode, onFinish: (shouldResume: boolean) => void) {
    this.isInPane = input.isInPane;
    this.#onFinish = onFinish;
  }

  handleText(): boolean {
    return true;
  }

  handlePaste(): boolean {
    return true;
  }

  handleKey(keyName: string): boolean {
    if (['tab', ...CANCEL_KEYS, ...ENTER_KEYS].includes(keyName)) this.#onFinish(keyName === 'tab');
    return true;
  }

  getView(): InputModeView | undefined {
    if (!this.isInPane) return undefined;
    return {
      kind: 'text-input',
      title: PASSWORD_WARNING_TITLE,
      beforeCursor: '',
      afterCursor: '',
      validationError: undefined,
      hints: PASSWORD_WARNING_HINTS,
    };
  }

  getStatusBar(): { message?: string; hints: KeyHint[] } {
    return {
      message: this.isInPane ? undefined : 'Password prompt? Esc: go to the shell. Tab: continue here.',
      hints: PASSWORD_WARNING_HINTS,
    };
  }
}

/** Prevents a password meant for the shell from being typed into the focused input mode. */
export class PasswordGuard {
  readonly #app: TerminalApp;
  /** Keys of the prompts that the user has marked as not password prompts. */
  readonly #dismissedPrompts = new Set<string>();
  #pollTimer: NodeJS.Timeout | undefined;

  constructor(app: TerminalApp) {
    this.#app = app;
  }

  /** The input mode, if it accepts text while a password prompt could be displayed. */
  get #exposedInput(): InputMode | undefined {
    const { inputMode, session } = this.#app;
    return inputMode?.acceptsText && session.shellTracker.mayPromptForPassword ? inputMode : undefined;
  }

  #getPromptKey(): string | undefined {
    const { id, shellTracker } = this.#app.session;
    const passwordPrompt = shellTracker.detectPasswordPrompt();
    return passwordPrompt && `${id} ${shellTracker.revision} ${passwordPrompt.id}`;
  }

  /** Marks the prompt with `promptKey`, by default the one at the cursor, as not a password prompt. */
  dismissPrompt(promptKey = this.#getPromptKey()): void {
    if (promptKey !== undefined) this.#dismissedPrompts.add(promptKey);
  }

  /** Suspends the open input if the shell may be asking for a password, and polls for as long as one is open. */
  checkForPasswordPrompt(): void {
    const app = this.#app;
    if (app.inputMode?.acceptsText)
      this.#pollTimer ??= setTimeout(() => this.#pollDetector(), POLL_INTERVAL_MS).unref();
    const input = this.#exposedInput;
    const promptKey = input && this.#getPromptKey();
    if (!input || promptKey === undefined || this.#dismissedPrompts.has(promptKey)) return;
    input.discardRecentText?.();
    app.inputMode = new SuspendedInput(input, (shouldResume) => {
      app.inputMode = input;
      if (shouldResume) this.dismissPrompt();
      else if (input.cancel) input.cancel();
      else app.closeInputMode(input);
    });
    app.requestRender();
  }

  async #pollDetector(): Promise<void> {
    if (this.#exposedInput) await this.#app.session.shellTracker.passwordDetector.refreshEchoMode();
    this.#pollTimer = undefined;
    this.checkForPasswordPrompt();
  }

  /**
   * Returns a promise if keys must wait for a new detection: when `isSubmitting`, or when a prompt has just appeared.
   */
  refreshBeforeKeys(isSubmitting: boolean): Promise<void> | undefined {
    const { passwordDetector } = this.#app.session.shellTracker;
    if (!this.#exposedInput) return undefined;
    return isSubmitting || (passwordDetector.isStale && passwordDetector.hasPromptShape)
      ? passwordDetector.refreshEchoMode()
      : undefined;
  }
}
