// A column of secrets under a header: the result of a query, a CSV file, a tool's table.
import { isSecretValue } from '../labelled-values.ts';
import type { ScannedLine } from '../line.ts';
import { createRegex, splitWordList } from '../pattern.ts';
import type { RedactionRule, ScanContext } from '../rule.ts';
import { getSecretLabel, isSecretName, NON_SECRET_NAME_SOURCE } from '../secret-names.ts';
import { isLikelyPassword, isLikelyRandom, isResourceName } from '../values.ts';
import { isMessage } from '../words.ts';
import { splitDelimitedRow, type TableCell } from './delimited.ts';

const BORDERED_CELL_PATTERN = /[^|│]+/g;
const ALIGNED_CELL_PATTERN = /\S+(?: \S+)*/g;
/** A delimiter, or an expression that finds the cells of a table drawn for the screen. */
type TableLayout = string | RegExp;
const MAX_ROW_LENGTH = 4000;
const MAX_EXTRA_CELLS = 2;
const MAX_HEADER_LENGTH = 20_000;
/** A delimited table ends after this many consecutive lines that are neither blank nor one of its rows. */
const MAX_NON_ROW_LINES = 10;
/** A quote that stays open for longer was a literal character. */
const MAX_CELL_LINES = 1000;
const SCREEN_COLUMN_NAME_PATTERN = /^(?:[A-Za-z_][\w()/-]{0,30}(?: [A-Za-z()]+){0,3})?$/;
/** A spreadsheet's column names are free text. */
const FILE_COLUMN_NAME_PATTERN =
  /^(?:[#%]|\d{1,4}|(?:# ?)?[\p{L}_](?:[\p{L}\p{M}\d_()/.#%?*&'[\]-]|:(?=\w)){0,40}(?: [^\s={}]{1,20}){0,5})?$/u;
const NON_SECRET_COLUMN_PATTERN = createRegex(
  'i',
)`^(?:${NON_SECRET_NAME_SOURCE}|id|account|comment|notes?|description|role)$`;

/** A note after a column's name, as in `Password (initial)`, `Password [temp]` and `Password*`. */
const COLUMN_QUALIFIER_PATTERN = /(?<=\w) ?(?:\([^()]*\)|\[[^[\]]*\]|\*| - .*)$/;
/** A qualifier that makes the column a fact about a secret. */
const METADATA_QUALIFIER_PATTERN = /\b(?:date|days|age|changed|expir\w*|length|set|y\/n|yes|policy|count)\b/i;

const stripQualifier = (name: string) =>
  name.replace(COLUMN_QUALIFIER_PATTERN, (qualifier) => (METADATA_QUALIFIER_PATTERN.test(qualifier) ? qualifier : ''));

function listCells(line: ScannedLine, layout: TableLayout): TableCell[] {
  if (typeof layout === 'string') return splitDelimitedRow(line.text, layout).cells;
  return Array.from(line.text.slice(0, MAX_ROW_LENGTH).matchAll(layout), ({ 0: cell, index }) => {
    const text = cell.trim().replace(/^"(.*)"$/, '$1');
    return { text, start: index + cell.indexOf(text) };
  });
}

/** The columns of one table. A cell is judged by its column's name or, in a column of values, by the name in its row. */
class TableColumns {
  readonly names: readonly string[];
  readonly layout: TableLayout;
  readonly valueColumn: number;
  readonly secretColumns: number[];
  readonly #nameColumn: number;
  /** The header began on an earlier line, so `names` are those of the last columns. */
  readonly #isSuffix: boolean;

  constructor(headerCells: readonly string[], layout: TableLayout, isSuffix = false) {
    const names = headerCells.map((name) => (isSecretName(name) ? name : stripQualifier(name)));
    this.names = names;
    this.#isSuffix = isSuffix;
    this.layout = layout;
    this.#nameColumn = names.findIndex((name) =>
      /^(?:\w+[_ ])?(?:name|key)$|^(?:variable|parameter|property|option)$/i.test(name),
    );
    this.valueColumn =
      this.#nameColumn < 0 ? -1 : names.findIndex((name) => /^(?:\w+[_ ])?value$|^setting$/i.test(name));
    this.secretColumns = [...names.keys()].filter(
      (column) => column === this.valueColumn || isSecretName(names[column] as string),
    );
  }

  /** `cells` are those of the record so far. Only the ones from index `first` on are on the line `row`. */
  markRecord(row: ScannedLine, cells: readonly TableCell[], first = 0): void {
    const offset = this.#isSuffix ? Math.max(0, cells.length - this.names.length) : 0;
    this.#markCells(row, cells.slice(offset), first - offset);
  }

  #markCells(row: ScannedLine, cells: readonly TableCell[], first: number): void {
    // An unquoted cell may contain the separator.
    const extraCount = Math.max(0, cells.findLastIndex(({ text }) => text) + 1 - this.names.length);
    for (const column of this.secretColumns) {
      const parts = cells.slice(Math.max(column, first), column + extraCount + 1).filter(({ text }) => text);
      const [start, last] = [parts[0]?.start ?? 0, parts.at(-1)];
      const name = (column === this.valueColumn ? cells[this.#nameColumn]?.text : this.names[column]) ?? '';
      const label = getSecretLabel(name);
      if (!label || !last) continue;
      const value = row.text.slice(start, last.start + last.text.length);
      const isLiteral = typeof this.layout === 'string' && column !== this.valueColumn && !isMessage(value);
      if (!isSecretValue(name, label, value, isLiteral)) continue;
      if (
        label.needs !== 'anything' &&
        (this.layout === ALIGNED_CELL_PATTERN || isResourceName(value)) &&
        !isLikelyRandom(value)
      )
        continue;
      row.markSpan(start, start + value.length, label.category);
    }
  }
}

const isSeparatorLine = (text: string) => /^[\s|+=:─┼├┤-]+$/.test(text);

function startScreenRowMatcher(table: TableColumns, layout: RegExp, scan: ScanContext): void {
  scan.startMatcher('rows', {
    processLine(row) {
      if (isSeparatorLine(row.text)) return true;
      const cells = listCells(row, layout);
      // An aligned row shows no empty cell.
      const extra = cells.length - table.names.length;
      if (extra < 0)
        return layout === ALIGNED_CELL_PATTERN && table.valueColumn >= 0 && extra === -1 && cells.length > 1;
      if (extra > (layout === ALIGNED_CELL_PATTERN ? 0 : MAX_EXTRA_CELLS)) return false;
      table.markRecord(row, cells);
      return true;
    },
  });
}

/** Blank rows, comments, short rows and cells of several lines do not end the table. A new command or header does. */
function startDelimitedRowMatcher(table: TableColumns, delimiter: string, scan: ScanContext): void {
  const { command } = scan;
  const columnCount = table.names.length;
  let openRecord: TableCell[] = [];
  let [openLineCount, foreignLineCount, isAfterGap] = [0, 0, false];
  scan.startMatcher('rows', {
    processLine(row) {
      if (scan.command !== command || row.text === '\\.') return false;
      const { cells, isOpen } = splitDelimitedRow(row.text, delimiter);
      if (openRecord.length > 0 && ++openLineCount <= MAX_CELL_LINES) {
        // In a file with no quoting, the open quote was a literal character and this line is a row.
        if (cells.length === columnCount && !row.text.includes('"')) table.markRecord(row, cells);
        const rest = splitDelimitedRow(row.text, delimiter, true);
        const first = openRecord.length - 1;
        const record = [...openRecord.slice(0, first), ...rest.cells];
        table.markRecord(row, record, first);
        openRecord = rest.isOpen ? record.slice(0, columnCount + MAX_EXTRA_CELLS) : [];
        return true;
      }
      if (isAfterGap && (parseTableHeader(row)?.secretColumns.length ?? 0) > 0) return false;
      const isBlank = cells.every(({ text }) => !text) || isSeparatorLine(row.text);
      // A short row omits its empty trailing cells. A sentence has a space after its comma.
      const isShortRow = cells.length > 1 && (isOpen || !row.text.includes(`${delimiter} `));
      const isRow =
        cells.length < columnCount ? isShortRow : cells.length <= columnCount + MAX_EXTRA_CELLS || isShortRow;
      if (isRow) table.markRecord(row, cells);
      if (isOpen) table.markRecord(row, splitDelimitedRow(row.text.replaceAll('"', ' '), delimiter).cells);
      [openRecord, openLineCount, isAfterGap] = [isOpen ? cells : [], 0, isBlank || !isRow];
      if (!isBlank) foreignLineCount = isRow ? 0 : foreignLineCount + 1;
      return foreignLineCount < MAX_NON_ROW_LINES;
    },
  });
}

/** The result of a query for one column, which only the rule under its header tells from other text. */
function startSingleColumnMatcher(name: string, scan: ScanContext): void {
  const label = getSecretLabel(name);
  let isRuled = false;
  scan.startMatcher('column', {
    processLine(row) {
      if (!isRuled) {
        isRuled = /^[+├-][─-]{3}/.test(row.text);
        return isRuled;
      }
      const [, lead = '', value = ''] = /^([|│]? +)(\S+) *[|│]?$/.exec(row.text) ?? [];
      if (label && value && isSecretValue(name, label, value))
        row.markSpan(lead.length, lead.length + value.length, label.category);
      return /^[ |│]/.test(row.text);
    },
  });
}

/** A CSV file with one column. Unless the command names CSV, the first row must look like a password. */
function startSingleColumnFileMatcher(name: string, scan: ScanContext): void {
  const { command } = scan;
  const label = getSecretLabel(name);
  const isCsv = /(?:\.|--)[ct]sv\b/i.test(command);
  // A directory listing has this name, and then others such as python3.
  if (!label || (name === 'passwd' && !isCsv)) return;
  let isConfirmed = isCsv;
  scan.startMatcher('column', {
    processLine(row) {
      const { text: value, start } = splitDelimitedRow(row.text, '\n').cells[0] as TableCell;
      if (!value) return isCsv;
      isConfirmed ||= isLikelyPassword(value) && !isResourceName(value);
      const isForeignLine = isCsv ? /[$#%>] /.test(value) : /\s/.test(value);
      if (!isConfirmed || isForeignLine || scan.command !== command) return false;
      if (isSecretValue(name, label, value, true)) row.markSpan(start, start + value.length, label.category);
      return true;
    },
  });
}

function isHeader(names: readonly string[], layout: TableLayout): boolean {
  const isDelimited = typeof layout === 'string';
  if (!names.every((name) => (isDelimited ? FILE_COLUMN_NAME_PATTERN : SCREEN_COLUMN_NAME_PATTERN).test(name)))
    return false;
  if (layout === ALIGNED_CELL_PATTERN) return names.every((name) => /^[A-Z]/.test(name));
  // A row of a table's description, and not a header
  if (names.some((name) => /^(?:text|bytea|not null|(?:var)?char\(\d+\))$/.test(name))) return false;
  // Two cells with the name first are a setting and its value, and not a header.
  return (
    names.length > 2 ||
    !isSecretName(names[0] as string) ||
    (isDelimited && NON_SECRET_COLUMN_PATTERN.test(names[1] as string))
  );
}

/** Whether the first quote in `text` closes a cell that an earlier line opened. */
function closesQuotedCell(text: string, delimiter: string): boolean {
  const index = text.indexOf('"');
  return index > 0 && text[index + 1] === delimiter && !text.slice(0, index).trimEnd().endsWith(delimiter);
}

function parseTableHeader(header: ScannedLine): TableColumns | undefined {
  const { text } = header;
  if (text.length > MAX_HEADER_LENGTH) return undefined;
  const isSimple = text.length <= 500 && /^[\w\s|│,;"()/-]+$/.test(text);
  for (const layout of [/\w\|\w/.test(text) ? '|' : BORDERED_CELL_PATTERN, '\t', ',', ';', ALIGNED_CELL_PATTERN]) {
    // Without this limit on punctuation, sentences and source code would be headers.
    if (!isSimple && (typeof layout !== 'string' || !text.includes(layout) || text.includes(`${layout} `))) continue;
    const isContinuation = typeof layout === 'string' && closesQuotedCell(text, layout);
    const cells = isContinuation ? splitDelimitedRow(text, layout, true).cells : listCells(header, layout);
    const names = cells.map((cell) => cell.text);
    if (names.filter(Boolean).length >= 2 && isHeader(names, layout))
      return new TableColumns(names, layout, isContinuation);
  }
  return undefined;
}

function scanHeader(header: ScannedLine, scan: ScanContext): void {
  const only = /^[|│]? +(\w{1,60}) *[|│]?$/.exec(header.text)?.[1];
  if (only && isSecretName(only)) startSingleColumnMatcher(only, scan);
  const bareName = /^("?)([A-Za-z]\w{1,59})\1$/.exec(header.text)?.[2];
  if (bareName && isSecretName(bareName) && !scan.hasMatcher('column')) startSingleColumnFileMatcher(bareName, scan);
  const dumped = /^COPY \S+ \(([^()]+)\) FROM stdin;/.exec(header.text)?.[1];
  if (!dumped && (header.spans.length > 0 || scan.hasMatcher('rows'))) return;
  const table = dumped ? new TableColumns(dumped.replaceAll('"', '').split(', '), '\t') : parseTableHeader(header);
  if (!table || table.secretColumns.length === 0) return;
  if (typeof table.layout === 'string') startDelimitedRowMatcher(table, table.layout, scan);
  else startScreenRowMatcher(table, table.layout, scan);
}

export const TABLE_COLUMN_RULE: RedactionRule = {
  keywords: splitWordList(
    'pass pwd secret token key value setting psk kennwort wachtwoord contrase senha haslo parola salasana',
  ),
  scanWindow: scanHeader,
};
