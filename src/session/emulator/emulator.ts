import { type IModes, Terminal } from '@xterm/headless';
import type { TerminalSize } from '../transports/transport.ts';
import { DeferredWriteBuffer } from './deferred-write-buffer.ts';
import type { BufferLine, ScreenBuffer, XtermCore, XtermMouseEvent } from './internals.ts';
import { LineMarkers } from './line-markers.ts';
import { unicodeWidthProvider } from './unicode-widths.ts';
import { applyXtermPatches } from './xterm-patches.ts';

const DEFAULT_SCROLLBACK_LINES = 10_000;
/** An echo or a prompt. It is painted at once, so there is nothing to gain by holding it. */
const MAX_IMMEDIATE_WRITE_LENGTH = 128;

/** A screen and its scrollback. Whatever reads it sees all that has been written. */
export class TerminalEmulator {
  readonly terminal: Terminal;
  readonly markers: LineMarkers;
  readonly getLinkUri: (id: number) => string | undefined;
  /** Called before text of the normal screen is printed over or erased, or a row of the alternate screen is erased. */
  onOverwrite: (() => void) | undefined;
  readonly #core: XtermCore;
  readonly #deferredWrites = new DeferredWriteBuffer();
  #dirtyFrom = 0;
  #dirtyTo = Number.POSITIVE_INFINITY;

  constructor(size: TerminalSize, scrollback = DEFAULT_SCROLLBACK_LINES) {
    this.terminal = new Terminal({
      ...size,
      scrollback,
      allowProposedApi: true,
      logLevel: 'off',
      windowOptions: { getWinSizeChars: true, pushTitle: true, popTitle: true },
    });
    this.terminal.unicode.register(unicodeWidthProvider);
    this.terminal.unicode.activeVersion = unicodeWidthProvider.version;
    this.#core = (this.terminal as unknown as { _core: XtermCore })._core;
    this.markers = new LineMarkers(this.#core, () => this.#flushDeferredWrites());
    this.getLinkUri = applyXtermPatches(this.#core, () => this.onOverwrite?.()).linkOf;
    this.#core._inputHandler.onRequestRefreshRows((rows) => this.#markRowsDirty(rows?.start, rows?.end));
    this.terminal.buffer.onBufferChange(() => this.#markRowsDirty());
  }

  #markRowsDirty(from = 0, to = Number.POSITIVE_INFINITY): void {
    this.#dirtyFrom = Math.min(this.#dirtyFrom, from);
    this.#dirtyTo = Math.max(this.#dirtyTo, to);
  }

  write(data: string): void {
    const waits = this.#deferredWrites.isEmpty
      ? data.length > MAX_IMMEDIATE_WRITE_LENGTH && this.#canDeferWrites()
      : true;
    if (waits && this.#deferredWrites.tryDeferWrite(data, (this.terminal.options.scrollback ?? 0) + 2 * this.rows))
      return;
    this.#flushDeferredWrites();
    this.#parseOutput(data);
  }

  /** Each line that is printed now simply pushes an old one out. */
  #canDeferWrites(): boolean {
    const { buffers, rows } = this.#core._bufferService;
    const { active } = buffers;
    const whole = active === buffers.normal && active.scrollTop === 0 && active.scrollBottom === rows - 1;
    return whole && this.#core._inputHandler._parser.currentState === 0;
  }

  /** Every read of the screen calls this first. */
  #flushDeferredWrites(): void {
    if (this.#deferredWrites.isEmpty) return;
    this.#deferredWrites.flush(
      (lines) => this.markers.recordSkippedLines(lines),
      (text) => this.#parseOutput(text),
    );
  }

  #parseOutput(data: string): void {
    try {
      this.#core._inputHandler.parse(data);
    } catch {
      // A parser exception must not end the session, whatever a program prints.
      this.#core._inputHandler._parser.reset();
      this.#markRowsDirty();
    }
  }

  resize({ cols, rows }: TerminalSize): void {
    this.#flushDeferredWrites();
    this.markers.preserveAcrossReflow(() => this.terminal.resize(cols, rows));
    this.#markRowsDirty();
  }

  /** The first and last screen rows that changed since the previous call. */
  takeDirtyRows(): [from: number, to: number] {
    this.#flushDeferredWrites();
    const range: [number, number] = [this.#dirtyFrom, Math.min(this.#dirtyTo, this.rows - 1)];
    this.#dirtyFrom = Number.POSITIVE_INFINITY;
    this.#dirtyTo = -1;
    return range;
  }

  get cols(): number {
    return this.terminal.cols;
  }

  get rows(): number {
    return this.terminal.rows;
  }

  get modes(): IModes {
    return this.terminal.modes;
  }

  get activeBuffer(): ScreenBuffer {
    this.#flushDeferredWrites();
    return this.#core._bufferService.buffers.active;
  }

  get normalBuffer(): ScreenBuffer {
    this.#flushDeferredWrites();
    return this.#core._bufferService.buffers.normal;
  }

  /** A full-screen program is running. */
  get isAlternateScreen(): boolean {
    const { active, normal } = this.#core._bufferService.buffers;
    return active !== normal;
  }

  get cursorLine(): BufferLine | undefined {
    return this.activeBuffer.lines.get(this.activeBuffer.ybase + this.activeBuffer.y);
  }

  get isCursorHidden(): boolean {
    return this.#core.coreService.isCursorHidden;
  }

  /** Reports the event to the program, in the protocol that it asked for. */
  sendMouseEvent(event: Omit<XtermMouseEvent, 'x' | 'y'>): void {
    this.#core.coreMouseService.triggerMouseEvent({ ...event, x: 0, y: 0 });
  }
}
