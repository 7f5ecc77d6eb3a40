import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TerminalEmulator } from '../../src/session/emulator/emulator.ts';
import { ColourBits } from '../../src/session/emulator/internals.ts';
import { detectCapabilities } from '../../src/tui/capabilities.ts';
import { CellGrid } from '../../src/tui/paint/cell-grid.ts';
import { encodeColourParameters } from '../../src/tui/paint/colours.ts';
import { DiffRenderer } from '../../src/tui/paint/diff-renderer.ts';
import { createReferenceTerminal, formatCellRows, writeToTerminal } from '../support/cells.ts';
import {
  asciiTextArbitrary,
  createCursorPositionArbitrary,
  createEditArbitrary,
  sgrArbitrary,
  wideTextArbitrary,
} from '../support/escape-arbitraries.ts';

const pane = { x: 0, y: 1, cols: 40, rows: 12 };

function createRendererFixture(capabilities = {}) {
  const emulator = new TerminalEmulator(pane);
  const grid = new CellGrid({ cols: 50, rows: 13 });
  const renderer = new DiffRenderer(grid, { ...detectCapabilities({ COLORTERM: 'truecolor' }), ...capabilities }, true);
  for (let y = 0; y < 13; y++) grid.setCell(42, y, String.fromCharCode(97 + y));
  const paint = (data) => {
    const predictedEcho = data.length === 1 ? renderer.predictEcho(data, pane.cols) : '';
    emulator.write(data);
    const [from, to] = emulator.takeDirtyRows();
    const { activeBuffer } = emulator;
    for (let y = from; y <= to; y++)
      grid.copyLine(activeBuffer.lines.get(activeBuffer.ybase + y), 0, y + 1, pane.cols, emulator);
    return predictedEcho + renderer.renderDiff({ x: Math.min(activeBuffer.x, 39), y: activeBuffer.y + 1 }, pane);
  };
  return { emulator, paint };
}

test('incremental paints match a full redraw and leave the other pane unchanged', async () => {
  const linesArbitrary = fc
    .array(asciiTextArbitrary, { minLength: 1, maxLength: 8 })
    .map((texts) => `${texts.join('\r\n')}\r\n`);
  const writeArbitrary = fc.oneof(
    asciiTextArbitrary,
    linesArbitrary,
    sgrArbitrary,
    createCursorPositionArbitrary(40, 12),
    createEditArbitrary(12),
    fc.constantFrom('x', ' ', '\b', '\x1b[', '\x1b[?1049h', '\x1b[?1049l'),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.oneof(writeArbitrary, wideTextArbitrary), { minLength: 40, maxLength: 80 }),
      async (writes) => {
        const { emulator, paint } = createRendererFixture();
        const hostTerminal = createReferenceTerminal(50, 13);
        const actual = [];
        const expected = [];
        hostTerminal.write('\x1b[?1049h\x1b[?7l');
        for (const data of writes) {
          hostTerminal.write(paint(data), () => actual.push(formatCellRows(hostTerminal, pane)));
          const referenceGrid = new CellGrid(pane);
          const referenceTerminal = createReferenceTerminal(40, 12);
          for (let y = 0; y < 12; y++)
            referenceGrid.copyLine(
              emulator.activeBuffer.lines.get(emulator.activeBuffer.ybase + y),
              0,
              y,
              40,
              emulator,
            );
          referenceTerminal._core._inputHandler.parse(
            `\x1b[?7l${new DiffRenderer(referenceGrid, detectCapabilities({ COLORTERM: 'truecolor' }), false).renderDiff()}`,
          );
          expected.push(formatCellRows(referenceTerminal));
        }
        await writeToTerminal(hostTerminal, '');
        expect(actual).toEqual(expected);
        expect(formatCellRows(hostTerminal, { x: 40, cols: 10 }).join('').replaceAll(' ', '')).toBe('abcdefghijklm');
      },
    ),
    { seed: 4, numRuns: 25 },
  );
});

test('writes one byte for a typed character', () => {
  const { paint } = createRendererFixture();
  paint('$ ');
  expect([...'ls -l'].map(paint)).toEqual([...'ls -l']);
});

test.each([false, true])('scrolls by one line without redrawing the pane (margins: %s)', (supportsMargins) => {
  const { paint } = createRendererFixture({ supportsMargins });
  const formatLine = (number) => `${String(number).repeat(30).slice(0, 30)}\r\n`;
  paint(Array.from({ length: 12 }, (_, number) => formatLine(number + 10)).join(''));
  expect(paint(formatLine(77)).length).toBeLessThan(supportsMargins ? 100 : 200);
});

test.each([
  ['true', ColourBits.RGB | 0xff8700, '38;2;255;135;0'],
  [256, ColourBits.RGB | 0xfe8601, '38;5;208'],
  [256, ColourBits.P16 | 9, '91'],
  [16, ColourBits.RGB | 0xc80000, '31'],
  [16, ColourBits.P256 | 46, '92'],
  ['none', ColourBits.P16 | 1, '39'],
])('encodes the nearest colour for colour depth %s', (colours, packedColour, expected) => {
  expect(encodeColourParameters(packedColour, 30, colours)).toBe(expected);
});
