import { Text } from 'ink';
import stringWidth from 'string-width';
import { renderCard } from './card.tsx';
import { EntryView } from './entry-view.tsx';
import { type RenderedInputMode, renderPicker, renderTextInput, renderViewer } from './input-modes.tsx';
import { LineCache, renderToLines, wrapText } from './lines.tsx';
import { Markdown } from './markdown.tsx';
import type { PaneView, RenderedFrame, ViewSnapshot } from './snapshot.ts';
import { StatusBar } from './status-bar.tsx';
import { chalk, DOT_SEPARATOR, renderHints, renderSpan, theme, toAscii } from './theme.ts';

const lineCache = new LineCache();

/** Rows reserved for the note above a card, unless the card would then have fewer than `MIN_CARD_ROWS`. */
const RESERVED_NOTE_ROWS = 1;
const MIN_CARD_ROWS = 7;

/** `hiddenRowCount` is the number of rows of the newest note that are above the viewport. */
function renderHeader({ header, isStacked, expandKey }: PaneView, columns: number, hiddenRowCount: number): string {
  const overflowHint = hiddenRowCount > 0 ? ` ${renderHints([[expandKey, `↑ ${hiddenRowCount} more`]], columns)}` : '';
  const titleColumns = Math.max(columns - (isStacked ? 4 : 0) - stringWidth(overflowHint), 1);
  const [text = ''] = renderToLines(
    <Text wrap="truncate">{header.map(renderSpan).join(DOT_SEPARATOR)}</Text>,
    titleColumns,
  );
  const paddingColumns = Math.max(titleColumns - stringWidth(text), 0);
  return isStacked
    ? `${chalk.dim('─')} ${text} ${chalk.dim('─'.repeat(paddingColumns + 1))}${overflowHint}`
    : text + ' '.repeat(paddingColumns) + overflowHint;
}

function renderStatus({ status }: PaneView, columns: number): string[] {
  return status.flatMap((item) => {
    if ('hints' in item) return renderHints(item.hints, columns);
    if ('text' in item) return wrapText(renderSpan(item), columns).split('\n');
    const filledColumns = Math.round(item.progress * (columns - 5));
    return `${'█'.repeat(filledColumns)}${chalk.dim('░'.repeat(columns - 5 - filledColumns))} ${Math.floor(item.progress * 100)}%`;
  });
}

/** Renders at least the last `minLineCount` lines, if available. Older entries are laid out only when scrolled to. */
function renderConversation({ entries, streamingNote, isStacked }: PaneView, columns: number, minLineCount: number) {
  let lines = streamingNote
    ? lineCache.getLines([streamingNote, columns], () =>
        renderToLines(<Markdown text={streamingNote} columns={columns} />, columns),
      )
    : [];
  /** The number of trailing lines that include the newest note, or 0 if a step or a question follows it. */
  let newestNoteRows = streamingNote ? lines.length : undefined;
  for (let index = entries.length - 1; index >= 0 && lines.length < minLineCount; index--) {
    const entry = entries[index] as PaneView['entries'][number];
    const entryLines = lineCache.getLines([entry, columns, theme.isLight], () =>
      renderToLines(<EntryView entry={entry} columns={columns} />, columns),
    );
    lines = [...(entry.kind === 'question' && index > 0 && !isStacked ? [''] : []), ...entryLines, ...lines];
    if (entry.kind === 'note') newestNoteRows ??= lines.length;
    if (entry.kind === 'step' || entry.kind === 'question') newestNoteRows ??= 0;
  }
  return { lines, newestNoteRows: newestNoteRows ?? 0 };
}

function renderPane(view: PaneView, columns: number): Omit<NonNullable<RenderedFrame['pane']>, 'cols' | 'rows'> {
  const { inputMode, rows } = view;
  if (inputMode?.kind === 'viewer') return { maxScrollOffset: 0, ...renderViewer(inputMode, columns, rows, lineCache) };
  let availableRows = rows - 1;
  const textInputRows = view.card ? Math.max(3, availableRows - MIN_CARD_ROWS) : availableRows;
  const input: RenderedInputMode = !inputMode
    ? { lines: [] }
    : inputMode.kind === 'text-input'
      ? renderTextInput(inputMode, columns, textInputRows)
      : renderPicker(inputMode, columns, availableRows);
  availableRows = Math.max(availableRows - input.lines.length, 0);
  const cardRows =
    availableRows - RESERVED_NOTE_ROWS >= MIN_CARD_ROWS ? availableRows - RESERVED_NOTE_ROWS : availableRows;
  const card =
    view.card && availableRows >= 3 && view.scroll === 0
      ? renderCard(view.card, columns, cardRows, lineCache)
      : undefined;
  availableRows -= card?.lines.length ?? 0;
  const status = renderStatus(view, columns).slice(0, availableRows);
  availableRows -= status.length;

  // Render one extra page, so that `maxScrollOffset` tells the main thread that it can scroll further.
  const { lines: conversationLines, newestNoteRows } = renderConversation(
    view,
    columns,
    view.scroll + availableRows + rows,
  );
  const maxScrollOffset = Math.max(conversationLines.length - availableRows, 0);
  const endIndex = conversationLines.length - Math.min(view.scroll, maxScrollOffset);
  const headerLine = renderHeader(view, columns, view.scroll === 0 ? newestNoteRows - availableRows : 0);
  const linesAboveInput = [
    headerLine,
    ...conversationLines.slice(Math.max(endIndex - availableRows, 0), endIndex),
    ...status,
    ...(card?.lines ?? []),
  ];
  const cursor = input.cursor && { x: input.cursor.x, y: input.cursor.y + linesAboveInput.length };
  return {
    lines: [...linesAboveInput, ...input.lines].slice(0, rows),
    cursor,
    visibleCardRange: card?.visibleCardRange,
    maxScrollOffset,
  };
}

export function renderFrame({ cols, statusBar, pane, hasLightBackground, isAsciiOnly }: ViewSnapshot): RenderedFrame {
  theme.isLight = hasLightBackground;
  const applyCharset = isAsciiOnly ? toAscii : String;
  const [statusBarLine = ''] = lineCache.getLines([statusBar, cols, hasLightBackground], () =>
    renderToLines(<StatusBar bar={statusBar} columns={cols} />, cols),
  );
  const frame: RenderedFrame = { cols, statusBar: applyCharset(statusBarLine) };
  if (pane) {
    // In the side-by-side layout, a one-column margin separates the text from the divider.
    const margin = pane.cols < cols ? 1 : 0;
    const { lines, cursor, ...rest } = renderPane(pane, pane.cols - margin);
    frame.pane = {
      ...rest,
      cols: pane.cols,
      rows: pane.rows,
      lines: lines.map((line) => ' '.repeat(margin) + applyCharset(line)),
      cursor: cursor && { x: cursor.x + margin, y: cursor.y },
    };
  }
  lineCache.endFrame();
  return frame;
}
