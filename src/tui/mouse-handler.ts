import { forwardKeys } from '../session/keyboard.ts';
import type { ActionContext } from './actions/action-context.ts';
import { openCopyMode, scrollPane } from './actions/scrollback.ts';
import type { CopyMode } from './focus/copy-mode.ts';
import { type BufferPosition, findWordAt } from './focus/selection.ts';
import type { MouseReport } from './input/input-decoder.ts';
import { containsPoint, type Rect } from './layout.ts';
import type { TerminalApp } from './terminal-app.ts';

const WHEEL_ROWS = 3;
const DOUBLE_CLICK_MS = 400;
const [SHIFT, ALT, CTRL, MOTION, WHEEL] = [4, 8, 16, 32, 64];

/** Forwards mouse reports to a program that enabled tracking. Otherwise scrolls, selects and copies within one pane. */
export class MouseHandler {
  readonly #ui: ActionContext;
  readonly #app: TerminalApp;
  #drag: { region: 'program' } | { region: 'shell' | 'pane'; x: number; y: number; copyMode?: CopyMode } | undefined;
  #lastClick = { x: -1, y: -1, timestamp: 0, count: 0 };

  constructor(ui: ActionContext) {
    this.#ui = ui;
    this.#app = ui.app;
  }

  handleReport(report: MouseReport): void {
    const { layout, session, inputMode } = this.#app;
    const { code, x, y, released } = report;
    const isInPane = containsPoint(layout.pane, x, y);
    const isInShell = !isInPane && containsPoint(layout.shell, x, y);
    const shouldForward = isInShell && !inputMode && session.emulator.modes.mouseTrackingMode !== 'none';
    if (this.#drag ? this.#drag.region === 'program' : shouldForward) {
      this.#forwardReport(report);
      if (!(code & (MOTION | WHEEL))) this.#drag = released ? undefined : { region: 'program' };
    } else if (code & WHEEL) {
      if ((code & 3) < 2) this.#handleWheel(code & 1 ? WHEEL_ROWS : -WHEEL_ROWS, isInPane);
    } else if ((code & 3) === 0) {
      if (released) this.#handleRelease();
      else if (code & MOTION) this.#extendSelection(x, y);
      else if (isInPane || isInShell) this.#handlePress(isInPane ? 'pane' : 'shell', x, y);
      this.#app.requestRender();
    }
  }

  #forwardReport({ code, x, y, released }: MouseReport): void {
    const { shell } = this.#app.layout;
    this.#app.recordShellInput();
    this.#app.session.emulator.sendMouseEvent({
      col: Math.max(0, Math.min(x - shell.x, shell.cols - 1)),
      row: Math.max(0, Math.min(y - shell.y, shell.rows - 1)),
      button: code & WHEEL ? 4 : code & 3,
      action: code & WHEEL ? code & 3 : code & MOTION ? MOTION : Number(!released),
      shift: Boolean(code & SHIFT),
      alt: Boolean(code & ALT),
      ctrl: Boolean(code & CTRL),
    });
  }

  #handleWheel(rows: number, isInPane: boolean): void {
    const app = this.#app;
    const { emulator } = app.session;
    if (app.inputMode?.scrollBy) app.inputMode.scrollBy(rows);
    else if (isInPane) scrollPane(this.#ui, rows);
    else if (app.inputMode) return;
    else if (emulator.isAlternateScreen) {
      // As in xterm, so that the wheel scrolls `less` and `man`. In a multiplexer, arrows would recall old commands.
      const arrowSequence = `\x1b${emulator.modes.applicationCursorKeysMode ? 'O' : '['}${rows < 0 ? 'A' : 'B'}`;
      if (app.session.shellTracker.inputPromptKind === 'pager' || !emulator.modes.bracketedPasteMode)
        forwardKeys(app.session, arrowSequence.repeat(WHEEL_ROWS));
    } else if (rows < 0) openCopyMode(this.#ui, 'shell', true)?.scrollBy(rows);
    app.requestRender();
  }

  #getRect(region: 'shell' | 'pane'): Rect {
    const { layout } = this.#app;
    return (region === 'pane' && layout.pane) || layout.shell;
  }

  #getBufferPosition(copyMode: CopyMode, region: 'shell' | 'pane', x: number, y: number): BufferPosition {
    const rect = this.#getRect(region);
    return { line: copyMode.viewport.top + y - rect.y, column: Math.max(0, Math.min(x - rect.x, rect.cols - 1)) };
  }

  #handlePress(region: 'shell' | 'pane', x: number, y: number): void {
    const now = performance.now();
    const isRepeatClick =
      x === this.#lastClick.x && y === this.#lastClick.y && now - this.#lastClick.timestamp < DOUBLE_CLICK_MS;
    this.#lastClick = { x, y, timestamp: now, count: isRepeatClick ? this.#lastClick.count + 1 : 1 };
    const copyMode = isRepeatClick ? openCopyMode(this.#ui, region, true) : undefined;
    this.#drag = { region, x, y, copyMode };
    if (!copyMode) return;
    const position = this.#getBufferPosition(copyMode, region, x, y);
    const [from, to] = (this.#lastClick.count === 2 && findWordAt(copyMode.emulator.activeBuffer, position)) || [
      position,
      position,
    ];
    copyMode.selectRange(from, to, this.#lastClick.count > 2);
  }

  #extendSelection(x: number, y: number): void {
    const drag = this.#drag;
    if (!drag || drag.region === 'program') return;
    if (!drag.copyMode) {
      drag.copyMode = openCopyMode(this.#ui, drag.region, true);
      const from = drag.copyMode && this.#getBufferPosition(drag.copyMode, drag.region, drag.x, drag.y);
      if (from) drag.copyMode?.selectRange(from, from);
    }
    drag.copyMode?.moveCursor(this.#getBufferPosition(drag.copyMode, drag.region, x, y));
  }

  #handleRelease(): void {
    const copyMode = this.#drag && 'copyMode' in this.#drag ? this.#drag.copyMode : undefined;
    this.#drag = undefined;
    if (!copyMode) return;
    copyMode.copySelection();
    copyMode.clearSelection();
  }
}
