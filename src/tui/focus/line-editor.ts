/** Large enough for a pasted log excerpt, but not for a whole file. */
export const MAX_TEXT_LENGTH = 32_000;

const WORD_BEFORE = /[\p{L}\p{N}]+[^\p{L}\p{N}]*$/u;
const WORD_AFTER = /^[^\p{L}\p{N}]*[\p{L}\p{N}]*/u;
/** Maximum length scanned for a word or grapheme boundary, which bounds the time per key press. */
const MAX_SCAN_CHARACTERS = 256;
const MAX_UNDO_STEPS = 100;

let segmenter: Intl.Segmenter | undefined;

function splitGraphemes(text: string): string[] {
  if (/^[ -~]*$/.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  return [...segmenter.segment(text)].map(({ segment }) => segment);
}

/** A text buffer with a cursor and readline key bindings. */
export class LineEditor {
  beforeCursor: string;
  afterCursor = '';
  readonly #history: readonly string[];
  readonly #undoStack: [string, string][] = [];
  #historyIndex: number;
  #draft = '';
  #killBuffer = '';

  constructor(text = '', history: readonly string[] = []) {
    this.beforeCursor = text;
    this.#history = history;
    this.#historyIndex = history.length;
  }

  get text(): string {
    return this.beforeCursor + this.afterCursor;
  }

  /** Returns false and inserts nothing if the result would exceed `MAX_TEXT_LENGTH`. */
  insertText(text: string): boolean {
    if (this.text.length + text.length > MAX_TEXT_LENGTH) return false;
    if (text.length > 1 || text === ' ') this.#saveUndoState();
    this.beforeCursor += text.replace(/\r\n?/g, '\n');
    return true;
  }

  #saveUndoState(): void {
    this.#undoStack.push([this.beforeCursor, this.afterCursor]);
    if (this.#undoStack.length > MAX_UNDO_STEPS) this.#undoStack.shift();
  }

  /** Returns the offset of `motion` from the cursor. A negative offset is backwards. */
  #getMotionOffset(motion: string): number {
    const [textBefore, textAfter] = [
      this.beforeCursor.slice(-MAX_SCAN_CHARACTERS),
      this.afterCursor.slice(0, MAX_SCAN_CHARACTERS),
    ];
    const offsetsByMotion: Record<string, () => number> = {
      '-character': () => -(splitGraphemes(textBefore).at(-1)?.length ?? 0),
      '+character': () => splitGraphemes(textAfter)[0]?.length ?? 0,
      '-word': () => -(WORD_BEFORE.exec(textBefore)?.[0] ?? textBefore).length,
      '+word': () => WORD_AFTER.exec(textAfter)?.[0].length ?? 0,
      '-field': () => -(/\S*\s*$/.exec(textBefore)?.[0].length ?? 0),
      '-line': () => this.beforeCursor.lastIndexOf('\n') + 1 - this.beforeCursor.length,
      '+line': () => `${this.afterCursor}\n`.indexOf('\n'),
    };
    return offsetsByMotion[motion]?.() ?? 0;
  }

  #moveCursor(offset: number): void {
    const { text } = this;
    const cursorIndex = this.beforeCursor.length + offset;
    [this.beforeCursor, this.afterCursor] = [text.slice(0, cursorIndex), text.slice(cursorIndex)];
  }

  #deleteText(offset: number): string {
    this.#saveUndoState();
    if (offset < 0) this.#moveCursor(offset);
    const removed = this.afterCursor.slice(0, Math.abs(offset));
    this.afterCursor = this.afterCursor.slice(Math.abs(offset));
    return removed;
  }

  /** Moves to the adjacent line, or to the adjacent history entry from the first or last line. */
  #moveVertically(direction: -1 | 1): void {
    if ((direction < 0 ? this.beforeCursor : this.afterCursor).includes('\n')) {
      const column = -this.#getMotionOffset('-line');
      this.#moveCursor(this.#getMotionOffset(direction < 0 ? '-line' : '+line') + direction);
      this.#moveCursor(this.#getMotionOffset('-line'));
      this.#moveCursor(Math.min(column, this.#getMotionOffset('+line')));
      return;
    }
    const index = this.#historyIndex + direction;
    if (index < 0 || index > this.#history.length) return;
    if (this.#historyIndex === this.#history.length) this.#draft = this.text;
    this.#historyIndex = index;
    [this.beforeCursor, this.afterCursor] = [this.#history[index] ?? this.#draft, ''];
  }

  handleKey(keyName: string): void {
    const [action, motion = ''] = BINDINGS_BY_KEY[keyName] ?? [];
    if (action === 'move') this.#moveCursor(this.#getMotionOffset(motion));
    else if (action === 'delete') this.#deleteText(this.#getMotionOffset(motion));
    else if (action === 'kill') this.#killBuffer = this.#deleteText(this.#getMotionOffset(motion)) || this.#killBuffer;
    else if (keyName === 'ctrl-y') this.insertText(this.#killBuffer);
    else if (keyName === 'alt-enter' || keyName === 'shift-enter') this.insertText('\n');
    else if (keyName === 'up' || keyName === 'ctrl-p') this.#moveVertically(-1);
    else if (keyName === 'down' || keyName === 'ctrl-n') this.#moveVertically(1);
    else if (keyName === 'ctrl-_')
      [this.beforeCursor, this.afterCursor] = this.#undoStack.pop() ?? [this.beforeCursor, this.afterCursor];
    else if (keyName === 'ctrl-t' && this.beforeCursor) {
      if (!this.afterCursor) this.handleKey('left');
      const transposedCharacter = this.#deleteText(this.#getMotionOffset('-character'));
      this.handleKey('right');
      this.insertText(transposedCharacter);
    }
  }
}

const EDIT_BINDINGS: [action: 'move' | 'delete' | 'kill', motion: string, keys: string][] = [
  ['move', '-character', 'left ctrl-b'],
  ['move', '+character', 'right ctrl-f'],
  ['move', '-word', 'alt-b ctrl-left alt-left'],
  ['move', '+word', 'alt-f ctrl-right alt-right'],
  ['move', '-line', 'home ctrl-a'],
  ['move', '+line', 'end ctrl-e'],
  ['delete', '-character', 'backspace'],
  ['delete', '+character', 'delete ctrl-d'],
  ['kill', '-word', 'alt-backspace'],
  ['kill', '+word', 'alt-d'],
  ['kill', '-field', 'ctrl-w'],
  ['kill', '-line', 'ctrl-u'],
  ['kill', '+line', 'ctrl-k'],
];

const BINDINGS_BY_KEY = Object.fromEntries(
  EDIT_BINDINGS.flatMap(([action, motion, keys]) => keys.split(' ').map((key) => [key, [action, motion] as const])),
);
