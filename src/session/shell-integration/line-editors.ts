// zsh, fish and ash wrap a typed line themselves. Its rows are joined again, so that no secret is cut at the margin.

import { isLastColumnWritten, joinFilledRows } from '../emulator/buffer-text.ts';
import type { TerminalEmulator } from '../emulator/emulator.ts';

const BRACKETED_PASTE_MODE = 2004;

/** A line editor turns bracketed paste on while it reads a line, whether or not it has our hook. */
export function watchLineEditors(emulator: TerminalEmulator, started: () => void): void {
  const start = emulator.markers.createMarker();
  for (const final of ['h', 'l']) {
    emulator.terminal.parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
      if (!modes.includes(BRACKETED_PASTE_MODE)) return false;
      const buffer = emulator.normalBuffer;
      const line = buffer.ybase + buffer.y;
      if (final === 'h') {
        emulator.markers.moveMarker(start, line);
        started();
      } else if (emulator.modes.bracketedPasteMode && !emulator.isAlternateScreen) {
        joinFilledRows(buffer, Math.max(emulator.markers.getRow(start), line - emulator.rows), line, emulator.cols);
      }
      return false;
    });
  }
}

/** Joins the line that a newline has just ended. False if the editor only wrapped at the margin. */
export function joinSubmittedLine({ normalBuffer, cols }: TerminalEmulator): boolean {
  const cursor = normalBuffer.ybase + normalBuffer.y;
  if (isLastColumnWritten(normalBuffer, cursor - 1, cols)) return false;
  let first = cursor - 1;
  while (cursor - first < normalBuffer.y && isLastColumnWritten(normalBuffer, first - 1, cols)) first--;
  joinFilledRows(normalBuffer, first, cursor - 1, cols, isLastColumnWritten);
  return true;
}
