import { Box, Text } from 'ink';
import stringWidth from 'string-width';
import { escapeNonPrintable } from '../../shell/non-printable.ts';
import { type LineCache, renderToLines, wrapText } from './lines.tsx';
import type { InputModeView } from './snapshot.ts';
import { applyTone, chalk, renderHints, sanitizeSingleLine, sanitizeText } from './theme.ts';

type InputModeViewByKind<Kind> = Extract<InputModeView, { kind: Kind }>;

export interface RenderedInputMode {
  lines: string[];
  cursor?: { x: number; y: number };
  maxScrollOffset?: number;
}

const MAX_TEXT_INPUT_ROWS = 8;
const MAX_PICKER_ROWS = 16;

/** Wraps at `columns` instead of at word boundaries, so that the cursor position of every character can be computed. */
function wrapAtMargin(text: string, columns: number): string[] {
  return text.split('\n').flatMap((line) => {
    const rows = [''];
    let usedColumns = 0;
    for (const character of escapeNonPrintable(line).replaceAll('\t', '⇥')) {
      const width = character < '\x7f' ? 1 : stringWidth(character);
      if (usedColumns + width > columns) {
        rows.push('');
        usedColumns = 0;
      }
      rows[rows.length - 1] += character;
      usedColumns += width;
    }
    return rows;
  });
}

/** Wraps at word boundaries. That is slower, so it is applied only if `line` exceeds `columns`. */
function wrapViewerLine(line: string, columns: number): string[] {
  const rows = wrapAtMargin(line, columns);
  return rows.length > 1 && line.includes(' ') ? wrapText(rows.join(''), columns).split('\n') : rows;
}

function renderHeading(title: string, hints: InputModeView['hints'], columns: number): string[] {
  const hintColumns = columns - stringWidth(title) - 2;
  const fitsOnOneLine = hintColumns >= stringWidth(renderHints(hints, columns));
  return fitsOnOneLine
    ? [`${chalk.bold(sanitizeText(title))}  ${renderHints(hints, hintColumns)}`]
    : [...wrapText(chalk.bold(sanitizeText(title)), columns).split('\n'), renderHints(hints, columns)];
}

export function renderTextInput(
  { title, beforeCursor, afterCursor, validationError, hints }: InputModeViewByKind<'text-input'>,
  columns: number,
  rows: number,
): RenderedInputMode {
  const headerLines = [
    ...renderHeading(title, hints, columns),
    ...(validationError ? wrapText(applyTone(sanitizeText(validationError), 'warn'), columns).split('\n') : []),
  ];
  const linesToCursor = wrapAtMargin(`${beforeCursor} `, columns - 2);
  const allLines = wrapAtMargin(`${beforeCursor}${afterCursor} `, columns - 2);
  const height = Math.max(1, Math.min(MAX_TEXT_INPUT_ROWS, rows - headerLines.length));
  const firstIndex = Math.max(0, linesToCursor.length - height);
  const lines = allLines
    .slice(firstIndex, firstIndex + height)
    .map((row, index) => `${firstIndex + index === 0 ? '›' : ' '} ${row}`);
  const cursor = {
    x: 1 + stringWidth(linesToCursor.at(-1) ?? ''),
    y: headerLines.length + linesToCursor.length - 1 - firstIndex,
  };
  return { lines: [...headerLines, ...lines], cursor };
}

export function renderPicker(
  { title, query, items, selectedIndex, hints }: InputModeViewByKind<'picker'>,
  columns: number,
  rows: number,
): RenderedInputMode {
  const headerLines = renderHeading(title, hints, columns);
  const height = Math.max(1, Math.min(MAX_PICKER_ROWS, rows - headerLines.length - 1));
  const firstIndex = Math.max(0, Math.min(selectedIndex - Math.floor(height / 2), items.length - height));
  const itemElements = items.slice(firstIndex, firstIndex + height).map(({ label, detail }, index) => (
    <Box key={String(index)} gap={2} justifyContent="space-between">
      <Box flexShrink={stringWidth(detail) > 10 && stringWidth(label) < columns * 0.6 ? 0 : 1}>
        <Text wrap="truncate">
          {firstIndex + index === selectedIndex
            ? chalk.inverse(`› ${sanitizeSingleLine(label)} `)
            : `  ${sanitizeSingleLine(label)}`}
        </Text>
      </Box>
      <Box flexShrink={stringWidth(detail) > 10 ? 1 : 0}>
        <Text wrap="truncate">{chalk.dim(sanitizeSingleLine(detail))}</Text>
      </Box>
    </Box>
  ));
  const queryLine = `/ ${sanitizeSingleLine(query)}`;
  const lines = [
    ...headerLines,
    queryLine,
    ...(items.length > 0 ? renderToLines(itemElements, columns) : [chalk.dim('  Nothing matches.')]),
  ];
  return { lines, cursor: { x: Math.min(stringWidth(queryLine), columns - 1), y: headerLines.length } };
}

export function renderViewer(
  view: InputModeViewByKind<'viewer'>,
  columns: number,
  rows: number,
  cache: LineCache,
): RenderedInputMode {
  const allLines = cache.getLines(['viewer', view.id, columns], () =>
    view.sections.flatMap(({ heading, text }) => [
      ...(heading ? [chalk.bold(sanitizeSingleLine(heading))] : []),
      ...(text ? text.split('\n').flatMap((line) => wrapViewerLine(line, columns)) : []),
    ]),
  );
  const maxScrollOffset = Math.max(0, allLines.length - (rows - 1));
  const firstIndex = Math.min(view.scroll, maxScrollOffset);
  const rangeLabel = maxScrollOffset > 0 ? ` ${firstIndex + 1}-${firstIndex + rows - 1} of ${allLines.length}` : '';
  const title = chalk.inverse(` ${sanitizeSingleLine(view.title)}${rangeLabel} `);
  const titleLine = `${title} ${renderHints(view.hints, columns - stringWidth(title) - 1)}`;
  return { lines: [titleLine, ...allLines.slice(firstIndex, firstIndex + rows - 1)], maxScrollOffset };
}
