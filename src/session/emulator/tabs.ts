// A tab only moves the cursor. It is recorded in the cells, so that text can be read back as it was printed.
import { BackgroundFlags, type BufferLine, ContentBits, WORDS_PER_CELL, type XtermCore } from './internals.ts';

const isEmptyCell = ({ _data: cells }: BufferLine, column: number) =>
  ((cells[column * WORDS_PER_CELL] as number) & ContentBits.ANY) === 0;

const hasBackgroundFlag = ({ _data: cells }: BufferLine, column: number, flag: number) =>
  ((cells[column * WORDS_PER_CELL + 2] as number) & flag) !== 0;

function setBackgroundFlag({ _data: cells }: BufferLine, column: number, flag: number): void {
  const word = column * WORDS_PER_CELL + 2;
  cells[word] = (cells[word] as number) | flag;
}

const getExtendedAttributes = (line: BufferLine, column: number) =>
  hasBackgroundFlag(line, column, BackgroundFlags.EXTENDED) ? line._extendedAttrs[column] : undefined;

export const isTabStart = (line: BufferLine, column: number): boolean =>
  hasBackgroundFlag(line, column, BackgroundFlags.TAB_START) && isEmptyCell(line, column);

/** The number of tabs that were printed after this cell at the right margin, where a tab skips no cell. */
export const getMarginTabCount = (line: BufferLine, column: number): number =>
  getExtendedAttributes(line, column)?.marginTabCount ?? 0;

/** Full-screen programs use tabs for cursor movement, so the alternate screen has none recorded. */
export function installTabRecording(core: XtermCore): void {
  const input = core._inputHandler;
  const { buffers } = core._bufferService;
  input.tab = () => {
    const { active: buffer, normal } = buffers;
    const column = buffer.x;
    if (column < core._bufferService.cols) buffer.x = buffer.nextStop();
    const line = buffer === normal ? buffer.lines.get(buffer.ybase + buffer.y) : undefined;
    if (!line) return true;
    if (buffer.x > column) {
      if (isEmptyCell(line, column)) setBackgroundFlag(line, column, BackgroundFlags.TAB_START);
    } else if (column > 0) {
      // Cells share their extended attributes.
      const attributes = (getExtendedAttributes(line, column - 1) ?? input._eraseAttrData().extended).clone();
      attributes.marginTabCount = getMarginTabCount(line, column - 1) + 1;
      line._extendedAttrs[column - 1] = attributes;
      setBackgroundFlag(line, column - 1, BackgroundFlags.EXTENDED);
    }
    return true;
  };
}
