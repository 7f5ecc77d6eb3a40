import type { InputModeView } from '../pane/snapshot.ts';
import { CANCEL_KEYS, ENTER_KEYS, type InputMode } from './input-mode.ts';
import { LineEditor } from './line-editor.ts';

export interface PickerChoice {
  label: string;
  detail?: string;
  choose(): unknown;
}

const SELECTION_OFFSETS_BY_KEY: Record<string, number> = {
  up: -1,
  'ctrl-p': -1,
  down: 1,
  'ctrl-n': 1,
  tab: 1,
  pageup: -10,
  pagedown: 10,
};
/** Rows sent to the worker on each side of the selected row. Exceeds what a pane can display. */
const CONTEXT_ROWS = 20;

/** Lower is better: a prefix of `text`, then a prefix of a word, then a substring, then a subsequence. */
function scoreMatch(text: string, word: string): number {
  const matchIndex = text.indexOf(word);
  if (matchIndex >= 0) return matchIndex === 0 ? 0 : /\W/.test(text.charAt(matchIndex - 1)) ? 1 : 2;
  let searchIndex = 0;
  for (const letter of word) {
    searchIndex = text.indexOf(letter, searchIndex) + 1;
    if (searchIndex === 0) return Number.POSITIVE_INFINITY;
  }
  return 4;
}

export function filterChoices<T extends { label: string; detail?: string }>(choices: readonly T[], query: string): T[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return choices
    .map((choice) => {
      const text = `${choice.label} ${choice.detail ?? ''}`.toLowerCase();
      return { choice, score: words.reduce((sum, word) => sum + scoreMatch(text, word), 0) };
    })
    .filter(({ score }) => Number.isFinite(score))
    .sort((a, b) => a.score - b.score)
    .map(({ choice }) => choice);
}

/** A filterable list from which the user selects one choice. */
export class ListPicker implements InputMode {
  readonly isInPane = true;
  readonly acceptsText = true;
  readonly #title: string;
  readonly #choices: readonly PickerChoice[];
  readonly #onDone: (inputMode: InputMode, choice?: PickerChoice) => void;
  readonly #query = new LineEditor();
  #matches: readonly PickerChoice[];
  #selectedIndex = 0;

  constructor(
    title: string,
    choices: readonly PickerChoice[],
    onDone: (inputMode: InputMode, choice?: PickerChoice) => void,
  ) {
    this.#title = title;
    this.#choices = choices;
    this.#matches = choices;
    this.#onDone = onDone;
  }

  #applyFilter(): true {
    this.#matches = filterChoices(this.#choices, this.#query.text);
    this.#selectedIndex = 0;
    return true;
  }

  handleText(typedText: string): boolean {
    this.#query.insertText(typedText.slice(0, 200));
    return this.#applyFilter();
  }

  handlePaste(text: string): boolean {
    return this.handleText(text.trim());
  }

  scrollBy(rows: number): void {
    this.#selectedIndex = Math.max(0, Math.min(this.#selectedIndex + rows, this.#matches.length - 1));
  }

  handleKey(keyName: string): boolean {
    const choice = this.#matches[this.#selectedIndex];
    if (CANCEL_KEYS.includes(keyName)) this.#onDone(this);
    else if (ENTER_KEYS.includes(keyName)) choice && this.#onDone(this, choice);
    else if (SELECTION_OFFSETS_BY_KEY[keyName]) this.scrollBy(SELECTION_OFFSETS_BY_KEY[keyName]);
    else {
      this.#query.handleKey(keyName);
      this.#applyFilter();
    }
    return true;
  }

  getView(): InputModeView {
    const firstIndex = Math.max(0, this.#selectedIndex - CONTEXT_ROWS);
    return {
      kind: 'picker',
      title: this.#title,
      query: this.#query.text,
      items: this.#matches
        .slice(firstIndex, this.#selectedIndex + CONTEXT_ROWS)
        .map(({ label, detail = '' }) => ({ label, detail })),
      selectedIndex: this.#selectedIndex - firstIndex,
      hints: [
        ['Enter', 'choose'],
        ['Esc', 'cancel'],
      ],
    };
  }
}
