import type { IBufferCell, Terminal } from '@xterm/headless';

const [CELL_WIDTH, CELL_HEIGHT, MARGIN] = [8, 18, 12];
const [DEFAULT_FOREGROUND, DEFAULT_BACKGROUND] = ['#d8dce3', '#16181d'];
const PALETTE = ['#16181d', '#ef7078', '#8fc97a', '#e6c06c', '#6cb0f0', '#c98ae0', '#5cc0c8', '#d8dce3', '#7c8492'];

/** Fonts leave gaps between box-drawing characters, so they are drawn as paths from the centre of the cell. */
const [CENTER_X, CENTER_Y] = [CELL_WIDTH / 2, CELL_HEIGHT / 2];
const buildCornerPath = (x: number, y: number) => `m${x} 0q${-x} 0 ${-x} ${y / 2}v${y / 2}`;
const BOX_DRAWING_PATHS: Record<string, string> = {
  '│': `m0 ${-CENTER_Y}v${CELL_HEIGHT}`,
  '─': `m${-CENTER_X} 0h${CELL_WIDTH}`,
  '╭': buildCornerPath(CENTER_X, CENTER_Y),
  '╮': buildCornerPath(-CENTER_X, CENTER_Y),
  '╰': buildCornerPath(CENTER_X, -CENTER_Y),
  '╯': buildCornerPath(-CENTER_X, -CENTER_Y),
};

function resolveColour(isDefault: boolean, isRgb: boolean, value: number): string | undefined {
  if (isDefault) return undefined;
  return isRgb ? `#${value.toString(16).padStart(6, '0')}` : (PALETTE[value] ?? PALETTE[value - 8]);
}

function getCellStyle(cell: IBufferCell) {
  const cellForeground = resolveColour(cell.isFgDefault(), cell.isFgRGB(), cell.getFgColor()) ?? DEFAULT_FOREGROUND;
  const cellBackground = resolveColour(cell.isBgDefault(), cell.isBgRGB(), cell.getBgColor()) ?? DEFAULT_BACKGROUND;
  const [foreground, background] = cell.isInverse()
    ? [cellBackground, cellForeground]
    : [cellForeground, cellBackground];
  return {
    foreground,
    background,
    style: (cell.isBold() ? ' font-weight="bold"' : '') + (cell.isDim() ? ' opacity=".62"' : ''),
  };
}

const escapeXml = (text: string) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** Renders the screen as SVG. Each word is positioned separately, so columns stay aligned in any font. */
export function renderSvg({ cols, rows, buffer: { active } }: Terminal, title: string): string {
  const backgroundPaths: string[] = [];
  const strokes = new Map<string, string>();
  const words: { x: number; y: number; textAttributes: string; text: string[] }[] = [];
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < cols; column++) {
      const cell = active.getLine(active.baseY + row)?.getCell(column) as IBufferCell;
      const [x, y, character] = [column * CELL_WIDTH, row * CELL_HEIGHT, cell.getChars().trim()];
      const { foreground, background, style } = getCellStyle(cell);
      if (background !== DEFAULT_BACKGROUND)
        backgroundPaths.push(`<path d="M${x} ${y}h${CELL_WIDTH + 0.5}v${CELL_HEIGHT}H${x}z" fill="${background}"/>`);
      const [strokeAttributes, textAttributes, lastWord] = [
        `stroke="${foreground}"${style}`,
        `fill="${foreground}"${style}`,
        words.at(-1),
      ];
      if (BOX_DRAWING_PATHS[character])
        strokes.set(
          strokeAttributes,
          `${strokes.get(strokeAttributes) ?? ''}M${x + CENTER_X} ${y + CENTER_Y}${BOX_DRAWING_PATHS[character]}`,
        );
      else if (!character) continue;
      else if (
        lastWord?.y === y &&
        lastWord.textAttributes === textAttributes &&
        lastWord.x + lastWord.text.length * CELL_WIDTH === x
      )
        lastWord.text.push(character);
      else words.push({ x, y, textAttributes, text: [character] });
    }
  }
  const [width, height] = [cols * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" role="img">
<title>${escapeXml(title)}</title>
<rect width="${width}" height="${height}" rx="8" fill="${DEFAULT_BACKGROUND}"/>
<g transform="translate(${MARGIN} ${MARGIN})" font-family="Menlo,'DejaVu Sans Mono','Liberation Mono',monospace" font-size="13.3">
${[
  ...backgroundPaths,
  ...[...strokes].map(([strokeAttributes, path]) => `<path fill="none" ${strokeAttributes} d="${path}"/>`),
  ...words.map(
    ({ x, y, textAttributes, text }) =>
      `<text x="${x}" y="${y + 13.5}" textLength="${text.length * CELL_WIDTH}" ${textAttributes}>${escapeXml(text.join(''))}</text>`,
  ),
].join('\n')}
</g>
</svg>
`;
}
