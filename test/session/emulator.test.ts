import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatPlainText, maskRows, readRows } from '../../src/session/emulator/buffer-text.ts';
import { TerminalEmulator } from '../../src/session/emulator/emulator.ts';
import { parseShellEvent } from '../../src/session/shell-integration/shell-events.ts';
import { createReferenceTerminal, formatCellRows, writeToTerminal } from '../support/cells.ts';
import {
  asciiTextArbitrary,
  createCursorPositionArbitrary,
  createEditArbitrary,
  sgrArbitrary,
  wideTextArbitrary,
} from '../support/escape-arbitraries.ts';

const size = { cols: 40, rows: 10 };
const all = (terminal) => formatCellRows(terminal, { y: 0, rows: terminal.buffer.active.length });

function inChunks(text, length, write) {
  const characters = [...text];
  for (let at = 0; at < characters.length; at += length) write(characters.slice(at, at + length).join(''));
}

test('the quick ways to print and scroll give the cells that xterm.js gives', async () => {
  // What we correct on purpose is left out: clearing, scrolling down, and the cell that a wide character skips.
  const piece = fc.oneof(
    asciiTextArbitrary,
    fc.tuple(createCursorPositionArbitrary(15, 10), wideTextArbitrary).map((parts) => parts.join('')),
    sgrArbitrary,
    createCursorPositionArbitrary(40, 10),
    createEditArbitrary(10),
    fc.constant('\x1b[4h'),
    fc.constant('\x1b[4l'),
  );
  const pieces = fc.array(
    piece.filter((text) => !/[JT]$/.test(text)),
    { minLength: 50, maxLength: 200 },
  );
  await fc.assert(
    fc.asyncProperty(pieces, async (parts) => {
      const [ours, theirs] = [new TerminalEmulator(size, 5), createReferenceTerminal(40, 10, 5)];
      for (const part of parts) ours.write(part);
      await writeToTerminal(theirs, parts.join(''));
      expect(ours.activeBuffer.x).toBe(theirs.buffer.active.cursorX);
      expect(all(ours.terminal)).toEqual(all(theirs));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('dropping the lines that a flood pushes out changes neither screen nor scrollback', async () => {
  const line = fc
    .tuple(wideTextArbitrary, fc.array(fc.oneof(asciiTextArbitrary, sgrArbitrary), { maxLength: 5 }))
    .map((parts) => `\r${parts.flat().join('')}\r\n`);
  const flood = fc.array(fc.oneof({ weight: 150, arbitrary: line }, createCursorPositionArbitrary(40, 10)), {
    minLength: 300,
    maxLength: 400,
  });
  let skipped = 0;
  await fc.assert(
    fc.asyncProperty(flood, fc.integer({ min: 130, max: 900 }), async (lines, chunk) => {
      const [ours, theirs] = [new TerminalEmulator(size, 20), createReferenceTerminal(40, 10, 20)];
      let parsed = 0;
      ours.terminal.onLineFeed(() => parsed++);
      inChunks(lines.join(''), chunk, (text) => ours.write(text));
      await writeToTerminal(theirs, lines.join(''));
      expect(ours.activeBuffer.y).toBe(theirs.buffer.active.cursorY);
      expect(all(ours.terminal)).toEqual(all(theirs));
      skipped += lines.length - parsed;
    }),
    { seed: 2, numRuns: 60 },
  );
  expect(skipped).toBeGreaterThan(3000);
});

test('a mark at the end of a flood is seen at once', () => {
  const emulator = new TerminalEmulator(size);
  const seen = [];
  emulator.terminal.parser.registerOscHandler(7770, (data) => seen.push(data) > 0);
  emulator.write('line\r\n'.repeat(100));
  emulator.write('line\r\n\x1b');
  emulator.write(']7770;done\x07');
  expect(seen).toEqual(['done']);
});

test('an anchor follows its line through trimming, clearing and reflow', () => {
  const emulator = new TerminalEmulator(size, 30);
  emulator.write(`${'a long line that wraps when narrow\r\n'.repeat(35)}`);
  const anchor = emulator.markers.createMarker();
  emulator.write('here\r\nand more\r\n\x1b[H\x1b[2Jlater\r\n');
  emulator.resize({ cols: 20, rows: 10 });
  const line = emulator.markers.getRow(anchor);
  expect(formatPlainText(readRows(emulator.activeBuffer, line, line + 1))).toBe('here');
});

test('a mask stays with its cells through reflow, and is cleared when they are overwritten', () => {
  const emulator = new TerminalEmulator(size);
  emulator.write('a hidden line of thirty letters\r\nhidden\r');
  maskRows(emulator.activeBuffer);
  emulator.write('shown!\r\n');
  emulator.resize({ cols: 20, rows: 10 });
  expect(readRows(emulator.activeBuffer, 0, 3).map(({ masked }) => masked)).toEqual([true, true, false]);
});

test.each([
  ['🫠', 2],
  ['👩\u200d💻', 2],
  ['👍🏽', 2],
  ['🇳🇿', 2],
  ['e\u0301', 1],
])('%s takes %i columns', (text, columns) => {
  const emulator = new TerminalEmulator(size);
  emulator.write(text);
  expect(emulator.activeBuffer.x).toBe(columns);
});

test('huge counts and an erase at the last cell neither hang nor lose what follows', () => {
  const emulator = new TerminalEmulator(size);
  emulator.write('\x1b[10;40H\x1b[1Jx\x1b[2147483647b\x1b[2147483647S\x1b[2147483647L\x1b[Hstill here');
  expect(formatPlainText(readRows(emulator.activeBuffer, emulator.activeBuffer.ybase, Infinity))).toBe('still here');
});

test('no text is a mark without the nonce, and none makes the parser throw', () => {
  const field = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom(...'HFABCDXR', '123456789012', 'bash', '%', '%0A'),
  );
  fc.assert(
    fc.property(fc.array(field), (fields) => {
      parseShellEvent(['nonce', '123456789012', ...fields].join(';'), 'nonce');
      expect(parseShellEvent(['other', '123456789012', ...fields].join(';'), 'nonce')).toBeUndefined();
    }),
    { seed: 3, numRuns: 1000 },
  );
});
