import type { InputModeView } from '../pane/snapshot.ts';
import { CANCEL_KEYS, ENTER_KEYS, type InputMode } from './input-mode.ts';
import { LineEditor, MAX_TEXT_LENGTH } from './line-editor.ts';

/**
 * Only a few rows around the cursor are displayed, so the remaining text is not sent to the worker on each key press.
 */
const MAX_DISPLAYED_CHARACTERS = 2000;
/** A word typed within this many ms of the detection of a password prompt may have been typed for that prompt. */
const RECENT_TEXT_MS = 1000;

export interface TextInputOptions {
  title: string | (() => string);
  /** The description of Enter in the key hints. */
  submitLabel: string;
  initialText?: string;
  history?: readonly string[];
  isModal?: boolean;
  /** Typed text is neither stored nor displayed, because it may be a password. */
  discardsInput?: boolean;
  /** Each character is displayed as a bullet. */
  isMasked?: boolean;
  /** Returns a validation error to keep the input open, or undefined to close it. */
  onSubmit(text: string): string | undefined;
  onCancel?(text: string): void;
}

/** A text field for a question, reason, command or name. Only a typed Enter submits: a pasted one inserts a newline. */
export class TextInput implements InputMode {
  readonly isInPane = true;
  readonly acceptsText: boolean;
  readonly isModal: boolean;
  readonly #options: TextInputOptions;
  readonly #editor: LineEditor;
  readonly #onClose: (inputMode: InputMode) => void;
  #validationError: string | undefined;
  /** The length of the word being typed before the cursor, and the time of its last key. */
  #recentText = { length: 0, typedAt: 0 };

  constructor(options: TextInputOptions, onClose: (inputMode: InputMode) => void) {
    this.#options = options;
    this.#onClose = onClose;
    this.acceptsText = !options.discardsInput;
    this.isModal = options.isModal ?? false;
    this.#editor = new LineEditor(options.initialText, options.history);
  }

  handleText(typedText: string): boolean {
    if (this.#options.discardsInput) return true;
    const lengthBefore = this.#editor.beforeCursor.length - this.#getRecentLength();
    this.#validationError = this.#editor.insertText(typedText)
      ? undefined
      : `That is over ${MAX_TEXT_LENGTH} characters, and was not added.`;
    const recentText = this.#editor.beforeCursor.slice(lengthBefore);
    this.#recentText = { length: recentText.length - recentText.lastIndexOf(' ') - 1, typedAt: performance.now() };
    return true;
  }

  #getRecentLength(): number {
    return performance.now() - this.#recentText.typedAt < RECENT_TEXT_MS ? this.#recentText.length : 0;
  }

  discardRecentText(): void {
    const editor = this.#editor;
    editor.beforeCursor = editor.beforeCursor.slice(0, editor.beforeCursor.length - this.#getRecentLength());
    this.#recentText.length = 0;
  }

  handlePaste(text: string): boolean {
    return this.handleText(text);
  }

  handleKey(keyName: string): boolean {
    this.#recentText.length = 0;
    if (CANCEL_KEYS.includes(keyName)) this.cancel();
    else if (!ENTER_KEYS.includes(keyName)) this.#editor.handleKey(keyName);
    else {
      this.#validationError = this.#options.onSubmit(this.#editor.text);
      if (!this.#validationError) this.#onClose(this);
    }
    return true;
  }

  cancel(): void {
    this.#onClose(this);
    this.#options.onCancel?.(this.#editor.text);
  }

  getView(): InputModeView {
    const { title, submitLabel, isMasked } = this.#options;
    const applyMask = (text: string) => (isMasked ? text.replace(/./gsu, '•') : text);
    return {
      kind: 'text-input',
      title: typeof title === 'string' ? title : title(),
      beforeCursor: applyMask(this.#editor.beforeCursor.slice(-MAX_DISPLAYED_CHARACTERS)),
      afterCursor: applyMask(this.#editor.afterCursor.slice(0, MAX_DISPLAYED_CHARACTERS)),
      validationError: this.#validationError,
      hints: [
        ['Enter', submitLabel],
        ['Esc', 'cancel'],
      ],
    };
  }
}
