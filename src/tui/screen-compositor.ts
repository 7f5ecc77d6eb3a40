import type { VisibleCardRange } from '../gate/approval/card-visibility.ts';
import { TerminalEmulator } from '../session/emulator/emulator.ts';
import { BackgroundFlags } from '../session/emulator/internals.ts';
import type { TerminalSession } from '../session/session.ts';
import { escapeNonPrintable } from '../shell/non-printable.ts';
import type { CopyMode } from './focus/copy-mode.ts';
import type { HostTerminal } from './host-terminal.ts';
import type { Rect, ScreenLayout } from './layout.ts';
import { CellGrid, type CellSource } from './paint/cell-grid.ts';
import { DiffRenderer } from './paint/diff-renderer.ts';
import type { RenderedFrame } from './pane/snapshot.ts';

export interface FrameInput {
  layout: ScreenLayout;
  session: TerminalSession;
  copyMode: CopyMode | undefined;
  /** The pane has keyboard focus, so the shell's cursor is not displayed. */
  isPaneFocused: boolean;
  isMouseEnabled: boolean;
}

/** Composes the shell's cells and the worker's frames on a grid, and writes the changes with `DiffRenderer`. */
export class ScreenCompositor {
  /** Holds the pane's frame as cells. */
  paneEmulator: TerminalEmulator | undefined;
  frame: RenderedFrame | undefined;
  readonly #hostTerminal: HostTerminal;
  #statusBarEmulator: TerminalEmulator | undefined;
  #grid: CellGrid;
  #diffRenderer: DiffRenderer;
  #lastInput: FrameInput | undefined;
  #isFrameNew = false;
  #title: string | undefined;

  constructor(hostTerminal: HostTerminal, layout: ScreenLayout) {
    this.#hostTerminal = hostTerminal;
    this.#grid = new CellGrid(layout.size);
    this.#diffRenderer = new DiffRenderer(this.#grid, hostTerminal.capabilities, true);
  }

  /** Forces a full redraw, for when the terminal's contents are unknown, as after a resize. */
  invalidateScreen({ size }: ScreenLayout): void {
    this.#grid = new CellGrid(size);
    this.#diffRenderer = new DiffRenderer(this.#grid, this.#hostTerminal.capabilities, false);
    this.#lastInput = undefined;
    this.#title = undefined;
  }

  setFrame(frame: RenderedFrame | undefined): void {
    const writeLines = (
      emulator: TerminalEmulator | undefined,
      cols: number,
      lines: string[],
      rows: number,
      previousLines: string[] = [],
    ) => {
      const size = { cols: Math.max(cols, 2), rows };
      const isSameSize = emulator?.cols === size.cols && emulator.rows === rows;
      const target = emulator ?? new TerminalEmulator(size, 0);
      if (!isSameSize) target.resize(size);
      let output = '\x1b[?7l';
      for (let y = 0; y < rows; y++)
        if (!isSameSize || lines[y] !== previousLines[y]) output += `\x1b[m\x1b[${y + 1}H\x1b[2K${lines[y] ?? ''}`;
      target.write(output);
      return target;
    };
    const previousFrame = this.frame;
    const pane = frame?.pane;
    if (frame)
      this.#statusBarEmulator = writeLines(
        this.#statusBarEmulator,
        frame.cols,
        [frame.statusBar],
        1,
        previousFrame && [previousFrame.statusBar],
      );
    if (pane)
      this.paneEmulator = writeLines(
        previousFrame?.pane && this.paneEmulator,
        pane.cols,
        pane.lines,
        pane.rows,
        previousFrame?.pane?.lines,
      );
    this.#isFrameNew =
      Boolean(frame) !== Boolean(previousFrame) || Boolean(pane) !== Boolean(previousFrame?.pane) || this.#isFrameNew;
    this.frame = frame;
  }

  /** Returns the frame's pane if it was rendered for the pane's current size. */
  #getMatchingPane({ pane }: ScreenLayout): RenderedFrame['pane'] {
    const renderedPane = this.frame?.pane;
    return renderedPane && renderedPane.cols === pane?.cols && renderedPane.rows === pane.rows
      ? renderedPane
      : undefined;
  }

  /** The range of card lines that the last paint displayed on the terminal. */
  get visibleCardRange(): VisibleCardRange | undefined {
    return this.#lastInput && this.#getMatchingPane(this.#lastInput.layout)?.visibleCardRange;
  }

  #copyRegion(
    emulator: TerminalEmulator | undefined,
    rect: Rect,
    isFullRedraw: boolean,
    source: CellSource,
    copyMode?: CopyMode,
  ): void {
    const [dirtyFrom, dirtyTo] = emulator?.takeDirtyRows() ?? [0, -1];
    const viewport = copyMode && copyMode.emulator === emulator ? copyMode.viewport : undefined;
    const top = viewport?.top ?? emulator?.activeBuffer.ybase ?? 0;
    const lastRow = isFullRedraw ? rect.rows - 1 : Math.min(dirtyTo, rect.rows - 1);
    for (let y = isFullRedraw ? 0 : dirtyFrom; y <= lastRow; y++) {
      const line = emulator && y < emulator.rows ? emulator.activeBuffer.lines.get(top + y) : undefined;
      this.#grid.copyLine(line, rect.x, rect.y + y, rect.cols, source);
      const [from, to] = viewport?.range ?? [];
      if (!from || !to || top + y < from.line || top + y > to.line) continue;
      const endColumn = top + y === to.line ? to.column + 1 : rect.cols;
      this.#grid.invertCells(rect.y + y, rect.x + (top + y === from.line ? from.column : 0), rect.x + endColumn);
    }
  }

  #getCursorPosition({
    layout,
    session: { emulator },
    copyMode,
    isPaneFocused,
  }: FrameInput): { x: number; y: number } | undefined {
    const toScreenPosition = (rect: Rect | undefined, x: number, y: number) =>
      rect && y >= 0 && y < rect.rows ? { x: rect.x + Math.min(x, rect.cols - 1), y: rect.y + y } : undefined;
    if (copyMode) {
      const { top, cursor } = copyMode.viewport;
      return copyMode.isTransient
        ? undefined
        : toScreenPosition(
            copyMode.emulator === emulator ? layout.shell : layout.pane,
            cursor.column,
            cursor.line - top,
          );
    }
    const paneCursor = this.#getMatchingPane(layout)?.cursor;
    if (isPaneFocused) return paneCursor && toScreenPosition(layout.pane, paneCursor.x, paneCursor.y);
    return emulator.isCursorHidden || layout.isShellCovered
      ? undefined
      : toScreenPosition(layout.shell, emulator.activeBuffer.x, emulator.activeBuffer.y);
  }

  #updateModes({
    session: { emulator, terminalRequests },
    isPaneFocused,
    copyMode,
    isMouseEnabled,
  }: FrameInput): string {
    const { modes } = emulator;
    const hasInputMode = isPaneFocused || copyMode;
    const trackingMode = modes.mouseTrackingMode;
    return this.#hostTerminal.updateModes({
      cursorKeys: modes.applicationCursorKeysMode,
      keypad: modes.applicationKeypadMode && !hasInputMode,
      focus: modes.sendFocusMode,
      mouse: trackingMode === 'any' ? 'any' : isMouseEnabled || trackingMode !== 'none' ? 'drag' : 'off',
      modifiedKeys: hasInputMode ? 0 : terminalRequests.modifyOtherKeysLevel,
      cursorShape: hasInputMode ? 0 : terminalRequests.cursorShape,
    });
  }

  /** Writes the echo of `character` before the emulator processes it. Returns false if it cannot be predicted. */
  predictEcho(session: TerminalSession, character: string): boolean {
    const lastInput = this.#lastInput;
    if (lastInput?.session !== session || lastInput.copyMode || lastInput.isPaneFocused) return false;
    const output = this.#diffRenderer.predictEcho(character, lastInput.layout.shell.cols);
    if (output) this.#hostTerminal.write(output);
    return output !== '';
  }

  /** Returns the number of characters written. */
  paintFrame(frameInput: FrameInput): number {
    const { layout, session, copyMode } = frameInput;
    const { isAsciiOnly, isColourDisabled: isMonochrome } = this.#hostTerminal.capabilities;
    if (this.#grid.isInternLimitExceeded) this.invalidateScreen(layout);
    const previousInput = this.#lastInput;
    const isFullRedraw =
      previousInput?.layout !== layout ||
      previousInput.session !== session ||
      copyMode !== undefined ||
      previousInput.copyMode !== undefined;
    const shouldRedrawUi = isFullRedraw || this.#isFrameNew;
    if (!layout.isShellCovered)
      this.#copyRegion(session.emulator, layout.shell, isFullRedraw, session.emulator, copyMode);
    if (layout.hasStatusBar)
      this.#copyRegion(
        this.frame && this.#statusBarEmulator,
        { x: 0, y: 0, cols: layout.size.cols, rows: 1 },
        shouldRedrawUi,
        {
          isMonochrome,
        },
      );
    if (layout.pane)
      this.#copyRegion(this.frame?.pane && this.paneEmulator, layout.pane, shouldRedrawUi, { isMonochrome }, copyMode);
    for (let y = 0; isFullRedraw && layout.divider !== undefined && y < layout.shell.rows; y++) {
      this.#grid.setCell(layout.divider, layout.shell.y + y, isAsciiOnly ? '|' : '│', 0, BackgroundFlags.DIM);
    }
    this.#lastInput = frameInput;
    this.#isFrameNew = false;

    const { title } = session.terminalRequests;
    const titleSequence =
      title === undefined || title === this.#title ? '' : `\x1b]2;${escapeNonPrintable(title).replace(/\s/g, ' ')}\x07`;
    this.#title = title;
    const output =
      this.#updateModes(frameInput) +
      titleSequence +
      this.#diffRenderer.renderDiff(
        this.#getCursorPosition(frameInput),
        layout.isShellCovered ? layout.pane : layout.shell,
      );
    if (output) this.#hostTerminal.write(output);
    return output.length;
  }
}
