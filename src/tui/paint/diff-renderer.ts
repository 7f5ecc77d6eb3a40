import { BackgroundFlags, ColourBits, ContentBits } from '../../session/emulator/internals.ts';
import type { TerminalCapabilities } from '../capabilities.ts';
import type { Rect } from '../layout.ts';
import {
  BLANK_CELL,
  type CellGrid,
  createBlankRow,
  FLAGS_VISIBLE_ON_SPACE,
  GRID_CELL_WORDS,
  WIDE_CONTINUATION_CELL,
} from './cell-grid.ts';
import { estimateSavedCells, findScroll, type ScrollOperation } from './scroll-detection.ts';
import { SgrState } from './sgr-state.ts';

/** Equals no real cell, which forces that position to be redrawn. */
const UNKNOWN_CELL = 0xffffffff;
/** Shorter runs of blanks, and shorter gaps between changes, are cheaper to write out than to erase or jump. */
const MIN_ERASE_CELLS = 8;
const MIN_JUMP_CELLS = 4;
/** A longer frame takes enough time to draw that cursor movement would be visible. */
const LARGE_FRAME_LENGTH = 256;
const MIN_DIRTY_ROWS_FOR_SCROLL = 5;

/** Every terminal agrees on the width of Latin, Greek, Cyrillic, box drawing, kana, Han and Hangul. */
const hasUnambiguousWidth = (code: number) =>
  code < 0x530 ||
  (code >= 0x2010 && code <= 0x2027) ||
  (code >= 0x2500 && code <= 0x259f) ||
  (code >= 0x3041 && code <= 0x30ff) ||
  (code >= 0x4e00 && code <= 0x9fa5) ||
  (code >= 0xac00 && code <= 0xd7a3);

const isSameCell = (a: Uint32Array, b: Uint32Array, offset: number) =>
  a[offset] === b[offset] &&
  a[offset + 1] === b[offset + 1] &&
  a[offset + 2] === b[offset + 2] &&
  a[offset + 3] === b[offset + 3];

/** Writes the difference between a grid and what the terminal shows. It never clears the screen, which would flash. */
export class DiffRenderer {
  readonly #grid: CellGrid;
  readonly #capabilities: TerminalCapabilities;
  readonly #sgrState: SgrState;
  readonly #displayedRows: Uint32Array[];
  readonly #blankRow: Uint32Array;
  /** Negative if the terminal's cursor position is unknown. */
  #cursorX = -1;
  #cursorY = -1;
  #isCursorVisible: boolean | undefined;
  #output: string;

  /** `isCleared` means that the terminal is blank. Otherwise its contents are unknown. */
  constructor(grid: CellGrid, capabilities: TerminalCapabilities, isCleared: boolean) {
    this.#grid = grid;
    this.#capabilities = capabilities;
    this.#sgrState = new SgrState(capabilities);
    this.#blankRow = createBlankRow(grid.size.cols);
    this.#displayedRows = grid.rows.map(() =>
      isCleared ? this.#blankRow.slice() : this.#blankRow.slice().fill(UNKNOWN_CELL),
    );
    this.#output = isCleared ? '' : `\x1b[m${capabilities.supportsExtendedStyles ? '\x1b]8;;\x1b\\' : ''}`;
    if (!isCleared) grid.dirtyRows.fill(true);
  }

  /** Returns the output that updates the terminal. `scrollableRect` is the region whose text may have scrolled. */
  renderDiff(cursor: { x: number; y: number } | undefined, scrollableRect: Rect | undefined): string {
    const { rows, dirtyRows } = this.#grid;
    if (scrollableRect && dirtyRows.filter(Boolean).length >= MIN_DIRTY_ROWS_FOR_SCROLL) {
      const scroll = findScroll(this.#displayedRows, rows, scrollableRect);
      if (scroll) this.#scrollRegion(scroll, scrollableRect);
    }
    for (let y = 0; y < rows.length; y++) if (dirtyRows[y]) this.#renderRow(y);
    dirtyRows.fill(false);
    const isLargeFrame = this.#output.length > LARGE_FRAME_LENGTH;
    if (this.#isCursorVisible !== false && (isLargeFrame || !cursor)) {
      this.#output = `\x1b[?25l${this.#output}`;
      this.#isCursorVisible = false;
    }
    if (cursor) {
      this.#moveCursor(cursor.x, cursor.y);
      if (!this.#isCursorVisible) this.#output += '\x1b[?25h';
      this.#isCursorVisible = true;
    }
    const output =
      isLargeFrame && this.#capabilities.supportsSynchronizedOutput
        ? `\x1b[?2026h${this.#output}\x1b[?2026l`
        : this.#output;
    this.#output = '';
    return output;
  }

  /**
   * Returns the output for a printable ASCII `character` at the cursor, if the cursor is left of `columnLimit`. This is
   * a prediction, made before the emulator parses it. It is recorded like any other write, so the next paint corrects a
   * misprediction.
   */
  predictEcho(character: string, columnLimit: number): string {
    const sgrState = this.#sgrState;
    const offset = this.#cursorX * GRID_CELL_WORDS;
    const row = this.#displayedRows[this.#cursorY];
    const isPlain =
      character >= ' ' && character <= '~' && sgrState.fg === 0 && sgrState.bg === 0 && !sgrState.hasExtendedAttributes;
    if (
      !isPlain ||
      !row ||
      !this.#isCursorVisible ||
      offset < 0 ||
      this.#cursorX + 1 >= columnLimit ||
      row[offset] !== BLANK_CELL
    )
      return '';
    row[offset] = character.charCodeAt(0) | (1 << ContentBits.WIDTH_SHIFT);
    row.fill(0, offset + 1, offset + GRID_CELL_WORDS);
    this.#grid.dirtyRows[this.#cursorY] = true;
    this.#cursorX++;
    return character;
  }

  /** Without margins the other pane also scrolls and must be redrawn, which is cheaper only if it is mostly empty. */
  #scrollRegion(scroll: ScrollOperation, pane: Rect): void {
    const { cols } = this.#grid.size;
    const usesMargins = pane.cols < cols && this.#capabilities.supportsMargins;
    if (!usesMargins && estimateSavedCells(scroll, this.#displayedRows, this.#grid.rows, this.#blankRow) < pane.cols)
      return;
    const { top, bottom, rowOffset } = scroll;
    const rowCount = Math.abs(rowOffset);
    // Index and reverse index work on every terminal, which SU and SD do not.
    const scrollSequence =
      rowOffset > 0 ? `\x1b[${bottom}H${'\n'.repeat(rowCount)}` : `\x1b[${top + 1}H${'\x1bM'.repeat(rowCount)}`;
    const [setMargins, resetMargins] = usesMargins ? [`\x1b[?69h\x1b[1;${pane.cols}s`, '\x1b[?69l'] : ['', ''];
    this.#output += `${this.#sgrState.setAttributes(0, 0)}${setMargins}\x1b[${top + 1};${bottom}r${scrollSequence}\x1b[r${resetMargins}`;
    this.#cursorX = this.#cursorY = -1;
    const endOffset = (usesMargins ? pane.cols : cols) * GRID_CELL_WORDS;
    const previousRows = this.#displayedRows.slice(top, bottom).map((row) => row.slice(0, endOffset));
    for (let y = top; y < bottom; y++) {
      this.#displayedRows[y]?.set(previousRows[y - top + rowOffset] ?? this.#blankRow.subarray(0, endOffset));
      this.#grid.dirtyRows[y] = true;
    }
  }

  #moveCursor(x: number, y: number): void {
    if (x === this.#cursorX && y === this.#cursorY) return;
    if (y !== this.#cursorY) this.#output += x === 0 ? `\x1b[${y + 1}H` : `\x1b[${y + 1};${x + 1}H`;
    else if (x === 0) this.#output += '\r';
    else this.#output += x === this.#cursorX - 1 ? '\b' : `\x1b[${x + 1}G`;
    this.#cursorX = x;
    this.#cursorY = y;
  }

  #renderRow(y: number): void {
    const nextRow = this.#grid.rows[y] as Uint32Array;
    const displayedRow = this.#displayedRows[y] as Uint32Array;
    const { cols } = this.#grid.size;
    for (let x = 0; x < cols; ) {
      if (isSameCell(nextRow, displayedRow, x * GRID_CELL_WORDS)) {
        x++;
        continue;
      }
      if (nextRow[x * GRID_CELL_WORDS] === WIDE_CONTINUATION_CELL && x > 0) x--;
      let blankCount = 0;
      while (x + blankCount < cols && isSameCell(nextRow, this.#blankRow, (x + blankCount) * GRID_CELL_WORDS))
        blankCount++;
      if (blankCount < MIN_ERASE_CELLS && x + blankCount < cols) {
        x = this.#writeCell(nextRow, displayedRow, x, y);
        continue;
      }
      let changeEnd = x + blankCount;
      while (changeEnd > x + 1 && isSameCell(nextRow, displayedRow, (changeEnd - 1) * GRID_CELL_WORDS)) changeEnd--;
      if (changeEnd - x < MIN_JUMP_CELLS) {
        while (x < changeEnd) x = this.#writeCell(nextRow, displayedRow, x, y);
        continue;
      }
      this.#moveCursor(x, y);
      this.#output +=
        this.#sgrState.setAttributes(0, 0) + (x + blankCount === cols ? '\x1b[K' : `\x1b[${changeEnd - x}X`);
      x += blankCount;
    }
    displayedRow.set(nextRow);
  }

  /** Writes the cell at `x`, and returns the column after it. */
  #writeCell(nextRow: Uint32Array, displayedRow: Uint32Array, x: number, y: number): number {
    const gap = y === this.#cursorY && this.#cursorX >= 0 ? x - this.#cursorX : 0;
    if (gap > 0 && gap < MIN_JUMP_CELLS && this.#isPlainAsciiRun(nextRow, this.#cursorX, x)) {
      for (let from = this.#cursorX; from < x; from++)
        this.#output += String.fromCharCode((nextRow[from * GRID_CELL_WORDS] as number) & 0x7f);
      this.#cursorX = x;
    }
    this.#moveCursor(x, y);
    const offset = x * GRID_CELL_WORDS;
    const content = nextRow[offset] as number;
    if (!this.#canReuseSgrForBlank(nextRow, offset)) {
      this.#output += this.#sgrState.setAttributes(
        nextRow[offset + 1] as number,
        nextRow[offset + 2] as number,
        this.#grid.extendedAttributes.values[nextRow[offset + 3] as number],
      );
    }
    const code = content & ContentBits.CODE;
    const width = Math.max(content >>> ContentBits.WIDTH_SHIFT, 1);
    const cluster = content & ContentBits.COMBINED ? this.#grid.clusters.values[code] : undefined;
    if (cluster === undefined && hasUnambiguousWidth(code)) {
      this.#output += String.fromCharCode(code);
      this.#cursorX = x + width < this.#grid.size.cols ? x + width : -1;
    } else {
      // The terminal may compute a different width. Erase the cells first, and invalidate those that it may overlap.
      const text = cluster ?? String.fromCodePoint(code);
      this.#output += `\x1b[${width}X${text}`;
      displayedRow.fill(
        UNKNOWN_CELL,
        offset + width * GRID_CELL_WORDS,
        offset + Math.max(2, text.length) * GRID_CELL_WORDS,
      );
      this.#cursorX = -1;
    }
    return x + width;
  }

  /** A space looks the same in any foreground colour. */
  #canReuseSgrForBlank(row: Uint32Array, offset: number): boolean {
    const sgrState = this.#sgrState;
    if (row[offset + 3] !== 0 || sgrState.hasExtendedAttributes) return false;
    if (row[offset] !== BLANK_CELL || row[offset + 1] !== 0) return false;
    return (
      !(sgrState.fg & FLAGS_VISIBLE_ON_SPACE) &&
      (sgrState.bg & (ColourBits.MODE | ColourBits.VALUE | BackgroundFlags.OVERLINE)) === row[offset + 2]
    );
  }

  #isPlainAsciiRun(row: Uint32Array, from: number, to: number): boolean {
    const sgrState = this.#sgrState;
    for (let offset = from * GRID_CELL_WORDS; offset < to * GRID_CELL_WORDS; offset += GRID_CELL_WORDS) {
      const isAscii = ((row[offset] as number) & ~0x7f) === (BLANK_CELL & ~0x7f);
      const matchesSgrState =
        row[offset + 1] === sgrState.fg &&
        row[offset + 2] === sgrState.bg &&
        row[offset + 3] === 0 &&
        !sgrState.hasExtendedAttributes;
      if (!isAscii || !(matchesSgrState || this.#canReuseSgrForBlank(row, offset))) return false;
    }
    return true;
  }
}
