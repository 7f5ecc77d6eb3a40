// Positions in an emulator's buffer, and the text between them.

import { findLineStart, formatPlainText, type TextRow } from '../../session/emulator/buffer-text.ts';
import type { TerminalEmulator } from '../../session/emulator/emulator.ts';
import type { ScreenBuffer } from '../../session/emulator/internals.ts';

export interface BufferPosition {
  line: number;
  column: number;
}

export const sortPositions = (a: BufferPosition, b: BufferPosition): [BufferPosition, BufferPosition] =>
  a.line < b.line || (a.line === b.line && a.column <= b.column) ? [a, b] : [b, a];

export function findLogicalLineEnd(buffer: ScreenBuffer, row: number): number {
  let line = row;
  while (line + 1 < buffer.lines.length && buffer.lines.get(line + 1)?.isWrapped) line++;
  return line;
}

/** `from` and `to` are inclusive. Wrapped rows are joined into one line. */
export function getTextInRange(
  { activeBuffer: buffer }: TerminalEmulator,
  from: BufferPosition,
  to: BufferPosition,
): string {
  const rows: TextRow[] = [];
  for (let index = Math.max(from.line, 0); index <= Math.min(to.line, buffer.lines.length - 1); index++) {
    const line = buffer.lines.get(index);
    const end = Math.min(line?.getTrimmedLength() ?? 0, index === to.line ? to.column + 1 : Number.POSITIVE_INFINITY);
    const text = line?.translateToString(false, index === from.line ? from.column : 0, end) ?? '';
    rows.push({ text, wrapped: line?.isWrapped ?? false, masked: false });
  }
  return formatPlainText(rows);
}

/** Returns the logical line that contains `row`, and the buffer position of each of its UTF-16 code units. */
function readLineWithPositions(buffer: ScreenBuffer, row: number): { text: string; positions: BufferPosition[] } {
  let text = '';
  const positions: BufferPosition[] = [];
  for (let index = findLineStart(buffer, row), lastRow = findLogicalLineEnd(buffer, row); index <= lastRow; index++) {
    const columns: number[] = [];
    const line = buffer.lines.get(index);
    const rowText = line?.translateToString(false, 0, line.getTrimmedLength(), columns) ?? '';
    text += rowText;
    positions.push(...columns.slice(0, rowText.length).map((column) => ({ line: index, column })));
  }
  return { text, positions };
}

const isAfter = (a: BufferPosition, b: BufferPosition) => sortPositions(a, b)[0] !== a;

/** The nearest match of a global pattern before or after `from`, across wrapped rows. */
export function findMatch(
  buffer: ScreenBuffer,
  pattern: RegExp,
  from: BufferPosition,
  direction: -1 | 1,
): [BufferPosition, BufferPosition] | undefined {
  for (let row = from.line; row >= 0 && row < buffer.lines.length; ) {
    const [firstRow, lastRow] = [findLineStart(buffer, row), findLogicalLineEnd(buffer, row)];
    let lineText = '';
    for (let index = firstRow; index <= lastRow; index++) lineText += buffer.lines.get(index)?.translateToString(true);
    if (lineText.search(pattern) >= 0) {
      const { text, positions } = readLineWithPositions(buffer, row);
      const matches = [...text.matchAll(pattern)].map(
        ({ 0: match, index }) =>
          [positions[index], positions[index + match.length - 1]] as [BufferPosition, BufferPosition],
      );
      const nearestMatch =
        direction > 0
          ? matches.find(([start]) => isAfter(start, from))
          : matches.findLast(([start]) => isAfter(from, start));
      if (nearestMatch) return nearestMatch;
    }
    row = direction > 0 ? lastRow + 1 : firstRow - 1;
  }
  return undefined;
}

/** A path, an address or an id is one word. */
export const WORD_PATTERN = /[^\s"'`()[\]{}<>,;|│]+/g;

export function findWordAt(
  buffer: ScreenBuffer,
  position: BufferPosition,
): [BufferPosition, BufferPosition] | undefined {
  const word = findMatch(buffer, WORD_PATTERN, { ...position, column: position.column + 1 }, -1);
  return word && !isAfter(position, word[1]) ? word : undefined;
}
