import { hasText } from './buffer-text.ts';
import { BackgroundFlags, ContentBits, WORDS_PER_CELL, type XtermCore } from './internals.ts';
import { unicodeWidthProvider } from './unicode-widths.ts';

const NARROW_CELL_BITS = 1 << ContentBits.WIDTH_SHIFT;
const WIDE_CELL_BITS = 2 << ContentBits.WIDTH_SHIFT;
/** xterm.js's properties of a character that stands alone, one or two columns wide. */
const [ALONE_NARROW, ALONE_WIDE] = [2, 4];

/** Stores the characters that stand alone and fit on the line, and returns the index of the first that it leaves. */
function writeSimpleCells(core: XtermCore, data: Uint32Array, start: number, end: number): number {
  const { _parser: parser, _curAttrData: pen, _dirtyRowTracker: dirty } = core._inputHandler;
  const buffer = core._bufferService.buffers.active;
  const cells = buffer.lines.get(buffer.ybase + buffer.y)?._data as Uint32Array;
  const { fg, bg } = pen;
  const limit = core._bufferService.cols * WORDS_PER_CELL;
  let word = buffer.x * WORDS_PER_CELL;
  let join = parser.precedingJoinState;
  let at = start;
  // Writing over a narrow cell leaves no half of a wide character to repair.
  for (; at < end && word < limit && (cells[word] as number) >>> ContentBits.WIDTH_SHIFT === 1; at++) {
    const code = data[at] as number;
    const properties = code < 0x300 ? ALONE_NARROW : unicodeWidthProvider.charProperties(code, join);
    if (properties !== ALONE_NARROW) {
      if (properties !== ALONE_WIDE) break;
      // It goes to the next line. xterm.js would paint the cell that it skips.
      if (word + WORDS_PER_CELL === limit && core.coreService.decPrivateModes.wraparound) word = limit;
      if (word + WORDS_PER_CELL >= limit || (cells[word + WORDS_PER_CELL] as number) >>> ContentBits.WIDTH_SHIFT !== 1)
        break;
    }
    cells[word++] = code | (properties === ALONE_WIDE ? WIDE_CELL_BITS : NARROW_CELL_BITS);
    cells[word++] = fg;
    cells[word++] = bg;
    if (properties === ALONE_WIDE) {
      cells[word++] = 0;
      cells[word++] = fg;
      cells[word++] = bg;
    }
    join = properties;
  }
  buffer.x = word / WORDS_PER_CELL;
  parser.precedingJoinState = join;
  dirty.markDirty(buffer.y);
  return at;
}

/** A fast path for the common case of printing. xterm.js handles every other case. */
export function installPrintFastPath(core: XtermCore, onOverwrite: () => void): void {
  const input = core._inputHandler;
  input._parser.setPrintHandler((data, start, end) => {
    const { active, normal } = core._bufferService.buffers;
    if (active === normal && hasText(active.lines.get(active.ybase + active.y), active.x, active.x + 1)) onOverwrite();
    if (
      input._curAttrData.bg & BackgroundFlags.EXTENDED ||
      core._charsetService.charset ||
      core.coreService.modes.insertMode
    ) {
      return input.print(data, start, end);
    }
    for (let at = writeSimpleCells(core, data, start, end); at < end; at = writeSimpleCells(core, data, at + 1, end))
      input.print(data, at, at + 1);
  });
}
