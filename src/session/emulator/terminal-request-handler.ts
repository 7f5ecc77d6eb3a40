import type { Terminal } from '@xterm/headless';

/** The outer terminal's colours as it reported them, such as `rgb:ffff/ffff/ffff`. Programs choose a theme by them. */
export const hostTerminalColours: { 10?: string; 11?: string } = {};

const MAX_TITLE_CHARACTERS = 256;

/** What the program asked of the terminal that only the outer one can do, and the queries that xterm.js leaves open. */
export class TerminalRequestHandler {
  title: string | undefined;
  /** The DECSCUSR parameter; 0 is the user's own. */
  cursorShape = 0;
  /** The level of xterm's modifyOtherKeys. */
  modifyOtherKeysLevel = 0;
  onBell = (): void => {};
  /** Receives base64. A request to read the clipboard is dropped here, unanswered. */
  onCopy = (_base64: string): void => {};

  constructor(terminal: Terminal, reply: (text: string) => void) {
    const { parser } = terminal;
    terminal.onBell(() => this.onBell());
    terminal.onTitleChange((title) => {
      this.title = title.slice(0, MAX_TITLE_CHARACTERS);
    });
    parser.registerCsiHandler({ intermediates: ' ', final: 'q' }, ([shape]) => {
      this.cursorShape = Number(shape) <= 6 ? Number(shape) : 0;
      return false;
    });
    parser.registerCsiHandler({ prefix: '>', final: 'm' }, ([resource, level]) => {
      if (resource === 4) this.modifyOtherKeysLevel = Math.min(Number(level ?? 0), 2);
      return true;
    });
    parser.registerEscHandler({ final: 'c' }, () => {
      this.cursorShape = 0;
      this.modifyOtherKeysLevel = 0;
      return false;
    });
    parser.registerCsiHandler({ prefix: '>', final: 'q' }, () => {
      reply('\x1bP>|opspilot\x1b\\');
      return true;
    });
    for (const code of [10, 11] as const) {
      parser.registerOscHandler(code, (data) => {
        if (data === '?' && hostTerminalColours[code]) reply(`\x1b]${code};${hostTerminalColours[code]}\x1b\\`);
        return true;
      });
    }
    parser.registerOscHandler(52, (data) => {
      const base64 = /^[cpqs0-7]*;([A-Za-z0-9+/]+=*)$/.exec(data)?.[1];
      if (base64) this.onCopy(base64);
      return true;
    });
  }
}
