// Reads single cells, so that other modules need not know how xterm.js stores them.
import { BackgroundFlags, type BufferLine, ColourBits, ForegroundFlags, WORDS_PER_CELL } from './internals.ts';

const readCellWord = (line: BufferLine | undefined, column: number, wordIndex: number): number =>
  line?._data[column * WORDS_PER_CELL + wordIndex] ?? 0;

/** The low 16 bits of the cell's code point, or 0 for an empty cell. */
export const getCellCharCode = (line: BufferLine | undefined, column: number): number =>
  readCellWord(line, column, 0) & 0xffff;

export const isCellInverse = (line: BufferLine, column: number): boolean =>
  Boolean(readCellWord(line, column, 1) & ForegroundFlags.INVERSE);

export const isCellColouredOrDim = (line: BufferLine, column: number): boolean =>
  Boolean(readCellWord(line, column, 1) & ColourBits.MODE || readCellWord(line, column, 2) & BackgroundFlags.DIM);
