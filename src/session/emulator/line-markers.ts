import { findLineStart } from './buffer-text.ts';
import type { ScreenBuffer, XtermCore } from './internals.ts';

/** A line of the normal screen or its scrollback, followed as text scrolls and reflows. */
export interface LineMarker {
  /** Counted from the first line ever printed. */
  position: number;
}

/** xterm.js's markers each cost a call per scrolled line, and die when the screen is cleared. These do neither. */
export class LineMarkers {
  readonly #markers = new Set<LineMarker>();
  readonly #flushOutput: () => void;
  #buffer: ScreenBuffer;
  #trimmedLineCount = 0;

  /** `settle` parses whatever output is still waiting. */
  constructor(core: XtermCore, settle: () => void) {
    this.#flushOutput = settle;
    const { buffers } = core._bufferService;
    this.#buffer = this.#watchTrimming(buffers.normal);
    buffers.onBufferActivate(() => {
      if (buffers.normal === this.#buffer) return;
      // A full reset replaced the buffer.
      this.#trimmedLineCount += this.#buffer.lines.length;
      this.#buffer = this.#watchTrimming(buffers.normal);
    });
  }

  #watchTrimming(buffer: ScreenBuffer): ScreenBuffer {
    buffer.lines.onTrim((count) => {
      this.#trimmedLineCount += count;
    });
    return buffer;
  }

  /** How many lines have left the scrollback. */
  get trimmedLineCount(): number {
    this.#flushOutput();
    return this.#trimmedLineCount;
  }

  /** Counts lines that came and went without being parsed. */
  recordSkippedLines(lines: number): void {
    this.#trimmedLineCount += lines;
  }

  /** Defaults to the cursor's line. */
  createMarker(line?: number): LineMarker {
    const anchor = { position: this.trimmedLineCount + (line ?? this.#buffer.ybase + this.#buffer.y) };
    this.#markers.add(anchor);
    return anchor;
  }

  moveMarker(anchor: LineMarker, line: number): void {
    anchor.position = line + this.trimmedLineCount;
  }

  releaseMarkers(...anchors: (LineMarker | undefined)[]): void {
    for (const anchor of anchors) if (anchor) this.#markers.delete(anchor);
  }

  /** Negative once the line has left the scrollback. */
  getRow(anchor: LineMarker): number {
    return anchor.position - this.trimmedLineCount;
  }

  /** A reflow keeps the object of each logical line's first row, so a marker is located again by that object. */
  preserveAcrossReflow(reflow: () => void): void {
    const buffer = this.#buffer;
    const held = [...this.#markers]
      .map((anchor) => ({
        anchor,
        line: this.getRow(anchor),
        belowCursor: this.getRow(anchor) > buffer.ybase + buffer.y,
      }))
      .filter(({ line }) => line >= 0)
      .map((each) => ({
        ...each,
        row: each.line < buffer.lines.length && buffer.lines.get(findLineStart(buffer, each.line)),
      }));
    const cursor = buffer.ybase + buffer.y;
    reflow();
    const places = new Map(Array.from({ length: buffer.lines.length }, (_, index) => [buffer.lines.get(index), index]));
    for (const { anchor, line, row, belowCursor } of held) {
      const found = row ? places.get(row) : undefined;
      this.moveMarker(anchor, found ?? (belowCursor ? buffer.ybase + buffer.y + line - cursor : -1));
    }
  }
}
