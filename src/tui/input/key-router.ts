import { createKeyPress, type KeyPress } from '../../gate/approval/key-press.ts';
import { forwardKeys, reportFocus } from '../../session/keyboard.ts';
import type { TerminalSession } from '../../session/session.ts';
import { ENTER_KEYS, type InputMode } from '../focus/input-mode.ts';
import type { HostTerminal } from '../host-terminal.ts';
import type { TextSpan } from '../pane/snapshot.ts';
import type { InputToken, MouseReport } from './input-decoder.ts';
import { getKeyName } from './key-names.ts';
import type { KeyAction, KeyBindings } from './keymap.ts';

/** A leader that follows another key within this time is not human typing. */
const BURST_THRESHOLD_MS = 8;
/** Upper bound on the auto-repeat interval of a held key. */
const KEY_REPEAT_THRESHOLD_MS = 120;
/** These actions repeat without the leader if their key is pressed within `ACTION_REPEAT_TIMEOUT_MS`. */
const REPEATABLE_ACTIONS: readonly KeyAction[] = ['scrollUp', 'scrollDown', 'pageUp', 'pageDown', 'grow', 'shrink'];
const ACTION_REPEAT_TIMEOUT_MS = 1000;

/** Receives leader actions and mouse reports, and guards the input modes against passwords. */
export interface InputHandler {
  readonly passwordGuard: {
    checkForPasswordPrompt(): void;
    refreshBeforeKeys(isSubmitting: boolean): Promise<void> | undefined;
  };
  readonly mouseHandler: { handleReport(report: MouseReport): void };
  dispatchAction(action: KeyAction): void;
  handleApproveKey(keyPress: KeyPress, withGrant: boolean): void;
  handleUnknownKey(): void;
  selectTab(index: number): void;
}

/** The part of `TerminalApp` that `KeyRouter` uses. */
export interface KeyRouterHost {
  readonly session: TerminalSession;
  readonly hostTerminal: Pick<HostTerminal, 'handleQueryResponse'>;
  readonly keymap: KeyBindings;
  readonly inputMode: InputMode | undefined;
  readonly uiController: InputHandler | undefined;
  message: TextSpan | undefined;
  requestRender(): void;
  revealShell(): void;
}

/** Routes each key to a leader action, to the open input mode, or otherwise to the shell. */
export class KeyRouter {
  /** The total number of keys pressed. Callers compare it to detect typing during an asynchronous operation. */
  keyPressCount = 0;
  readonly #app: KeyRouterHost;
  #pendingLeader:
    | { timestamp: number; raw: string; isInBurst: boolean; previousKey: { raw: string; timestamp: number } }
    | undefined;
  #lastKey = { raw: '', timestamp: Number.NEGATIVE_INFINITY };
  #repeatDeadline = 0;
  /** Tokens deferred until the UI controller loads or password detection finishes, and all tokens that follow them. */
  readonly #queuedTokens: InputToken[][] = [];
  /** The approve key, while it may still be held down. Its auto-repeats must not answer the command's prompts. */
  #lastApproveKey: { raw: string; timestamp: number } | undefined;

  constructor(app: KeyRouterHost) {
    this.#app = app;
  }

  get isLeaderPending(): boolean {
    return this.#pendingLeader !== undefined;
  }

  /** Dispatches the deferred tokens in order. */
  flushQueuedTokens(): void {
    for (const tokens of this.#queuedTokens.splice(0)) this.#dispatchTokens(tokens);
  }

  handleTokens(tokens: InputToken[]): void {
    const { uiController: ui, keymap, inputMode } = this.#app;
    const hasKey = (keyNames: string[]) =>
      tokens.some((token) => token.type === 'key' && keyNames.includes(getKeyName(token.raw)));
    if (this.#queuedTokens.length > 0 || (!ui && hasKey([keymap.leader]))) return void this.#queuedTokens.push(tokens);
    const detection = inputMode && ui?.passwordGuard.refreshBeforeKeys(hasKey(ENTER_KEYS));
    if (!detection) return this.#dispatchTokens(tokens);
    this.#queuedTokens.push(tokens);
    void detection.then(() => this.flushQueuedTokens());
  }

  #dispatchTokens(tokens: InputToken[]): void {
    const { uiController: ui, hostTerminal } = this.#app;
    ui?.passwordGuard.checkForPasswordPrompt();
    const now = performance.now();
    const keyCount = tokens.reduce(
      (sum, token) =>
        sum + (token.type === 'text' ? token.raw.length : Number(token.type === 'key' || token.type === 'paste')),
      0,
    );
    this.keyPressCount += keyCount;
    const isIsolated = keyCount <= (this.#pendingLeader ? 1 : 2);
    for (const token of tokens) {
      if (token.type === 'text' || token.type === 'key')
        this.#handleKeyPress(token.raw, token.type === 'text', now, isIsolated);
      else if (token.type === 'paste') this.#handlePaste(token.text);
      else if (token.type === 'reply') hostTerminal.handleQueryResponse(token.raw);
      else if (token.type === 'focus') reportFocus(this.#app.session, token.focused);
      else if (token.type === 'mouse') ui?.mouseHandler.handleReport(token);
    }
  }

  #handlePaste(text: string): void {
    const app = this.#app;
    if (this.#pendingLeader) app.requestRender();
    this.#pendingLeader = undefined;
    if (app.inputMode?.handlePaste(text)) return app.requestRender();
    app.revealShell();
    forwardKeys(app.session, app.session.emulator.modes.bracketedPasteMode ? `\x1b[200~${text}\x1b[201~` : text);
  }

  #handleKeyPress(raw: string, isText: boolean, now: number, isIsolated: boolean): void {
    const app = this.#app;
    const previousKey = this.#lastKey;
    this.#lastKey = { raw, timestamp: now };
    if (this.#pendingLeader) {
      const [firstKey = ''] = isText ? raw : [raw];
      this.#handleKeyAfterLeader(firstKey, now, isIsolated);
      if (raw.length > firstKey.length) this.#handleKeyPress(raw.slice(firstKey.length), true, now, false);
      return;
    }
    const keyName = isText ? '' : getKeyName(raw);
    if (keyName === app.keymap.leader) {
      this.#pendingLeader = {
        timestamp: now,
        raw,
        isInBurst: !isIsolated || now - previousKey.timestamp < BURST_THRESHOLD_MS,
        previousKey,
      };
      app.message = undefined;
      return app.requestRender();
    }
    const repeatedAction = now < this.#repeatDeadline && !isText ? app.keymap.getAction(keyName) : undefined;
    this.#repeatDeadline = 0;
    if (repeatedAction && REPEATABLE_ACTIONS.includes(repeatedAction)) return this.#dispatchAction(repeatedAction, now);
    if (this.#isApproveKeyRepeat(raw, now)) return;
    if (app.inputMode && (isText ? app.inputMode.handleText(raw) : app.inputMode.handleKey(keyName)))
      return app.requestRender();
    forwardKeys(app.session, raw);
    app.revealShell();
  }

  /**
   * One press may be the user's own answer to a prompt, so only a press within the repeat interval counts as a repeat.
   */
  #isApproveKeyRepeat(raw: string, now: number): boolean {
    const approveKey = this.#lastApproveKey;
    if (!approveKey || raw.replaceAll(approveKey.raw, '') !== '') this.#lastApproveKey = undefined;
    else this.#lastApproveKey = { raw: approveKey.raw, timestamp: now };
    return (
      approveKey !== undefined &&
      this.#lastApproveKey !== undefined &&
      now - approveKey.timestamp < KEY_REPEAT_THRESHOLD_MS
    );
  }

  #handleKeyAfterLeader(raw: string, now: number, isIsolated: boolean): void {
    const app = this.#app;
    const leader = this.#pendingLeader;
    this.#pendingLeader = undefined;
    if (!leader) return;
    const keyName = getKeyName(raw);
    // Ctrl is often still down from the leader.
    const action = app.keymap.getAction(keyName) ?? app.keymap.getAction(keyName.replace(/^ctrl-(?!c$)/, ''));
    if (keyName === app.keymap.leader) {
      if (!app.inputMode) forwardKeys(app.session, leader.raw);
    } else if (action === 'approve' || action === 'grant') {
      const isKeyRepeat =
        leader.previousKey.raw.endsWith(raw) &&
        leader.timestamp - leader.previousKey.timestamp < KEY_REPEAT_THRESHOLD_MS;
      this.#lastApproveKey = { raw, timestamp: now };
      app.uiController?.handleApproveKey(
        createKeyPress(leader.timestamp, now, isIsolated && !leader.isInBurst && !isKeyRepeat),
        action === 'grant',
      );
    } else if (action) this.#dispatchAction(action, now);
    else if (/^[1-9]$/.test(keyName)) app.uiController?.selectTab(Number(keyName) - 1);
    else if (keyName !== 'escape' && keyName !== 'ctrl-c') app.uiController?.handleUnknownKey();
    app.requestRender();
  }

  #dispatchAction(action: KeyAction, now: number): void {
    if (REPEATABLE_ACTIONS.includes(action)) this.#repeatDeadline = now + ACTION_REPEAT_TIMEOUT_MS;
    this.#app.uiController?.dispatchAction(action);
  }
}
