import { escapeNonPrintable } from '../shell/non-printable.ts';

/** Formats `rows` as aligned columns. Line breaks and control characters in cells are replaced or escaped. */
export function formatTable(rows: string[][], indent = ''): string {
  const cells = rows.map((row) => row.map((cell) => escapeNonPrintable(cell).replace(/[\t\n]+/g, ' ')));
  const widths = cells[0]?.map((_, column) =>
    cells.reduce((maxWidth, row) => Math.max(maxWidth, row[column]?.length ?? 0), 0),
  );
  const formatRow = (row: string[]) => row.map((cell, column) => cell.padEnd(widths?.[column] ?? 0)).join('  ');
  return cells.map((row) => `${indent}${formatRow(row).trimEnd()}\n`).join('');
}

/** Prints `value` as JSON if `json` is set, and otherwise the result of `formatText`. */
export function printResult({ json }: { json?: boolean }, value: unknown, formatText: () => string): void {
  process.stdout.write(json ? `${JSON.stringify(value, null, 2)}\n` : formatText());
}
