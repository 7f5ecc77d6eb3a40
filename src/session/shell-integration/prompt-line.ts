import {
  findLineStart,
  getUnmaskedLength,
  hasText,
  joinWrappedRows,
  readRows,
  type TextRow,
} from '../emulator/buffer-text.ts';
import { isCellColouredOrDim } from '../emulator/cells.ts';
import type { TerminalEmulator } from '../emulator/emulator.ts';
import type { LineMarker } from '../emulator/line-markers.ts';
import { isBlankAfterCursor, readTextBeforeCursor } from './prompt-detection.ts';

const removeWhitespace = (text: string) => text.replace(/\s/g, '');

/** One display of PS2. */
interface ContinuationPrompt {
  /** The logical lines that it spans, counted from the line of the primary prompt. */
  firstIndex: number;
  lastIndex: number;
  /** Its last line, from the first column to the cursor. */
  lastLine: string;
  /** Input that was echoed on its first line before it. */
  typedPrefix: string;
}

/** The position where a prompt ended, and so what the user has typed after it. */
export class PromptLine {
  readonly #emulator: TerminalEmulator;
  readonly #marker: LineMarker;
  #continuationPrompts: ContinuationPrompt[] = [];
  #continuationStart = { firstIndex: 0, typedPrefix: '' };
  text = '';

  constructor(emulator: TerminalEmulator) {
    this.#emulator = emulator;
    this.#marker = emulator.markers.createMarker();
  }

  markPromptEnd(): void {
    const buffer = this.#emulator.normalBuffer;
    this.#emulator.markers.moveMarker(this.#marker, buffer.ybase + buffer.y);
    this.text = readTextBeforeCursor(this.#emulator);
    this.#continuationPrompts = [];
  }

  #getCursorLineIndex(): number {
    const buffer = this.#emulator.normalBuffer;
    let lineIndex = 0;
    for (let row = Math.max(this.row, 0) + 1; row <= buffer.ybase + buffer.y; row++)
      if (!buffer.lines.get(row)?.isWrapped) lineIndex++;
    return lineIndex;
  }

  markContinuationStart(): void {
    this.#continuationStart = {
      firstIndex: this.#getCursorLineIndex(),
      typedPrefix: readTextBeforeCursor(this.#emulator),
    };
  }

  markContinuationEnd(): void {
    const buffer = this.#emulator.normalBuffer;
    const cursorRow = buffer.ybase + buffer.y;
    const wrappedText = readRows(buffer, findLineStart(buffer, cursorRow), cursorRow).map(({ text }) => text);
    this.#continuationPrompts.push({
      ...this.#continuationStart,
      lastIndex: this.#getCursorLineIndex(),
      lastLine: wrappedText.join('') + readTextBeforeCursor(this.#emulator),
    });
  }

  /** How many lines the shell has asked for since its primary prompt, including the first. */
  get requestedLineCount(): number {
    return this.#continuationPrompts.length + 1;
  }

  #removeContinuationPrompts(lines: TextRow[]): void {
    let previousFirstIndex = Number.POSITIVE_INFINITY;
    for (const { firstIndex, lastIndex, lastLine, typedPrefix } of this.#continuationPrompts.toReversed()) {
      const line = lines[lastIndex];
      // A line editor may draw the same prompt again.
      if (lastIndex >= previousFirstIndex || !line?.text.startsWith(lastLine.trimEnd())) continue;
      lines.splice(firstIndex, lastIndex - firstIndex + 1, {
        ...line,
        text: typedPrefix + line.text.slice(lastLine.length),
      });
      previousFirstIndex = firstIndex;
    }
  }

  get row(): number {
    return this.#emulator.markers.getRow(this.#marker);
  }

  get containsCursor(): boolean {
    const buffer = this.#emulator.normalBuffer;
    return findLineStart(buffer, buffer.ybase + buffer.y) === findLineStart(buffer, this.row);
  }

  get isVisiblyEmpty(): boolean {
    return readTextBeforeCursor(this.#emulator) === this.text && isBlankAfterCursor(this.#emulator);
  }

  /** The lines from the prompt to the cursor, without the primary and continuation prompts. */
  readEchoedLines(): string[] {
    const buffer = this.#emulator.normalBuffer;
    if (this.#emulator.isAlternateScreen) return [];
    const echoedRows = joinWrappedRows(readRows(buffer, this.row, buffer.ybase + buffer.y + 1, getUnmaskedLength));
    this.#removeContinuationPrompts(echoedRows);
    const lines = echoedRows.filter((line, index) => index === 0 || !line.masked).map((line) => line.text);
    const [first] = lines;
    if (first?.startsWith(this.text.trimEnd())) lines[0] = first.slice(this.text.length);
    return lines;
  }

  /** Whether `command` has been echoed whole, with the cursor right after it. Only a hint may follow the cursor. */
  isCommandEchoed(command: string): boolean {
    const whole = removeWhitespace(this.readEchoedLines().join('')).startsWith(removeWhitespace(command));
    const endsAtCursor = removeWhitespace(this.text + command).endsWith(
      removeWhitespace(readTextBeforeCursor(this.#emulator)),
    );
    return whole && endsAtCursor && !this.#hasInputAfterCursor();
  }

  /** Clients draw their hints coloured or dim, and input in the default colour. */
  #hasInputAfterCursor(): boolean {
    const { cursorLine: line, activeBuffer: buffer } = this.#emulator;
    for (let column = buffer.x; line && column < line.length; column++) {
      if (hasText(line, column, column + 1)) return !isCellColouredOrDim(line, column);
    }
    return false;
  }

  /** The line after the one that was typed, however many rows that took. */
  get rowAfterInput(): number {
    let line = this.row + 1;
    while (this.#emulator.normalBuffer.lines.get(line)?.isWrapped) line++;
    return line;
  }
}

/**
 * bash reports the last entry of its history, which is an earlier command if this one was kept out of it.
 * The report counts only if the screen shows the same.
 */
export function resolveBashCommand(reported: string, echo: string[]): string {
  const entry = reported.replace(/^\s*\d+\*?\s+/, '');
  // With echo off, or under a multiplexer, there is nothing to check it against.
  if (echo.join('').trim() === '') return entry;
  const oneLine = echo.length === 1;
  const matchesEcho = oneLine
    ? removeWhitespace(echo[0] ?? '') === removeWhitespace(entry)
    : echo.some((line) => line !== '' && removeWhitespace(line).endsWith(removeWhitespace(entry))) ||
      removeWhitespace(entry).startsWith(removeWhitespace(echo[0] || '\0'));
  return entry && matchesEcho ? entry : echo.join('\n').trim();
}
