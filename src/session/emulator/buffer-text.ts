import { BackgroundFlags, type BufferLine, ContentBits, type ScreenBuffer, WORDS_PER_CELL } from './internals.ts';
import { getMarginTabCount, isTabStart } from './tabs.ts';

export interface TextRow {
  text: string;
  /** It continues the row before it. */
  wrapped: boolean;
  masked: boolean;
}

const TAB_CODE_POINT = 9;
const SPACE_CODE_POINT = 32;
/** No real character has more code points. */
export const MAX_CLUSTER_CODE_POINTS = 32;

/** Bounds the text of one row. */
const MAX_MARGIN_TABS = 256;

const getCodePoint = (character: string) => character.codePointAt(0) as number;

function hasMaskedText({ _data: cells }: BufferLine, length: number): boolean {
  for (let word = 0; word < length * WORDS_PER_CELL; word += WORDS_PER_CELL) {
    if (
      (cells[word + 2] as number) & BackgroundFlags.VEILED &&
      ((cells[word] as number) & ContentBits.ANY) > SPACE_CODE_POINT
    )
      return true;
  }
  return false;
}

/** xterm.js builds a row's text one character at a time, which takes thirty times its size in memory. */
function readLineText(line: BufferLine, length: number, keepsTabs: boolean): string {
  const { _data: cells, _combined: clusters } = line;
  const codes: number[] = [];
  let isInTab = false;
  // A row that wraps can end in a tab, beyond its trimmed length.
  for (let column = 0; column < (keepsTabs ? line.length : length); ) {
    const content = cells[column * WORDS_PER_CELL] as number;
    isInTab &&= !(content & ContentBits.ANY);
    if (keepsTabs && isTabStart(line, column)) {
      codes.push(TAB_CODE_POINT);
      isInTab = true;
    } else if (content & ContentBits.COMBINED)
      codes.push(...[...(clusters[column] ?? '')].slice(0, MAX_CLUSTER_CODE_POINTS).map(getCodePoint));
    else if (!isInTab && column < length) codes.push(content & ContentBits.CODE || SPACE_CODE_POINT);
    column += content >>> ContentBits.WIDTH_SHIFT || 1;
    const marginTabCount = keepsTabs ? Math.min(getMarginTabCount(line, column - 1), MAX_MARGIN_TABS) : 0;
    for (let count = 0; count < marginTabCount; count++) codes.push(TAB_CODE_POINT);
  }
  return String.fromCodePoint(...codes);
}

/** A line's length without the masked cells at its end, which remain from before it was overwritten. */
export function getUnmaskedLength(line: BufferLine): number {
  let length = line.getTrimmedLength();
  while (length > 0 && (line._data[(length - 1) * WORDS_PER_CELL + 2] as number) & BackgroundFlags.VEILED) length--;
  return length;
}

/** The rows from `from` up to, but without, `to`. Without `keepsTabs`, each cell that a tab skipped is a space. */
export function readRows(
  buffer: ScreenBuffer,
  from: number,
  to: number,
  lengthOf = (line: BufferLine) => line.getTrimmedLength(),
  keepsTabs = false,
): TextRow[] {
  const rows: TextRow[] = [];
  for (let index = Math.max(from, 0); index < Math.min(to, buffer.lines.length); index++) {
    const line = buffer.lines.get(index) as BufferLine;
    const length = lengthOf(line);
    rows.push({
      text: readLineText(line, length, keepsTabs),
      wrapped: line.isWrapped,
      masked: hasMaskedText(line, length),
    });
  }
  return rows;
}

/** The rows as a program printed them, with its tabs. */
export const readPrintedRows = (buffer: ScreenBuffer, from: number, to: number): TextRow[] =>
  readRows(buffer, from, to, undefined, true);

/** The first row of the logical line that a row belongs to. */
export function findLineStart(buffer: ScreenBuffer, row: number): number {
  let line = row;
  while (line > 0 && buffer.lines.get(line)?.isWrapped) line--;
  return line;
}

/** Joins wrapped rows into the lines that the program printed, without the blank ones at the end. */
export function joinWrappedRows(rows: readonly TextRow[]): TextRow[] {
  const lines: TextRow[] = [];
  for (const row of rows) {
    const last = lines.at(-1);
    if (row.wrapped && last) {
      last.text += row.text;
      last.masked ||= row.masked;
    } else lines.push({ ...row });
  }
  for (const line of lines) line.text = line.text.trimEnd();
  while (lines.at(-1)?.text === '') lines.pop();
  return lines;
}

export function formatPlainText(rows: readonly TextRow[]): string {
  return joinWrappedRows(rows)
    .map((line) => line.text)
    .join('\n');
}

/** Marks what these rows now hold as not for the AI. The mark stays with each cell through scrolling and reflow. */
export function maskRows(buffer: ScreenBuffer, from = 0, to = buffer.lines.length): void {
  for (let index = Math.max(from, 0); index < Math.min(to, buffer.lines.length); index++) {
    const cells = (buffer.lines.get(index) as BufferLine)._data;
    for (let word = 2; word < cells.length; word += WORDS_PER_CELL)
      cells[word] = (cells[word] as number) | BackgroundFlags.VEILED;
  }
}

export function isRowFilled(buffer: ScreenBuffer, index: number, cols: number): boolean {
  return Boolean(
    index >= 0 &&
      buffer.lines
        .get(index)
        ?.translateToString(true, cols - 1, cols)
        .trim(),
  );
}

/** Like `isRowFilled`, but a space that was written to the last column counts too. */
export function isLastColumnWritten(buffer: ScreenBuffer, index: number, cols: number): boolean {
  return index >= 0 && (buffer.lines.get(index)?.getTrimmedLength() ?? 0) >= cols;
}

/** Joins each row that is filled to the margin with the next. */
export function joinFilledRows(
  buffer: ScreenBuffer,
  from: number,
  to: number,
  cols: number,
  isFilled = isRowFilled,
): void {
  for (let index = Math.max(from, 0); index < to; index++) {
    const next = buffer.lines.get(index + 1);
    if (isFilled(buffer, index, cols) && next?.getTrimmedLength()) next.isWrapped = true;
  }
}

/** Long enough to be a secret. */
const MIN_WRAPPED_TOKEN_LENGTH = 16;

/** The first `rowCount` rows. A full-screen program wraps its text itself, so a long token that runs over the margin is joined again. */
export function readScreenRows(buffer: ScreenBuffer, rowCount: number, cols: number): TextRow[] {
  const rows = readRows(buffer, 0, rowCount);
  for (const [index, row] of rows.entries()) {
    const previous = rows[index - 1]?.text ?? '';
    const across = `${/\S*$/.exec(previous)}${/^\S*/.exec(row.text)}`;
    // `less -S` ends a line that it has cut with `>`.
    const continues = isRowFilled(buffer, index - 1, cols) && !previous.endsWith('>') && /^\S/.test(row.text);
    row.wrapped ||= continues && across.length >= MIN_WRAPPED_TOKEN_LENGTH;
  }
  return rows;
}

/** Whether any cell from column `from` up to `to` is not blank. */
export function hasText(line: BufferLine | undefined, from = 0, to = line?.length ?? 0): boolean {
  for (let column = from; line && column < Math.min(to, line.length); column++) {
    if (((line._data[column * WORDS_PER_CELL] as number) & ContentBits.ANY) > SPACE_CODE_POINT) return true;
  }
  return false;
}

export function hasTextBelowCursor(buffer: ScreenBuffer): boolean {
  for (let index = buffer.ybase + buffer.y + 1; index < buffer.lines.length; index++) {
    if (hasText(buffer.lines.get(index))) return true;
  }
  return false;
}
