import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { LineEditor } from '../../src/tui/focus/line-editor.ts';
import { unwrapCopiedText } from '../../src/tui/focus/pane-text.ts';
import { InputDecoder } from '../../src/tui/input/input-decoder.ts';
import { getKeyName, parseKey } from '../../src/tui/input/key-names.ts';
import { KeyBindings } from '../../src/tui/input/keymap.ts';

describe('InputDecoder', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  function decodeChunks(chunks, gapMs) {
    const tokens = [];
    const decoder = new InputDecoder(
      (batch) => tokens.push(...batch),
      () => false,
    );
    for (const chunk of chunks) {
      decoder.pushChunk(chunk);
      vi.advanceTimersByTime(gapMs);
    }
    vi.runAllTimers();
    return tokens;
  }

  const joinKeys = (tokens) =>
    tokens.flatMap(({ type, raw }) => (type === 'key' || type === 'text' ? raw : [])).join('');
  const REPLIES = ['\x1b]11;rgb:00/00/00\x07', '\x1b[?69;2$y', '\x1b[?62;22c', '\x1bP>|tmux 3.3\x1b\\', '\x1b[0n'];
  const KEYS = ['a', 'é', '\r', '\x07', '\x1b[A', '\x1bOP', '\x1b[1;5C', '\x1bb', '\x1b[27;5;105~', '\x1b[[A'];

  test('separates keys from query responses at any chunk size', () => {
    const parts = fc.array(fc.constantFrom(...REPLIES, ...KEYS, '\x1b[<0;3;4M', '\x1b[200~\x07y\x1b[A\x1b[201~'));
    fc.assert(
      fc.property(parts, fc.integer({ min: 1, max: 9 }), (inputParts, chunkLength) => {
        const tokens = decodeChunks(inputParts.join('').match(new RegExp(`.{1,${chunkLength}}`, 'gs')) ?? [], 1);
        expect(joinKeys(tokens)).toBe(inputParts.filter((part) => KEYS.includes(part)).join(''));
        for (const { type, text } of tokens) if (type === 'paste') expect(text).toBe('\x07y\x1b[A');
      }),
      { seed: 5, numRuns: 500 },
    );
  });

  test.each(REPLIES.slice(0, 3))('emits no leader or y key when %j is split at any index with a delay', (reply) => {
    for (let splitIndex = 1; splitIndex < reply.length; splitIndex++) {
      expect(joinKeys(decodeChunks([reply.slice(0, splitIndex), reply.slice(splitIndex)], 200))).not.toMatch(/[\x07y]/);
    }
  });

  test('emits a lone ESC as a key after 8 ms', () => {
    const tokens = [];
    new InputDecoder(
      (batch) => tokens.push(...batch),
      () => false,
    ).pushChunk('\x1b');
    vi.advanceTimersByTime(8);
    expect(tokens).toEqual([{ type: 'key', raw: '\x1b' }]);
  });

  test('does not throw or lose later keys on arbitrary input', () => {
    const noiseArbitrary = fc.array(
      fc.oneof(fc.constantFrom('\x1b', '[', ']', 'O', 'P', '1', ';', '200~', '<'), fc.string({ unit: 'binary' })),
    );
    fc.assert(
      fc.property(noiseArbitrary, (parts) => {
        expect(joinKeys(decodeChunks([parts.join(''), 'z'], 5000))).toMatch(/z$/);
      }),
      { seed: 6, numRuns: 1000 },
    );
  });
});

test.each([
  ['\x07', 'ctrl-g'],
  ['\x1b[27;5;103~', 'ctrl-g'],
  ['\x1b[103;5u', 'ctrl-g'],
  ['\x1b[1;5D', 'ctrl-left'],
  ['\x1bOA', 'up'],
  ['\x1b\x7f', 'alt-backspace'],
  ['\x1b[24~', 'f12'],
])('getKeyName(%j) returns %s', (raw, name) => expect(getKeyName(raw)).toBe(name));

test.each(['Ctrl-A', 'C-a', 'ctrl+a', '^A', 'control-a'])('parses %s as ctrl-a', (keySpec) => {
  expect(parseKey(keySpec)).toBe('ctrl-a');
});

test('KeyBindings applies custom keys and reports invalid ones', () => {
  const keymap = new KeyBindings('C-a', { approve: 'a', 'view-sent': 'V' });
  expect([keymap.getAction('a'), keymap.getAction('y'), keymap.getLabel('viewSent')]).toEqual([
    'approve',
    undefined,
    '^A V',
  ]);
  expect(() => new KeyBindings('x')).toThrow('cannot be the leader');
  expect(() => new KeyBindings('ctrl-g', { aprove: 'a' })).toThrow('no action is named "aprove"');
  expect(() => new KeyBindings('ctrl-g', { ask: 'q', stop: 'q' })).toThrow('both ask and stop');
});

test.each([
  ['one two', 'ctrl-w', 'one |'],
  ['a/b/c', 'alt-backspace', 'a/b/|'],
  ['one two', 'alt-b ctrl-k ctrl-a ctrl-y', 'two|one '],
  ['one two', 'ctrl-a alt-d', '| two'],
  ['ab', 'ctrl-t', 'ba|'],
  ['x👩\u200d💻', 'backspace', 'x|'],
  ['one two', 'ctrl-u ctrl-_', 'one two|'],
  ['abc\nde', 'up', 'ab|c\nde'],
  ['draft', 'up up', 'older|'],
  ['draft', 'up down', 'draft|'],
])('LineEditor with text %j and keys %s produces %j', (text, keys, expected) => {
  const editor = new LineEditor(text, ['older', 'newer']);
  for (const key of keys.split(' ')) editor.handleKey(key);
  expect(`${editor.beforeCursor}|${editor.afterCursor}`).toBe(expected);
});

test('unwrapCopiedText restores a command from card rows, removing borders and line wraps', () => {
  const command = 'grep -r\tneedle /a/very/long/path | head\necho done';
  const rows = [
    '╭ READ-ONLY ──╮',
    '│ grep -r⇥needle │',
    '│   /a/very/lo\\ │',
    '│   ng/path | head↵ │',
    '│ echo done │',
  ];
  expect(unwrapCopiedText(rows.join('\n'), [command])).toBe(command);
});
