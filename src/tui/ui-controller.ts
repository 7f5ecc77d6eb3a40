import { getErrorMessage } from '../config/error.ts';
import type { KeyPress } from '../gate/approval/key-press.ts';
import type { Runbook } from '../runbooks/runbook.ts';
import type { ConnectRequest } from '../session/transports/open-connection.ts';
import type { AppServices } from '../workspace/app-services.ts';
import type { TabController } from '../workspace/tab-controller.ts';
import type { ActionContext } from './actions/action-context.ts';
import { approveProposal } from './actions/cards.ts';
import { ACTION_HANDLERS } from './actions/handlers.ts';
import { promptForMissingParameter, startRunbook } from './actions/runbooks.ts';
import { openConnectionPicker } from './actions/tabs.ts';
import type { InputMode } from './focus/input-mode.ts';
import { ListPicker, type PickerChoice } from './focus/list-picker.ts';
import { PasswordGuard } from './focus/password-guard.ts';
import { TextInput, type TextInputOptions } from './focus/text-input.ts';
import { TextViewer, type ViewerOptions } from './focus/text-viewer.ts';
import { forwardHostNotifications } from './host-notifications.ts';
import { type KeyAction, KeyBindings } from './input/keymap.ts';
import { MouseHandler } from './mouse-handler.ts';
import type { ViewSnapshot } from './pane/snapshot.ts';
import { PaneWorkerClient } from './pane/worker-client.ts';
import { buildSnapshot, getTabLabel } from './snapshot-builder.ts';
import type { TerminalApp, UiDelegate } from './terminal-app.ts';

const STATUS_REFRESH_MS = 1000;
/**
 * The actions allowed while a reason is being typed. The input stays open, so that the rest of the reason does not
 * reach the shell.
 */
const ACTIONS_ALLOWED_WHILE_MODAL: readonly KeyAction[] = [
  'scrollUp',
  'scrollDown',
  'stop',
  'dismiss',
  'zoom',
  'grow',
  'shrink',
  'redraw',
];

/** Controls the AI pane, the input modes and the leader actions. */
export class UiController implements ActionContext, UiDelegate {
  readonly app: TerminalApp;
  readonly services: AppServices;
  readonly mouseHandler: MouseHandler;
  readonly passwordGuard: PasswordGuard;
  /** The question history and the unsent draft. They are never written to disk. */
  readonly questions = { history: [] as string[], draft: '' };
  /** The last snapshot sent to the pane's worker. */
  snapshot: ViewSnapshot | undefined;
  readonly #paneWorker: PaneWorkerClient;
  #refreshTimer: NodeJS.Timeout | undefined;
  #paintedController: TabController | undefined;
  #lastProposalId: string | undefined;
  #lastPromptSignature = '';
  readonly #alertedProposals = new WeakSet<object>();

  constructor(app: TerminalApp, services: AppServices) {
    this.app = app;
    this.services = services;
    this.mouseHandler = new MouseHandler(this);
    this.passwordGuard = new PasswordGuard(app);
    this.#paneWorker = new PaneWorkerClient(
      (crashCount) => {
        this.snapshot = buildSnapshot(app, crashCount);
        return this.snapshot;
      },
      (frame) => {
        app.screen.setFrame(frame);
        app.renderScheduler.paintNow();
      },
    );
    this.#applySettings();
    forwardHostNotifications(this);
    this.#paneWorker.startWorker();
  }

  #applySettings(): void {
    const { app } = this;
    const { leader, keys, mouse = true, paneWidth } = this.services.configStore.config?.settings ?? {};
    app.isMouseEnabled &&= mouse;
    app.layoutPreferences.paneCols = paneWidth;
    try {
      app.keymap = new KeyBindings(leader, keys);
    } catch (error) {
      this.tabController.transcript.addError(
        new Error(`settings.yaml: ${getErrorMessage(error)} The usual keys apply.`),
      );
    }
  }

  get tabController(): TabController {
    return this.app.workspace.activeTab.controller as TabController;
  }

  requestPaneRender(isUrgent: boolean): void {
    const { app } = this;
    const { gate, agent } = this.tabController;
    if (gate.currentProposal?.id !== this.#lastProposalId)
      Object.assign(app.scroll, { card: 0, ...(gate.currentProposal && { conversation: 0 }) });
    this.#lastProposalId = gate.currentProposal?.id;
    for (const tab of app.workspace.tabs) {
      const proposal = tab.controller?.gate.currentProposal;
      const isHidden = tab !== app.workspace.activeTab || !app.layout.pane || app.inputMode?.isFullScreen;
      if (proposal?.state !== 'shown' || !isHidden || this.#alertedProposals.has(proposal)) continue;
      this.#alertedProposals.add(proposal);
      app.hostTerminal.write('\x07');
    }
    clearTimeout(this.#refreshTimer);
    if (gate.execution || agent.state.type === 'thinking')
      this.#refreshTimer = setTimeout(() => this.requestPaneRender(false), STATUS_REFRESH_MS);
    this.#paneWorker.requestFrame(isUrgent);
  }

  /** Typing also changes the prompt's state, so this requests a frame only if the displayed content would change. */
  handlePromptChange(): void {
    const { app } = this;
    const { state, inputPromptKind } = app.session.shellTracker;
    this.passwordGuard.checkForPasswordPrompt();
    const signature = [
      state === 'unknown',
      this.tabController.gate.execution && inputPromptKind,
      this.tabController.isActive,
      getTabLabel(app.workspace.activeTab),
    ].join();
    if (signature !== this.#lastPromptSignature) app.requestRender(false);
    this.#lastPromptSignature = signature;
  }

  /** Reports to the gate which card lines are displayed on the terminal. */
  reportCardVisibility(): void {
    const { controller: tabController } = this.app.workspace.activeTab;
    const now = performance.now();
    if (this.#paintedController !== tabController)
      this.#paintedController?.gate.cardVisibility.recordRender(undefined, now);
    this.#paintedController = tabController;
    tabController?.gate.cardVisibility.recordRender(this.app.screen.visibleCardRange, now);
  }

  /** Runs `action` and reports its errors, so that a failure cannot terminate the shell. */
  runAction(action: () => unknown): void {
    const reportError = (error: unknown) => {
      if (this.app.layout.pane) this.tabController.transcript.addError(error);
      else this.app.showMessage(getErrorMessage(error), 'bad');
    };
    try {
      Promise.resolve(action()).catch(reportError);
    } catch (error) {
      reportError(error);
    }
    this.app.requestRender();
  }

  get #isBlockedByModal(): boolean {
    if (this.app.inputMode?.isModal) this.app.showMessage('Press Enter or Esc first.', 'warn');
    return this.app.inputMode?.isModal ?? false;
  }

  dispatchAction(action: KeyAction): void {
    if (ACTIONS_ALLOWED_WHILE_MODAL.includes(action) || !this.#isBlockedByModal)
      this.runAction(() => ACTION_HANDLERS[action](this));
  }

  handleApproveKey(keyPress: KeyPress, withGrant: boolean): void {
    if (!this.#isBlockedByModal) this.runAction(() => approveProposal(this, keyPress, withGrant));
  }

  pickFirstConnection(request: ConnectRequest): Promise<void> {
    return openConnectionPicker(this, request).catch((error) => this.tabController.transcript.addError(error));
  }

  startInitialRunbook(runbook: Runbook): void {
    startRunbook(this, runbook);
    // A connection may be about to ask for a password.
    if (this.app.keyRouter.keyPressCount === 0 && this.app.session.shellTracker.target) promptForMissingParameter(this);
  }

  /**
   * On a high-risk card the key may be a mistyped approve key, so the reason that follows is captured and discarded.
   */
  handleUnknownKey(): void {
    this.app.showMessage(`No action has that key. ${this.app.keymap.getLabel('help')} lists them.`);
    if (this.tabController.gate.currentProposal?.assessment.tier !== 'high') return;
    const title = 'Not approved. What you type is discarded.';
    this.openTextInput({ title, submitLabel: 'close', isModal: true, discardsInput: true, onSubmit: () => undefined });
  }

  selectTab(index: number): void {
    if (this.#isBlockedByModal) return;
    this.setInputMode(undefined);
    this.app.scroll.conversation = 0;
    this.app.workspace.selectTab(index);
  }

  /** Gives keyboard focus to `inputMode`, or to the shell if it is undefined. */
  setInputMode(inputMode: InputMode | undefined): void {
    const { app } = this;
    if (app.inputMode?.isModal) return;
    app.inputMode?.cancel?.();
    app.copyMode = undefined;
    app.inputMode = inputMode;
    this.passwordGuard.checkForPasswordPrompt();
    app.requestRender();
  }

  openTextInput(options: TextInputOptions): void {
    const handleSubmit = (text: string) => {
      let validationError: string | undefined;
      this.runAction(() => {
        validationError = options.onSubmit(text);
      });
      return validationError;
    };
    this.setInputMode(
      new TextInput({ ...options, onSubmit: handleSubmit }, (inputMode) => this.app.closeInputMode(inputMode)),
    );
  }

  #finishInputMode(inputMode: InputMode, callback: (() => unknown) | undefined): void {
    this.app.closeInputMode(inputMode);
    if (callback) this.runAction(callback);
  }

  openPicker(title: string, choices: readonly PickerChoice[]): void {
    this.setInputMode(
      new ListPicker(title, choices, (inputMode, choice) => this.#finishInputMode(inputMode, choice?.choose)),
    );
  }

  openViewer(options: ViewerOptions): void {
    const getViewport = () => this.app.screen.frame?.pane ?? { rows: 1, maxScrollOffset: 0 };
    this.setInputMode(
      new TextViewer(options, getViewport, (inputMode, callback) => this.#finishInputMode(inputMode, callback)),
    );
  }
}
