import { stripEscapeSequences } from '../shell-integration/typed-key-tracker.ts';

const CTRL_C = '\x03';

interface PendingTtyPrompt {
  echo: boolean;
  typedCharacters: string[];
  resolve(answer: string): void;
}

/** Asks on a raw terminal, as ssh does. Keys typed while nothing is being asked are dropped: they may be a password. */
export class TtyPrompter {
  #pendingPrompt: PendingTtyPrompt | undefined;

  constructor(
    private readonly print: (text: string) => void,
    private readonly cancel: () => void,
  ) {}

  promptUser(prompt: string, { echo }: { echo: boolean }): Promise<string> {
    return new Promise((resolve) => {
      this.#pendingPrompt = { echo, typedCharacters: [], resolve };
      this.print(prompt);
    });
  }

  handleKeys(keys: string): void {
    for (const key of stripEscapeSequences(keys)) {
      const open = this.#pendingPrompt;
      if (key === CTRL_C || (key === '\x04' && open?.typedCharacters.length === 0)) {
        this.#pendingPrompt = undefined;
        this.print('\r\n');
        this.cancel();
        return;
      }
      if (open) this.#applyKey(open, key);
    }
  }

  #applyKey(open: PendingTtyPrompt, key: string): void {
    let shown = '';
    if (key === '\r' || key === '\n') {
      this.#pendingPrompt = undefined;
      this.print('\r\n');
      open.resolve(open.typedCharacters.join(''));
    } else if (key === '\x7f' || key === '\b' || key === '\x15') {
      shown = '\b \b'.repeat(open.typedCharacters.splice(key === '\x15' ? 0 : -1).length);
    } else if (key >= ' ') {
      open.typedCharacters.push(key);
      shown = key;
    }
    if (open.echo && shown) this.print(shown);
  }
}
