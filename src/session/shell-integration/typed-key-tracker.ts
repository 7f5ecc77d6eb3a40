import { TRAILING_ERASE_KEY_PATTERN } from './input-line.ts';

/** Arrow keys, paste brackets and the terminal's replies are no part of the text that was typed. */
export const stripEscapeSequences = (keys: string) => keys.replace(/\x1b(\[[0-?]*[ -/]*[@-~]|O.)?/g, '');

/** What the keys forwarded so far say about the shell's line. */
export class TypedKeyTracker {
  /** `unsure` leaves the answer to the screen. */
  lineState: 'empty' | 'typed' | 'unsure' = 'empty';
  #hasPressedEnter = false;
  /** Every key so far is used up by the time of the next prompt. */
  #areKeysConsumed = true;

  handleKeys(keys: string, atPrompt: boolean): void {
    const enters = keys.match(/[\r\n]/g)?.length ?? 0;
    const submits = atPrompt && !this.#hasPressedEnter && enters === 1 && /[\r\n]$/.test(keys);
    // Ctrl-C also discards whatever was typed ahead.
    this.#areKeysConsumed = submits || keys === '\x03';
    this.#hasPressedEnter ||= enters > 0;
    this.lineState = !this.#hasPressedEnter && TRAILING_ERASE_KEY_PATTERN.test(keys) ? 'unsure' : 'typed';
  }

  /** Only a new prompt number resets the state, and after type-ahead it stays uncertain. */
  handleNewPrompt(): void {
    this.lineState = this.#areKeysConsumed ? 'empty' : 'unsure';
    this.#hasPressedEnter = false;
  }

  /** The shell found its line empty. */
  confirmEmptyLine(): void {
    this.#areKeysConsumed = true;
  }
}
