import { escapeRegExp } from '../../redact/pattern.ts';
import type { PaneView } from '../pane/snapshot.ts';

/** Decorations that the pane adds to a row: borders, bullets, and the markers for a newline or a split word. */
const LEADING_DECORATION = /^[\s│|]*(?:[›>✓✗x–!?•*] )?/;
const TRAILING_DECORATION = /[↵\s]*[│|]?$/;
const BORDER_ROW = /^\s*[╭╰+] .*[╮╯+]$/;

/** Returns the source texts from which `view` is rendered. */
export function listSourceTexts(view: PaneView | undefined): string[] {
  if (!view) return [];
  const { card, entries, inputMode, streamingNote } = view;
  const entryTexts = entries.flatMap((entry) => {
    if (entry.kind === 'summary') return entry.changes.map(({ command }) => command);
    return entry.kind === 'step' ? entry.command : entry.kind === 'error' ? `${entry.text} ${entry.fix}` : entry.text;
  });
  const viewerTexts = inputMode?.kind === 'viewer' ? inputMode.sections.map(({ text }) => text) : [];
  const texts = [
    ...viewerTexts,
    ...(card ? [card.command, ...card.rows.map(([, text]) => text)] : []),
    ...entryTexts,
    streamingNote ?? '',
  ];
  // A note is rendered without its Markdown syntax.
  return texts.flatMap((text) => [text, text.replace(/`|\*\*/g, '')]);
}

/** Rejoins wrapped rows in `copiedText`, using `sources` to recover the original separators. */
export function unwrapCopiedText(copiedText: string, sources: readonly string[]): string {
  const rows = copiedText
    .split('\n')
    .filter((row) => !BORDER_ROW.test(row))
    .map((row) => row.replace(LEADING_DECORATION, '').replace(TRAILING_DECORATION, '').replaceAll('⇥', '\t'));
  const stripContinuation = (row: string) => row.replace(/\\$/, '');

  let text = rows[0] ?? '';
  for (const [index, row] of rows.slice(1).entries()) {
    const previousRow = rows[index] as string;
    const separatorPattern = new RegExp(
      `${escapeRegExp(stripContinuation(previousRow))}(\\\\?\\s*)${escapeRegExp(stripContinuation(row))}`,
    );
    const separator =
      previousRow && row
        ? sources.map((source) => separatorPattern.exec(source)?.[1]).find((match) => match !== undefined)
        : undefined;
    text = separator === undefined ? `${text}\n${row}` : stripContinuation(text) + separator + row;
  }
  return text.trim();
}
