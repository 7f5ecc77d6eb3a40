import type { Rect } from '../layout.ts';
import { GRID_CELL_WORDS } from './cell-grid.ts';

/** Fewer moved rows than this are cheaper to draw again. */
const MIN_MOVED_ROWS = 3;

function hashRow(row: Uint32Array, { x, cols }: Rect): number {
  let hash = 0;
  for (
    let offset = x * GRID_CELL_WORDS, end = Math.min((x + cols) * GRID_CELL_WORDS, row.length);
    offset < end;
    offset++
  ) {
    hash = (Math.imul(hash, 31) + (row[offset] as number)) | 0;
  }
  return hash;
}

export interface ScrollOperation {
  /** The scroll region, from `top` inclusive to `bottom` exclusive. */
  top: number;
  bottom: number;
  /** Positive moves text up. */
  rowOffset: number;
}

/** Returns the single scroll that moves the most rows of `pane` to their positions in `nextRows`. */
export function findScroll(
  displayedRows: Uint32Array[],
  nextRows: Uint32Array[],
  pane: Rect,
): ScrollOperation | undefined {
  const hashRows = (rows: Uint32Array[]) => rows.slice(pane.y, pane.y + pane.rows).map((row) => hashRow(row, pane));
  const [oldHashes, newHashes] = [hashRows(displayedRows), hashRows(nextRows)];
  const rowsByOffset = new Map<number, number[]>();
  for (const [row, hash] of newHashes.entries()) {
    const oldRow = oldHashes.indexOf(hash);
    // A row that occurred more than once, such as a blank row, does not identify an offset.
    if (oldRow < 0 || oldHashes[row] === hash || oldHashes.lastIndexOf(hash) !== oldRow) continue;
    rowsByOffset.set(oldRow - row, [...(rowsByOffset.get(oldRow - row) ?? []), row]);
  }
  const [rowOffset, rows] = [...rowsByOffset].sort((a, b) => b[1].length - a[1].length)[0] ?? [];
  if (rowOffset === undefined || !rows || rows.length < MIN_MOVED_ROWS) return undefined;
  let [firstRow, lastRow] = [rows[0] as number, rows.at(-1) as number];
  while (firstRow > 0 && newHashes[firstRow - 1] === oldHashes[firstRow - 1 + rowOffset]) firstRow--;
  while (lastRow < newHashes.length - 1 && newHashes[lastRow + 1] === oldHashes[lastRow + 1 + rowOffset]) lastRow++;
  return {
    top: pane.y + firstRow + Math.min(rowOffset, 0),
    bottom: pane.y + lastRow + 1 + Math.max(rowOffset, 0),
    rowOffset,
  };
}

/** Estimates how many cell writes a full-width scroll would save. The result can be negative. */
export function estimateSavedCells(
  { top, bottom, rowOffset }: ScrollOperation,
  displayedRows: Uint32Array[],
  nextRows: Uint32Array[],
  blankRow: Uint32Array,
): number {
  let savedCellCount = 0;
  for (let y = top; y < bottom; y++) {
    const [targetRow, unscrolledRow] = [nextRows[y] as Uint32Array, displayedRows[y] as Uint32Array];
    const scrolledRow =
      y + rowOffset >= top && y + rowOffset < bottom ? (displayedRows[y + rowOffset] as Uint32Array) : blankRow;
    for (let offset = 0; offset < targetRow.length; offset += GRID_CELL_WORDS) {
      savedCellCount +=
        Number(targetRow[offset] !== unscrolledRow[offset]) - Number(targetRow[offset] !== scrolledRow[offset]);
    }
  }
  return savedCellCount;
}
