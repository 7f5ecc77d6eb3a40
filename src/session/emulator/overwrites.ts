import { hasText, hasTextBelowCursor } from './buffer-text.ts';
import type { XtermCore } from './internals.ts';

/** grep erases to the end of the row after each match, so only this many columns are examined in mid-row. */
const MID_ROW_SCAN_COLUMNS = 8;

/** Calls `onOverwrite` just before text is erased: any text of the normal screen, or a whole row of the alternate screen. */
export function watchErasures(core: XtermCore, onOverwrite: () => void): void {
  const { _parser: parser } = core._inputHandler;
  const { buffers } = core._bufferService;
  parser.registerCsiHandler({ final: 'K' }, ({ params }) => {
    const buffer = buffers.active;
    const mode = params[0];
    if (buffer !== buffers.normal && buffer.x > 0) return false;
    const line = buffer.lines.get(buffer.ybase + buffer.y);
    const end = mode === 1 ? buffer.x + 1 : mode || buffer.x === 0 ? undefined : buffer.x + MID_ROW_SCAN_COLUMNS;
    if (hasText(line, mode ? 0 : buffer.x, end)) onOverwrite();
    return false;
  });
  parser.registerCsiHandler({ final: 'J' }, ({ params }) => {
    const buffer = buffers.active;
    if (buffer !== buffers.normal) return false;
    if (params[0] || hasText(buffer.lines.get(buffer.ybase + buffer.y), buffer.x) || hasTextBelowCursor(buffer))
      onOverwrite();
    return false;
  });
}
