import type { TerminalSize } from '../session/transports/transport.ts';

export interface Rect extends TerminalSize {
  x: number;
  y: number;
}

export interface LayoutPreferences {
  hidden: boolean;
  /** The pane covers the shell, which keeps its size. */
  zoomed: boolean;
  /** The pane has a conversation, a card or an input to display. Otherwise a stacked pane has `IDLE_PANE_ROWS` rows. */
  isExpanded: boolean;
  paneCols?: number;
  paneRows?: number;
}

export interface ScreenLayout {
  size: TerminalSize;
  hasStatusBar: boolean;
  shell: Rect;
  pane?: Rect;
  /** The column of the divider between side-by-side panes. */
  divider?: number;
  isShellCovered: boolean;
}

/** The minimum width that leaves 80 columns for the shell beside a pane wide enough for a card. */
const MIN_SIDE_BY_SIDE_COLUMNS = 120;
const PANE_WIDTH_RATIO = 0.345;
const [MIN_DEFAULT_PANE_COLUMNS, MAX_DEFAULT_PANE_COLUMNS] = [39, 80];
const IDLE_PANE_ROWS = 4;
/** A card with its borders, and a line or two of the note above it. */
const MIN_STACKED_PANE_ROWS = 12;
const MIN_PANE_SIZE = { cols: 24, rows: 5 };

const clamp = (value: number, min: number, max: number) => Math.max(min, Math.min(max, value));

export function computeLayout(
  size: TerminalSize,
  { hidden, zoomed, isExpanded, paneCols, paneRows }: LayoutPreferences,
): ScreenLayout {
  const hasStatusBar = size.rows >= MIN_PANE_SIZE.rows;
  // The emulator needs two columns for a wide character.
  const body = {
    x: 0,
    y: hasStatusBar ? 1 : 0,
    cols: Math.max(size.cols, 2),
    rows: Math.max(size.rows - (hasStatusBar ? 1 : 0), 1),
  };
  const canFitPane = body.cols >= MIN_PANE_SIZE.cols && body.rows >= MIN_PANE_SIZE.rows;
  let split: Pick<ScreenLayout, 'shell' | 'pane' | 'divider'> = { shell: body };
  if (!hidden && canFitPane && size.cols >= MIN_SIDE_BY_SIDE_COLUMNS) {
    const defaultSize = clamp(
      Math.round(size.cols * PANE_WIDTH_RATIO),
      MIN_DEFAULT_PANE_COLUMNS,
      Math.min(MAX_DEFAULT_PANE_COLUMNS, size.cols - 81),
    );
    const cols = clamp(paneCols ?? defaultSize, MIN_PANE_SIZE.cols, size.cols - MIN_PANE_SIZE.cols);
    const divider = size.cols - cols - 1;
    split = { shell: { ...body, cols: divider }, pane: { ...body, x: divider + 1, cols }, divider };
  } else if (!hidden && canFitPane && body.rows >= 2 * MIN_PANE_SIZE.rows) {
    const defaultSize = Math.max(MIN_STACKED_PANE_ROWS, Math.round(body.rows * 0.4));
    const rows = isExpanded ? clamp(paneRows ?? defaultSize, MIN_PANE_SIZE.rows, body.rows - 3) : IDLE_PANE_ROWS;
    split = { shell: { ...body, rows: body.rows - rows }, pane: { ...body, y: body.y + body.rows - rows, rows } };
  }
  const isShellCovered = zoomed && canFitPane;
  return isShellCovered
    ? { size, hasStatusBar, shell: split.shell, pane: body, isShellCovered }
    : { size, hasStatusBar, ...split, isShellCovered };
}

export const containsPoint = (rect: Rect | undefined, x: number, y: number): rect is Rect =>
  rect !== undefined && x >= rect.x && x < rect.x + rect.cols && y >= rect.y && y < rect.y + rect.rows;
