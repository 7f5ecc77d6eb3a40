// The cells of CSV and TSV rows. RFC 4180 lets a quoted cell contain the delimiter, doubled quotes and line breaks.

export interface TableCell {
  /** Without surrounding spaces and quotes. */
  text: string;
  start: number;
}

export interface DelimitedRow {
  cells: TableCell[];
  /** Whether the last cell's quote is still open at the end of the line. */
  isOpen: boolean;
}

/** The index of the quote that closes a cell, or the length of `text`. MySQL and PHP escape a quote with a backslash. */
function findClosingQuote(text: string, from: number, delimiter: string): number {
  for (let index = text.indexOf('"', from); index >= 0; index = text.indexOf('"', index + 1)) {
    let next = index + 1;
    while (text[next] === ' ') next++;
    if (text[index + 1] === '"' && text[index - 1] !== '\\') index++;
    else if (next === text.length || text[next] === delimiter) return index;
  }
  return text.length;
}

/** With `startsOpen`, the first cell continues a quoted cell of the previous line. */
export function splitDelimitedRow(text: string, delimiter: string, startsOpen = false): DelimitedRow {
  const cells: TableCell[] = [];
  for (let start = 0, isQuoted = startsOpen; ; isQuoted = false) {
    if (!isQuoted) {
      while (text[start] === ' ') start++;
      isQuoted = text[start] === '"';
      if (isQuoted) start++;
    }
    const quoteIndex = isQuoted ? findClosingQuote(text, start, delimiter) : start;
    const delimiterIndex = text.indexOf(delimiter, quoteIndex);
    const end = isQuoted ? quoteIndex : delimiterIndex < 0 ? text.length : delimiterIndex;
    cells.push({ text: text.slice(start, end).trimEnd(), start });
    if (delimiterIndex < 0) return { cells, isOpen: isQuoted && quoteIndex === text.length };
    start = delimiterIndex + 1;
  }
}
