import xterm from '@xterm/headless';
import { unicodeWidthProvider } from '../../src/session/emulator/unicode-widths.ts';

export function createReferenceTerminal(cols, rows, scrollback = 0) {
  const terminal = new xterm.Terminal({ cols, rows, scrollback, allowProposedApi: true, logLevel: 'off' });
  terminal.unicode.register(unicodeWidthProvider);
  terminal.unicode.activeVersion = unicodeWidthProvider.version;
  return terminal;
}

export const writeToTerminal = (terminal, data) => new Promise((resolve) => terminal.write(data, resolve));

const STYLE_FLAGS = [
  'Bold',
  'Dim',
  'Italic',
  'Underline',
  'Blink',
  'Inverse',
  'Invisible',
  'Strikethrough',
  'Overline',
];

/** All that can be seen of a cell. A plain space shows no foreground. */
function formatCellStyle(cell) {
  const colour = (rgb, value) => (value < 0 ? '' : rgb ? `#${value.toString(16)}` : value);
  const flags = STYLE_FLAGS.filter((flag) => cell[`is${flag}`]());
  const inked = cell.getChars().trim() || flags.some((flag) => /Under|Inverse|Strike|Over/.test(flag));
  const background = colour(cell.isBgRGB(), cell.getBgColor());
  return `${inked ? colour(cell.isFgRGB(), cell.getFgColor()) : ''}/${background}${inked ? flags.join('') : ''}`;
}

/** One string a row, with the style written wherever it changes. */
export function formatCellRows(
  terminal,
  { x = 0, y = terminal.buffer.active.baseY, cols = terminal.cols, rows = terminal.rows } = {},
) {
  return Array.from({ length: rows }, (_, row) => {
    const line = terminal.buffer.active.getLine(y + row);
    let text = '';
    let last = '/';
    for (let column = x; column < x + cols; column++) {
      const cell = line.getCell(column);
      const style = formatCellStyle(cell);
      text += `${style === last ? '' : `‹${style}›`}${cell.getChars() || ' '}`;
      last = style;
      if (cell.getWidth() === 2) column++;
    }
    return text.trimEnd();
  });
}
