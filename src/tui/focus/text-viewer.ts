import { getKeyName } from '../input/key-names.ts';
import type { InputModeView, KeyHint } from '../pane/snapshot.ts';
import { CANCEL_KEYS, type InputMode } from './input-mode.ts';

export interface ViewerOptions {
  title: string;
  sections: { heading: string; text: string }[];
  startsAtEnd?: boolean;
  /** Keys that close the viewer and then run `callback`. */
  actions?: [keyName: string, hint: KeyHint, callback: () => unknown][];
}

export interface ViewerViewport {
  rows: number;
  maxScrollOffset: number;
}

let lastViewerId = 0;

/** A full-screen pager with the key bindings of `less`. */
export class TextViewer implements InputMode {
  readonly isInPane = true;
  readonly isFullScreen = true;
  readonly #id = ++lastViewerId;
  readonly #options: ViewerOptions;
  readonly #getViewport: () => ViewerViewport;
  readonly #onDone: (inputMode: InputMode, callback?: () => unknown) => void;
  #scrollOffset: number;

  constructor(
    options: ViewerOptions,
    getViewport: () => ViewerViewport,
    onDone: (inputMode: InputMode, callback?: () => unknown) => void,
  ) {
    this.#options = options;
    this.#getViewport = getViewport;
    this.#onDone = onDone;
    this.#scrollOffset = options.startsAtEnd ? Number.MAX_SAFE_INTEGER : 0;
  }

  scrollBy(rows: number): void {
    this.#scrollOffset = Math.max(0, Math.min(this.#scrollOffset, this.#getViewport().maxScrollOffset) + rows);
  }

  handleText(typedText: string): boolean {
    for (const character of typedText) if (this.#applyKey(getKeyName(character))) break;
    return true;
  }

  handleKey(keyName: string): boolean {
    this.#applyKey(keyName);
    return true;
  }

  /** Returns true if the key closed the viewer. */
  #applyKey(keyName: string): boolean {
    const { rows } = this.#getViewport();
    const callback = this.#options.actions?.find(([key]) => key === keyName)?.[2];
    if (callback || keyName === 'q' || CANCEL_KEYS.includes(keyName)) {
      this.#onDone(this, callback);
      return true;
    }
    const scrollBindings: [keys: string, rowOffset: number][] = [
      ['down j enter', 1],
      ['up k', -1],
      ['pagedown space ctrl-f', rows - 2],
      ['pageup b ctrl-b', 2 - rows],
    ];
    if (keyName === 'end' || keyName === 'G') this.#scrollOffset = Number.MAX_SAFE_INTEGER;
    else if (keyName === 'home' || keyName === 'g') this.#scrollOffset = 0;
    else this.scrollBy(scrollBindings.find(([keys]) => keys.split(' ').includes(keyName))?.[1] ?? 0);
    return false;
  }

  handlePaste(): boolean {
    return true;
  }

  getView(): InputModeView {
    const { title, sections, actions = [] } = this.#options;
    const hints: KeyHint[] = [...actions.map(([, hint]) => hint), ['q', 'close'], ['↑↓', 'scroll']];
    return { kind: 'viewer', id: this.#id, title, sections, scroll: this.#scrollOffset, hints };
  }
}
