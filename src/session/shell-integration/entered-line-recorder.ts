import { findLineStart, joinWrappedRows, readRows } from '../emulator/buffer-text.ts';
import type { TerminalEmulator } from '../emulator/emulator.ts';
import type { LineMarker } from '../emulator/line-markers.ts';
import type { SubmittedLine } from './input-line.ts';

/** Maximum number of output rows searched for the echo of each line. */
const MAX_ROWS_PER_LINE = 200;
/** Echoes arrive in order, so a row is compared with only this many pending lines. */
const MATCH_WINDOW_LINES = 8;
/** A multiplexer's screen is searched whole at each write, for this long after Enter. */
const SCREEN_SEARCH_TIMEOUT_MS = 10_000;

interface PendingLine extends SubmittedLine {
  /** The start of the prompt, which identifies the echo of a line that was recalled or completed. */
  promptPrefix: string;
  /** Index of the entry that holds the part echoed before Enter. */
  index?: number;
}

const isEchoOf = (echo: string, { text, isLiteral, promptPrefix }: PendingLine) =>
  isLiteral ? echo.includes(text.trim()) : echo.startsWith(promptPrefix);

/** Records the lines entered at unidentified prompts from their echo, so that an unechoed password is never recorded. */
export class EnteredLineRecorder {
  readonly #emulator: TerminalEmulator;
  readonly #lineStartMarker: LineMarker;
  readonly #searchStartMarker: LineMarker;
  #entries: string[] = [];
  #pendingLines: PendingLine[] = [];
  #promptPrefix = '';
  #rowBudget = 0;
  #submittedAt = 0;

  constructor(emulator: TerminalEmulator) {
    this.#emulator = emulator;
    this.#lineStartMarker = emulator.markers.createMarker();
    this.#searchStartMarker = emulator.markers.createMarker();
  }

  /** Starts recording into `entries`, and abandons the lines that were never echoed. */
  reset(entries: string[]): void {
    this.#entries = entries;
    this.#pendingLines = [];
  }

  /** Call at the first key of a line. `promptText` is empty if the key is typed ahead of the prompt. */
  beginLine(promptText: string): void {
    this.#emulator.markers.moveMarker(this.#lineStartMarker, this.#getCursorLineStart());
    if (promptText) this.#promptPrefix = promptText.trim().slice(0, 4);
  }

  /** `isAtPrompt` means that the rows from the line's start to the cursor are its prompt and its echo so far. */
  submitLines(lines: readonly SubmittedLine[], isAtPrompt: boolean): void {
    const { markers, activeBuffer, isAlternateScreen } = this.#emulator;
    if (this.#pendingLines.length === 0) markers.moveMarker(this.#searchStartMarker, this.#getCursorLineStart());
    const pending = lines.map((line): PendingLine => ({ ...line, promptPrefix: this.#promptPrefix }));
    if (isAtPrompt && pending[0]) {
      const cursorRow = activeBuffer.ybase + activeBuffer.y;
      const firstRow = isAlternateScreen ? cursorRow : Math.min(markers.getRow(this.#lineStartMarker), cursorRow);
      const shown = this.#readLines(findLineStart(activeBuffer, Math.max(firstRow, activeBuffer.ybase)), cursorRow + 1);
      for (const line of shown) if (!this.#entries.includes(line, -shown.length)) this.#entries.push(line);
      pending[0].index = this.#entries.length - 1;
    }
    this.#pendingLines = this.#pendingLines.concat(
      pending.filter(({ text, isLiteral }) => text.trim() !== '' || !isLiteral),
    );
    this.#rowBudget = MAX_ROWS_PER_LINE * this.#pendingLines.length;
    this.#submittedAt = performance.now();
  }

  /** Searches the rows that have been completed since the last call for the echoes of pending lines. */
  collectEchoes(): void {
    if (this.#pendingLines.length === 0) return;
    const { markers, activeBuffer, isAlternateScreen } = this.#emulator;
    const from = isAlternateScreen ? 0 : Math.max(markers.getRow(this.#searchStartMarker), 0);
    const to = Math.min(findLineStart(activeBuffer, activeBuffer.ybase + activeBuffer.y), from + this.#rowBudget);
    const lines = this.#readLines(from, to);
    // Earlier commands are still on a multiplexer's screen, above the latest.
    for (const line of isAlternateScreen ? lines.reverse() : lines) this.#matchEcho(line);
    if (!isAlternateScreen) {
      markers.moveMarker(this.#searchStartMarker, to);
      this.#rowBudget -= Math.max(to - from, 0);
    }
    const timedOut = isAlternateScreen && performance.now() - this.#submittedAt > SCREEN_SEARCH_TIMEOUT_MS;
    if (timedOut || this.#rowBudget <= 0) this.#pendingLines = [];
  }

  #matchEcho(echo: string): void {
    const position = this.#pendingLines.slice(0, MATCH_WINDOW_LINES).findIndex((line) => isEchoOf(echo, line));
    if (position < 0) return;
    const { index = -1 } = this.#pendingLines.splice(position, 1)[0] as PendingLine;
    const partialEcho = this.#entries[index];
    if (partialEcho !== undefined && echo.startsWith(partialEcho)) this.#entries[index] = echo;
    else this.#entries.push(echo);
  }

  #readLines(from: number, to: number): string[] {
    return joinWrappedRows(readRows(this.#emulator.activeBuffer, from, to)).flatMap(({ text }) => text || []);
  }

  #getCursorLineStart(): number {
    const buffer = this.#emulator.normalBuffer;
    return findLineStart(buffer, buffer.ybase + buffer.y);
  }
}
