import fc from 'fast-check';
import { expect, test } from 'vitest';
import { captureRows, readScreenText } from '../../src/context/capture.ts';
import { TerminalEmulator } from '../../src/session/emulator/emulator.ts';

function createEmulator(output, cols = 40) {
  const emulator = new TerminalEmulator({ cols, rows: 5 });
  emulator.write(output.replaceAll('\n', '\r\n'));
  return emulator;
}
const captureText = (emulator) => captureRows(emulator, 0, emulator.normalBuffer.lines.length);

test('captured text has the tabs and spaces that were printed, at any width', async () => {
  const line = fc.string({ unit: fc.constantFrom('\t', '\t', ' ', 'a', 'word', '漢'), maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 1 }), fc.integer({ min: 10, max: 90 }), async (lines, cols) => {
      const text = lines.map((each) => `${each}x`).join('\n');
      expect(await captureText(createEmulator(`${text}\n`, cols))).toBe(text);
    }),
    { seed: 6, numRuns: 300 },
  );
});

test.each([
  ['cursor movement', 'a\x1b[7Cb', 'a       b'],
  ['a tab over text', 'abcdefghij\r\tX', 'abcdefghXj'],
  ['a tab that was printed over', '\tb\rabc', 'abc     b'],
  ['a tab that was erased', '\tb\r\x1b[K\x1b[8Cc', '        c'],
])('%s is read as displayed', async (_, output, expected) => {
  expect(await captureText(createEmulator(output))).toBe(expected);
});

test('a full-screen program keeps its columns', () => {
  expect(readScreenText(createEmulator('\x1b[?1049ha\tb'))).toBe('a       b');
});
