import type { TerminalSession } from '../session/session.ts';
import type { TabController } from '../workspace/tab-controller.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { CopyMode } from './focus/copy-mode.ts';
import type { InputMode } from './focus/input-mode.ts';
import { getHostTerminalSize, type HostTerminal } from './host-terminal.ts';
import { type InputHandler, KeyRouter, type KeyRouterHost } from './input/key-router.ts';
import { KeyBindings } from './input/keymap.ts';
import { computeLayout, type LayoutPreferences, type ScreenLayout } from './layout.ts';
import { RenderScheduler } from './paint/render-scheduler.ts';
import type { TextSpan } from './pane/snapshot.ts';
import { ScreenCompositor } from './screen-compositor.ts';

const MESSAGE_DURATION_MS = 4000;

/** The part of `UiController` that `TerminalApp`, its key router and its exit handlers use. */
export interface UiDelegate extends InputHandler {
  readonly tabController: TabController;
  handlePromptChange(): void;
  reportCardVisibility(): void;
  requestPaneRender(isUrgent: boolean): void;
}

/** Owns the screen state, and the path from a key or shell output to the terminal. Loaded before the first prompt. */
export class TerminalApp implements KeyRouterHost {
  readonly workspace: Workspace;
  readonly hostTerminal: HostTerminal;
  readonly screen: ScreenCompositor;
  readonly keyRouter = new KeyRouter(this);
  readonly renderScheduler = new RenderScheduler(() => this.#paintScreen());
  readonly layoutPreferences: LayoutPreferences = { hidden: false, zoomed: false, isExpanded: false };
  /** Scroll offsets in rows: from the end of the conversation, and from the top of the card. */
  readonly scroll = { conversation: 0, card: 0 };
  /** Controls the pane and the leader actions. Undefined until it loads, just after the first prompt. */
  uiController: UiDelegate | undefined;
  keymap = new KeyBindings();
  layout: ScreenLayout;
  inputMode: InputMode | undefined;
  /**
   * Displays the scrollback or a selection. Also the `inputMode`, except during mouse selection with another mode open.
   */
  copyMode: CopyMode | undefined;
  message: TextSpan | undefined;
  /** GNU screen delays a lone Esc while mouse tracking is enabled. */
  isMouseEnabled = !(process.env.STY && process.env.TERM?.startsWith('screen'));
  /** The time of the last key or click sent to a full-screen program. */
  lastFullScreenInputAt = Number.NEGATIVE_INFINITY;
  #messageTimer: NodeJS.Timeout | undefined;

  constructor(workspace: Workspace, hostTerminal: HostTerminal, layout: ScreenLayout) {
    this.workspace = workspace;
    this.hostTerminal = hostTerminal;
    this.layout = layout;
    this.screen = new ScreenCompositor(hostTerminal, layout);
    workspace.on('change', () => this.requestRender(false));
    workspace.on('opened', ({ session }) => {
      session.onCharacter = (character) => {
        if (this.renderScheduler.isIdle && this.screen.predictEcho(session, character))
          this.renderScheduler.markEchoPredicted();
      };
      session.on('output', (size) => session === this.session && this.renderScheduler.handleOutput(size));
      session.on('mark', ({ type }) => type === 'prompt' && this.renderScheduler.prioritizeOutput());
      session.on('state', () => this.uiController?.handlePromptChange());
    });
  }

  get session(): TerminalSession {
    return this.workspace.activeTab.session;
  }

  get isLeaderPending(): boolean {
    return this.keyRouter.isLeaderPending;
  }

  #paintScreen(): number {
    const { layout, session, copyMode, inputMode, isMouseEnabled } = this;
    const writtenLength = this.screen.paintFrame({
      layout,
      session,
      copyMode,
      isPaneFocused: inputMode?.isInPane ?? false,
      isMouseEnabled,
    });
    this.uiController?.reportCardVisibility();
    return writtenLength;
  }

  /** Renders after a change other than shell output. `isUrgent` means that user input caused it. */
  requestRender(isUrgent = true): void {
    const { controller: tabController } = this.workspace.activeTab;
    const { inputMode, layoutPreferences } = this;
    const hasActivity = tabController?.isActive || this.scroll.conversation > 0;
    const overrides = inputMode?.isInPane
      ? { hidden: false, isExpanded: true }
      : { isExpanded: hasActivity || layoutPreferences.isExpanded };
    const needsZoom =
      inputMode?.isInPane && !computeLayout(this.layout.size, { ...layoutPreferences, ...overrides }).pane;
    const layout = computeLayout(this.layout.size, {
      ...layoutPreferences,
      ...overrides,
      zoomed: layoutPreferences.zoomed || !!inputMode?.isFullScreen || !!needsZoom,
    });
    if (JSON.stringify(layout) !== JSON.stringify(this.layout)) this.layout = layout;
    const { cols, rows } = this.session.emulator;
    if (this.copyMode && (cols !== layout.shell.cols || rows !== layout.shell.rows)) this.closeInputMode(this.copyMode);
    this.session.resize(layout.shell);
    this.uiController?.requestPaneRender(isUrgent);
    if (isUrgent) this.renderScheduler.paintNow();
    else this.renderScheduler.handleOutput(0);
  }

  /** Redraws everything, because the terminal's contents are unknown after a resize or a suspension. */
  redrawScreen(): void {
    this.layout = computeLayout(getHostTerminalSize(), this.layoutPreferences);
    this.screen.invalidateScreen(this.layout);
    this.requestRender();
  }

  /** Unzooms the pane, so that the shell is visible when it receives a key. */
  revealShell(): void {
    this.recordShellInput();
    if (!this.layoutPreferences.zoomed) return;
    this.layoutPreferences.zoomed = false;
    this.requestRender();
  }

  recordShellInput(): void {
    this.renderScheduler.prioritizeOutput();
    if (this.session.emulator.isAlternateScreen) this.lastFullScreenInputAt = performance.now();
  }

  closeInputMode(inputMode: InputMode): void {
    if (this.copyMode === inputMode) this.copyMode = undefined;
    if (this.inputMode === inputMode) this.inputMode = undefined;
  }

  showMessage(text: string, tone: TextSpan['tone'] = 'plain'): void {
    this.message = { text, tone };
    clearTimeout(this.#messageTimer);
    this.#messageTimer = setTimeout(() => {
      this.message = undefined;
      this.requestRender(false);
    }, MESSAGE_DURATION_MS);
    this.requestRender();
  }
}
