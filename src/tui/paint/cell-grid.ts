import { MAX_CLUSTER_CODE_POINTS } from '../../session/emulator/buffer-text.ts';
import {
  BackgroundFlags,
  type BufferLine,
  ColourBits,
  ContentBits,
  ForegroundFlags,
  WORDS_PER_CELL,
} from '../../session/emulator/internals.ts';
import type { TerminalSize } from '../../session/transports/transport.ts';

/** A grid cell is the emulator's three 32-bit words, plus the id of its interned underline style and link. */
export const GRID_CELL_WORDS = 4;
export const BLANK_CELL = 32 | (1 << ContentBits.WIDTH_SHIFT);
/** The content of the cell that the right half of a wide character covers. */
export const WIDE_CONTINUATION_CELL = 0;

/** Flags that make the foreground colour visible on a space. */
export const FLAGS_VISIBLE_ON_SPACE = ForegroundFlags.INVERSE | ForegroundFlags.UNDERLINE | ForegroundFlags.STRIKE;
const BG_RENDER_MASK =
  ColourBits.MODE | ColourBits.VALUE | BackgroundFlags.ITALIC | BackgroundFlags.DIM | BackgroundFlags.OVERLINE;
export const COLOUR_MASK = ColourBits.MODE | ColourBits.VALUE;
/** Bidirectional controls would reorder the rest of the host terminal's row, which may contain a card. */
const BIDI_CONTROLS = /[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
const MAX_INTERNED_VALUES = 50_000;

export interface ExtendedCellAttributes {
  /** The underline style and colour, packed as in xterm.js. */
  underline: number;
  link: string | undefined;
}

class InternTable<T> {
  readonly values: T[];
  readonly #ids = new Map<string, number>();

  constructor(defaultValue: T) {
    this.values = [defaultValue];
  }

  internValue(key: string, value: T): number {
    const id = this.#ids.get(key) ?? this.values.push(value) - 1;
    this.#ids.set(key, id);
    return id;
  }
}

export function createBlankRow(cols: number): Uint32Array {
  const row = new Uint32Array(cols * GRID_CELL_WORDS);
  for (let offset = 0; offset < row.length; offset += GRID_CELL_WORDS) row[offset] = BLANK_CELL;
  return row;
}

export interface CellSource {
  getLinkUri?(id: number): string | undefined;
  /** Keeps attributes, and drops colours. */
  isMonochrome?: boolean;
}

/**
 * The desired contents of the whole screen. It stores only cells, so no escape sequence from a pane reaches the host.
 */
export class CellGrid {
  readonly size: TerminalSize;
  readonly rows: Uint32Array[];
  readonly dirtyRows: boolean[];
  readonly clusters = new InternTable('');
  readonly extendedAttributes = new InternTable<ExtendedCellAttributes>({ underline: 0, link: undefined });

  constructor(size: TerminalSize) {
    this.size = size;
    const blankRow = createBlankRow(size.cols);
    this.rows = Array.from({ length: size.rows }, () => blankRow.slice());
    this.dirtyRows = this.rows.map(() => false);
  }

  /** Whether the grid must be replaced, to bound the size of the intern tables. */
  get isInternLimitExceeded(): boolean {
    return this.clusters.values.length + this.extendedAttributes.values.length > MAX_INTERNED_VALUES;
  }

  setCell(x: number, y: number, character: string, fg = 0, bg = 0): void {
    this.rows[y]?.set([character.charCodeAt(0) | (1 << ContentBits.WIDTH_SHIFT), fg, bg, 0], x * GRID_CELL_WORDS);
    this.dirtyRows[y] = true;
  }

  /** Flips cells to inverse video, for a selection. */
  invertCells(y: number, from: number, to: number): void {
    const row = this.rows[y];
    for (let x = from; row && x < to; x++)
      row[x * GRID_CELL_WORDS + 1] = (row[x * GRID_CELL_WORDS + 1] as number) ^ ForegroundFlags.INVERSE;
  }

  copyLine(line: BufferLine | undefined, left: number, y: number, width: number, source: CellSource): void {
    const row = this.rows[y];
    if (!row) return;
    this.dirtyRows[y] = true;
    const cols = Math.min(width, this.size.cols - left);
    const cells = line?._data ?? new Uint32Array();
    const colourFilter = source.isMonochrome ? ~COLOUR_MASK : -1;
    for (
      let x = 0, sourceOffset = 0, targetOffset = left * GRID_CELL_WORDS;
      x < cols;
      x++, sourceOffset += WORDS_PER_CELL, targetOffset += GRID_CELL_WORDS
    ) {
      let content = cells[sourceOffset] ?? BLANK_CELL;
      let fg = (cells[sourceOffset + 1] ?? 0) & colourFilter;
      const rawBg = cells[sourceOffset + 2] ?? 0;
      let bg = rawBg & BG_RENDER_MASK & colourFilter;
      const cellWidth = content >>> ContentBits.WIDTH_SHIFT;
      const isComplete =
        cellWidth === 1 ||
        (cellWidth === 2 && x + 1 < cols && cells[sourceOffset + WORDS_PER_CELL] === WIDE_CONTINUATION_CELL);
      if (!isComplete || !(content & ContentBits.ANY)) content = BLANK_CELL;
      else if (content & ContentBits.COMBINED) content = this.#internCluster(line?._combined[x] ?? ' ', cellWidth);
      // A cell that was never written can still carry attributes, where a wide character skipped it.
      const isWritten = ((cells[sourceOffset] ?? 0) & ContentBits.ANY) !== 0;
      const attributesId =
        isWritten && rawBg & BackgroundFlags.EXTENDED && line ? this.#internAttributes(line, x, source) : 0;
      if (
        !isWritten ||
        (content === BLANK_CELL && !(fg & FLAGS_VISIBLE_ON_SPACE) && !(bg & BackgroundFlags.OVERLINE))
      ) {
        fg = 0;
        bg &= COLOUR_MASK;
      }
      row[targetOffset] = content;
      row[targetOffset + 1] = fg;
      row[targetOffset + 2] = bg;
      row[targetOffset + 3] = attributesId;
      if (isComplete && cellWidth === 2) {
        x++;
        sourceOffset += WORDS_PER_CELL;
        targetOffset += GRID_CELL_WORDS;
        row[targetOffset] = content === BLANK_CELL ? BLANK_CELL : WIDE_CONTINUATION_CELL;
        row[targetOffset + 1] = fg;
        row[targetOffset + 2] = bg;
        row[targetOffset + 3] = attributesId;
      }
    }
  }

  #internCluster(text: string, cellWidth: number): number {
    const sanitized = [...text.replace(BIDI_CONTROLS, '')].slice(0, MAX_CLUSTER_CODE_POINTS).join('') || ' ';
    return (
      this.clusters.internValue(sanitized, sanitized) | ContentBits.COMBINED | (cellWidth << ContentBits.WIDTH_SHIFT)
    );
  }

  #internAttributes(line: BufferLine, x: number, { getLinkUri }: CellSource): number {
    const { _ext = 0, urlId = 0 } = line._extendedAttrs[x] ?? {};
    const link = urlId ? getLinkUri?.(urlId) : undefined;
    return this.extendedAttributes.internValue(`${_ext} ${link}`, { underline: _ext, link });
  }
}
