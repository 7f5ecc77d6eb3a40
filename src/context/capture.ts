import { setImmediate } from 'node:timers/promises';
import { joinWrappedRows, readPrintedRows, readScreenRows, type TextRow } from '../session/emulator/buffer-text.ts';
import { getCellCharCode } from '../session/emulator/cells.ts';
import type { TerminalEmulator } from '../session/emulator/emulator.ts';
import type { CommandBlock } from '../session/shell-integration/command-block.ts';

/** About a millisecond of reading. */
const MAX_ROWS_PER_SLICE = 250;

export const HIDDEN_TEXT_MARKER = '[hidden]';

/**
 * Logical lines. One that contains any masked cell is omitted whole, since half a line can be a secret without its
 * label.
 */
function convertRowsToText(rows: readonly TextRow[]): string {
  const lines: string[] = [];
  for (const { text, masked } of joinWrappedRows(rows)) {
    if (!masked) {
      if (text || lines.length > 0) lines.push(text);
    } else if (lines.at(-1) !== HIDDEN_TEXT_MARKER) lines.push(HIDDEN_TEXT_MARKER);
  }
  return lines.join('\n');
}

/** What pagers displayed on the alternate screen, to append to the block's text. It is available until the block has closed. */
export function getPagedText({ pagedRows }: CommandBlock): string {
  return pagedRows.length > 0 ? `\n[displayed by the pager:]\n${convertRowsToText(pagedRows)}` : '';
}

export const readScreenText = ({ activeBuffer, rows, cols }: TerminalEmulator): string =>
  convertRowsToText(readScreenRows(activeBuffer, rows, cols));

/** Reads the rows that are on or near the screen at once, and the scrollback, which cannot change, a little at a time. */
export async function captureRows(emulator: TerminalEmulator, from: number, to: number): Promise<string> {
  const { markers } = emulator;
  const split = Math.max(from, 0, to - Math.max(MAX_ROWS_PER_SLICE, emulator.rows));
  const tail = readPrintedRows(emulator.normalBuffer, split, to);
  const head: TextRow[] = [];
  const next = markers.createMarker(from);
  const end = markers.createMarker(split);
  let lost = from < 0;
  while (Math.max(markers.getRow(next), 0) < markers.getRow(end)) {
    await setImmediate();
    lost ||= markers.getRow(next) < 0;
    const start = Math.max(markers.getRow(next), 0);
    const stop = Math.min(start + MAX_ROWS_PER_SLICE, markers.getRow(end));
    head.push(...readPrintedRows(emulator.normalBuffer, start, stop));
    markers.moveMarker(next, stop);
  }
  markers.releaseMarkers(next, end);
  return (lost ? '[earlier lines have left the scrollback]\n' : '') + convertRowsToText(head.concat(tail));
}

const PANE_BORDER_PATTERN = /[│┃║|]/;

/** Whether a border runs down the screen, cutting through its lines. */
export function isScreenSplit(emulator: TerminalEmulator): boolean {
  const { activeBuffer, cols, rows } = emulator;
  for (let column = 1; column < cols - 1; column++) {
    let run = 0;
    for (let row = 0; row < rows; row++) {
      const code = getCellCharCode(activeBuffer.lines.get(activeBuffer.ybase + row), column);
      run = code >= 0x7c && PANE_BORDER_PATTERN.test(String.fromCharCode(code)) ? run + 1 : 0;
      if (run >= Math.min(4, rows)) return true;
    }
  }
  return false;
}
