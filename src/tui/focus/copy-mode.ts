import { escapeRegExp } from '../../redact/pattern.ts';
import { findLineStart } from '../../session/emulator/buffer-text.ts';
import type { TerminalEmulator } from '../../session/emulator/emulator.ts';
import { getKeyName } from '../input/key-names.ts';
import type { KeyHint } from '../pane/snapshot.ts';
import { CANCEL_KEYS, ENTER_KEYS, type InputMode } from './input-mode.ts';
import { LineEditor } from './line-editor.ts';
import {
  type BufferPosition,
  findLogicalLineEnd,
  findMatch,
  getTextInRange,
  sortPositions,
  WORD_PATTERN,
} from './selection.ts';

export interface CopyModeHost {
  emulator: TerminalEmulator;
  /** Returns the buffer lines at which commands were typed. */
  listCommandLines(): number[];
  copyText(text: string): void;
  closeInputMode(inputMode: InputMode): void;
  /** Called when the cursor moves `rows` past either end of the emulator's buffer. */
  onOverscroll?(rows: number): void;
}

/**
 * Scrollback, search and selection, with the key bindings of tmux's copy mode. When opened by the mouse it
 * `isTransient`: any key closes it and is forwarded to the shell, as in a plain terminal.
 */
export class CopyMode implements InputMode {
  readonly emulator: TerminalEmulator;
  readonly isTransient: boolean;
  readonly #host: CopyModeHost;
  #trimmedLineCount: number;
  #topLine: number;
  #cursor: BufferPosition;
  #selectionAnchor: { position: BufferPosition; isLinewise: boolean } | undefined;
  #matchRange: [BufferPosition, BufferPosition] | undefined;
  #search: { direction: -1 | 1; pattern?: RegExp; editor?: LineEditor } = { direction: -1 };
  #message: string | undefined;

  constructor(host: CopyModeHost, isTransient: boolean) {
    const { activeBuffer: buffer, markers } = host.emulator;
    this.emulator = host.emulator;
    this.isTransient = isTransient;
    this.#host = host;
    this.#trimmedLineCount = markers.trimmedLineCount;
    this.#topLine = buffer.ybase;
    this.#cursor = { line: buffer.ybase + buffer.y, column: Math.min(buffer.x, host.emulator.cols - 1) };
  }

  get acceptsText(): boolean {
    return !this.isTransient;
  }

  /** The top line, cursor and highlighted range, adjusted to stay on the same text as old lines are trimmed. */
  get viewport(): { top: number; cursor: BufferPosition; range: [BufferPosition, BufferPosition] | undefined } {
    const { markers, activeBuffer: buffer, isAlternateScreen } = this.emulator;
    const newlyTrimmedCount = isAlternateScreen ? 0 : markers.trimmedLineCount - this.#trimmedLineCount;
    this.#trimmedLineCount = markers.trimmedLineCount;
    for (const position of new Set([this.#cursor, this.#selectionAnchor?.position, ...(this.#matchRange ?? [])])) {
      if (position) position.line = Math.max(0, Math.min(position.line - newlyTrimmedCount, buffer.lines.length - 1));
    }
    this.#topLine = Math.max(0, Math.min(this.#topLine - newlyTrimmedCount, buffer.ybase));
    return { top: this.#topLine, cursor: this.#cursor, range: this.#selectedRange ?? this.#matchRange };
  }

  get #selectedRange(): [BufferPosition, BufferPosition] | undefined {
    if (!this.#selectionAnchor) return undefined;
    const { activeBuffer: buffer, cols } = this.emulator;
    const [from, to] = sortPositions(this.#selectionAnchor.position, this.#cursor);
    if (!this.#selectionAnchor.isLinewise) return [from, to];
    return [
      { line: findLineStart(buffer, from.line), column: 0 },
      { line: findLogicalLineEnd(buffer, to.line), column: cols - 1 },
    ];
  }

  moveCursor({ line, column }: BufferPosition): void {
    const { activeBuffer: buffer, rows, cols } = this.emulator;
    const clampedLine = Math.max(0, Math.min(line, buffer.lines.length - 1));
    if (clampedLine !== line) this.#host.onOverscroll?.(line - clampedLine);
    this.#topLine = Math.max(Math.min(this.viewport.top, clampedLine), clampedLine - rows + 1);
    this.#cursor = { line: clampedLine, column: Math.max(0, Math.min(column, cols - 1)) };
  }

  selectRange(from: BufferPosition, to: BufferPosition, isLinewise = false): void {
    this.moveCursor(to);
    this.#selectionAnchor = { position: { ...from }, isLinewise };
  }

  /** Called on mouse release. A transient copy mode stays open only if it is scrolled back. */
  clearSelection(): void {
    this.#selectionAnchor = undefined;
    if (this.isTransient && this.viewport.top === this.emulator.activeBuffer.ybase) this.#host.closeInputMode(this);
  }

  scrollBy(rows: number): void {
    const { activeBuffer: buffer } = this.emulator;
    const { top, cursor } = this.viewport;
    this.#topLine = Math.max(0, Math.min(top + rows, buffer.ybase));
    this.moveCursor({ ...cursor, line: cursor.line + (this.isTransient ? this.#topLine - top : rows) });
    if (this.isTransient && this.#topLine === buffer.ybase && rows > 0) this.#host.closeInputMode(this);
  }

  /** With nothing selected, copies the match or else the cursor's line. */
  copySelection(): void {
    if (!this.#selectionAnchor && !this.#matchRange)
      this.#selectionAnchor = { position: this.#cursor, isLinewise: true };
    const [from, to] = this.viewport.range as [BufferPosition, BufferPosition];
    this.#host.copyText(getTextInRange(this.emulator, from, to));
  }

  #jumpToLine(line: number | undefined, column: number, notFoundMessage: string): void {
    if (line === undefined) this.#message = notFoundMessage;
    else {
      const { top } = this.viewport;
      if (line < top || line >= top + this.emulator.rows) this.#topLine = Math.max(0, line - 2);
      this.moveCursor({ line, column });
    }
  }

  #findNextMatch(direction: -1 | 1): void {
    const { pattern } = this.#search;
    this.#matchRange = pattern && findMatch(this.emulator.activeBuffer, pattern, this.viewport.cursor, direction);
    this.#jumpToLine(
      this.#matchRange?.[0].line,
      this.#matchRange?.[0].column ?? 0,
      `No match ${direction < 0 ? 'above' : 'below'}.`,
    );
  }

  #handleSearchKey(editor: LineEditor, keyName: string): void {
    if (!CANCEL_KEYS.includes(keyName) && !ENTER_KEYS.includes(keyName)) return editor.handleKey(keyName);
    this.#search.editor = undefined;
    if (CANCEL_KEYS.includes(keyName)) return;
    // Smart case: an all-lower-case query is case-insensitive.
    const flags = editor.text === editor.text.toLowerCase() ? 'gi' : 'g';
    if (editor.text) this.#search.pattern = new RegExp(escapeRegExp(editor.text), flags);
    this.#findNextMatch(this.#search.direction);
  }

  #getKeyBindings(): [keys: string, callback: () => void][] {
    const { activeBuffer: buffer, rows } = this.emulator;
    const { cursor } = this.viewport;
    const createMoveHandler =
      (lines: number, columns = 0) =>
      () =>
        this.moveCursor({ line: cursor.line + lines, column: cursor.column + columns });
    const createWordHandler = (direction: -1 | 1) => () =>
      this.moveCursor(findMatch(buffer, WORD_PATTERN, cursor, direction)?.[0] ?? cursor);
    const createSelectHandler = (isLinewise: boolean) => () => {
      this.#selectionAnchor =
        this.#selectionAnchor?.isLinewise === isLinewise ? undefined : { position: { ...cursor }, isLinewise };
    };
    const createSearchHandler = (direction: -1 | 1) => () => {
      this.#search = { ...this.#search, direction, editor: new LineEditor() };
    };
    const { direction } = this.#search;
    return [
      ['up k ctrl-p', createMoveHandler(-1)],
      ['down j ctrl-n', createMoveHandler(1)],
      ['left h', createMoveHandler(0, -1)],
      ['right l', createMoveHandler(0, 1)],
      ['pageup ctrl-b', () => this.scrollBy(1 - rows)],
      ['pagedown ctrl-f', () => this.scrollBy(rows - 1)],
      ['ctrl-u', () => this.scrollBy(-rows >> 1)],
      ['ctrl-d', () => this.scrollBy(rows >> 1)],
      ['g', () => this.moveCursor({ line: 0, column: 0 })],
      ['G', () => this.moveCursor({ line: buffer.ybase + buffer.y, column: 0 })],
      ['0 ^ home ctrl-a', createMoveHandler(0, -cursor.column)],
      [
        '$ end ctrl-e',
        () => this.moveCursor({ ...cursor, column: (buffer.lines.get(cursor.line)?.getTrimmedLength() ?? 1) - 1 }),
      ],
      ['w', createWordHandler(1)],
      ['b', createWordHandler(-1)],
      [
        '[',
        () =>
          this.#jumpToLine(
            this.#host.listCommandLines().findLast((line) => line < cursor.line),
            0,
            'No earlier command.',
          ),
      ],
      [
        ']',
        () =>
          this.#jumpToLine(
            this.#host.listCommandLines().find((line) => line > cursor.line),
            0,
            'No later command.',
          ),
      ],
      // At the bottom of the buffer all text is above the cursor, so both of tmux's search keys search upwards.
      ['/', createSearchHandler(cursor.line >= buffer.ybase + buffer.y ? -1 : 1)],
      ['? ctrl-r', createSearchHandler(-1)],
      ['n', () => this.#findNextMatch(direction)],
      ['N', () => this.#findNextMatch(direction < 0 ? 1 : -1)],
      ['v space', createSelectHandler(false)],
      ['V', createSelectHandler(true)],
      [
        'y enter',
        () => {
          this.copySelection();
          this.#host.closeInputMode(this);
        },
      ],
      ['q escape ctrl-c', () => this.#host.closeInputMode(this)],
    ];
  }

  handleKey(keyName: string): boolean {
    this.#message = undefined;
    if (this.isTransient && !['pageup', 'pagedown', 'escape'].includes(keyName)) {
      this.#host.closeInputMode(this);
      return false;
    }
    if (this.#search.editor) this.#handleSearchKey(this.#search.editor, keyName);
    else {
      if (!['y', 'enter'].includes(keyName)) this.#matchRange = undefined;
      this.#getKeyBindings().find(([keys]) => keys.split(' ').includes(keyName))?.[1]();
    }
    return true;
  }

  handleText(typedText: string): boolean {
    if (this.isTransient) return this.handleKey('');
    for (const character of typedText) {
      if (this.#search.editor) this.#search.editor.insertText(character);
      else this.handleKey(getKeyName(character));
    }
    return true;
  }

  handlePaste(text: string): boolean {
    this.#search.editor?.insertText(text.trim());
    return !this.isTransient || this.handleKey('');
  }

  getView(): undefined {
    return undefined;
  }

  getStatusBar(): { message?: string; hints: KeyHint[] } {
    const { editor, direction } = this.#search;
    const { top } = this.viewport;
    const { ybase } = this.emulator.activeBuffer;
    const positionHint: KeyHint = [`${ybase - top}/${ybase}`, 'back'];
    if (this.isTransient) return { hints: top < ybase ? [positionHint, ['any key', 'returns']] : [] };
    const message = editor
      ? `Search ${direction < 0 ? 'up' : 'down'}: ${editor.beforeCursor}█${editor.afterCursor}`
      : this.#message;
    return {
      message,
      hints: [['q', 'leave'], ['v', 'select'], ['y', 'copy'], ['/', 'search'], ['[ ]', 'commands'], positionHint],
    };
  }
}
