// Scrolling, selecting and copying.
import { copyToClipboard } from '../clipboard.ts';
import { CopyMode } from '../focus/copy-mode.ts';
import { listSourceTexts, unwrapCopiedText } from '../focus/pane-text.ts';
import type { ActionContext } from './action-context.ts';

export async function copyText({ app }: ActionContext, text: string): Promise<void> {
  if (!text) return app.showMessage('There is nothing to copy.');
  await copyToClipboard(app.hostTerminal, text);
  const lineCount = text.split('\n').length;
  app.showMessage(lineCount > 1 ? `Copied ${lineCount} lines.` : `Copied ${[...text].length} characters.`);
}

/** Opens copy mode on `region`, or returns the copy mode that is already open there. */
export function openCopyMode(
  ui: ActionContext,
  region: 'shell' | 'pane',
  isOpenedByMouse: boolean,
): CopyMode | undefined {
  const { app } = ui;
  const { session } = app;
  const emulator = region === 'shell' ? session.emulator : app.layout.pane && app.screen.paneEmulator;
  if (!emulator) return undefined;
  if (app.copyMode?.emulator === emulator && (isOpenedByMouse || !app.copyMode.isTransient)) return app.copyMode;
  const { markers } = session.emulator;
  const listPromptRows = () =>
    region === 'pane' || emulator.isAlternateScreen
      ? []
      : session.commandHistory.blocks.flatMap(({ promptMarker }) => (promptMarker ? markers.getRow(promptMarker) : []));
  const unwrapText = (text: string) =>
    region === 'pane' ? unwrapCopiedText(text, listSourceTexts(ui.snapshot?.pane)) : text;
  const copyMode = new CopyMode(
    {
      emulator,
      listCommandLines: () => listPromptRows().filter((line) => line >= 0),
      copyText: (text) => ui.runAction(() => copyText(ui, unwrapText(text))),
      closeInputMode: (inputMode) => app.closeInputMode(inputMode),
      onOverscroll: region === 'pane' ? (rows) => scrollPane(ui, rows) : undefined,
    },
    isOpenedByMouse,
  );
  if (!isOpenedByMouse || !app.inputMode || app.inputMode === app.copyMode) ui.setInputMode(copyMode);
  app.copyMode = copyMode;
  return copyMode;
}

/** Scrolls an overflowing card, or otherwise the conversation. Negative `rows` scrolls up. */
export function scrollPane({ app: { scroll, screen } }: ActionContext, rows: number, conversationOnly = false): void {
  const { visibleCardRange } = screen;
  const canScrollCard =
    visibleCardRange && (rows > 0 ? visibleCardRange.to < visibleCardRange.total : visibleCardRange.from > 0);
  if (canScrollCard && !conversationOnly) {
    // Scroll by at most one page, because a skipped line would count as unread.
    const visibleLineCount = visibleCardRange.to - visibleCardRange.from;
    scroll.card = Math.max(0, visibleCardRange.from + Math.sign(rows) * Math.min(Math.abs(rows), visibleLineCount));
  } else {
    const maxScrollOffset = Math.max(screen.frame?.pane?.maxScrollOffset ?? 0, 0);
    scroll.conversation = Math.max(0, Math.min(scroll.conversation - rows, maxScrollOffset));
  }
}
