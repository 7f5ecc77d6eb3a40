/** One escape sequence, one control character, or a run of text. */
const KEY_PATTERN = /\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|[\x00-\x1f\x7f]|[^\x00-\x1f\x7f]+/g;
const [PASTE_START, PASTE_END] = ['\x1b[200~', '\x1b[201~'];
const [CTRL_C, CTRL_O, CTRL_U, CTRL_V, ESCAPE] = ['\x03', '\x0f', '\x15', '\x16', '\x1b'];
/** Escape, Ctrl-Q, Ctrl-V, Ctrl-X and Ctrl-] change the meaning of the next key. */
const PREFIX_KEYS = [ESCAPE, '\x11', CTRL_V, '\x18', '\x1d'];
/** Ctrl-D, Ctrl-L and Ctrl-Z leave an empty line empty. */
const NEUTRAL_KEYS = ['\x04', '\x0c', '\x1a'];

/** Backspace, Ctrl-D, -K, -L, -U, -W, Delete and Down: keys that can leave a line empty, with no prefix key pending. */
export const TRAILING_ERASE_KEY_PATTERN = /([\x7f\b\x04\x0b\x0c\x15\x17]|\x1b(\[3~|[[O]B))$/;

export interface SubmittedLine {
  /** The printable keys of the line. */
  text: string;
  /** No editing key was used, so `text` is the whole line. */
  isLiteral: boolean;
}

/** The line being typed, as far as the forwarded keys determine it, whichever program reads it. */
export class InputLine {
  text = '';
  isLiteral = true;
  /** A prefix key, vi command mode or a multi-line paste may be in effect, which the cursor's row does not show. */
  hasHiddenState = false;
  /** The text before the cursor when the first key of the line was pressed. */
  promptText = '';
  /** No output has arrived since Enter or Ctrl-C, so the screen is out of date. */
  awaitsEcho = false;
  submitCount = 0;
  #lastKey = '';
  #prefixKey: string | undefined;
  #isPasting = false;

  get isEmpty(): boolean {
    return this.text === '' && this.isLiteral;
  }

  /** The last key was Ctrl-C, which discards pending input in every shell. */
  get wasInterrupted(): boolean {
    return this.#lastKey === CTRL_C && this.isEmpty;
  }

  get endsInErase(): boolean {
    return TRAILING_ERASE_KEY_PATTERN.test(this.#lastKey);
  }

  /** Returns the lines that `keys` may have submitted. */
  handleKeys(keys: string): SubmittedLine[] {
    const submitted: SubmittedLine[] = [];
    for (const key of keys.match(KEY_PATTERN) ?? []) {
      const prefixKey = this.#prefixKey;
      this.#prefixKey = undefined;
      this.#lastKey = key;
      if (key === '\r' || key === '\n' || key === CTRL_O) {
        submitted.push({ text: this.text, isLiteral: this.isLiteral });
        this.submitCount++;
        this.#endLine();
        // These may insert a newline, or recall the next history entry, instead of leaving an empty line.
        this.hasHiddenState = prefixKey !== undefined || this.#isPasting || key === CTRL_O;
        this.isLiteral = !this.hasHiddenState || this.#isPasting;
      } else if (key === CTRL_C && (prefixKey === undefined || prefixKey === ESCAPE)) this.#endLine();
      else this.#applyKey(key);
    }
    return submitted;
  }

  #endLine(): void {
    this.reset();
    this.awaitsEcho = true;
  }

  #applyKey(key: string): void {
    if (key === PASTE_START || key === PASTE_END) this.#isPasting = key === PASTE_START;
    else if (key === '\x7f' || key === '\b') this.text = this.text.replace(/.$/su, '');
    else if (key === CTRL_U) this.text = '';
    else if (key >= ' ') this.text += key;
    else if (!this.isEmpty || !NEUTRAL_KEYS.includes(key)) {
      this.isLiteral = false;
      if (!PREFIX_KEYS.includes(key)) return;
      this.#prefixKey = key;
      this.hasHiddenState = true;
    }
  }

  reset(): void {
    this.text = '';
    this.isLiteral = true;
    this.hasHiddenState = false;
    this.#prefixKey = undefined;
  }
}
