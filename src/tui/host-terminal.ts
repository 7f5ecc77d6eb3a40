import { writeSync } from 'node:fs';
import { encodeText, LEGACY_CHARSET, readTerminalText } from '../session/charset.ts';
import { hostTerminalColours } from '../session/emulator/terminal-request-handler.ts';
import type { TerminalSize } from '../session/transports/transport.ts';
import { detectCapabilities } from './capabilities.ts';

/** Pushes the title, enters the alternate screen, disables autowrap and enables bracketed paste. */
const SETUP_SEQUENCE = '\x1b[22;0t\x1b[?1049h\x1b[m\x1b[H\x1b[J\x1b[?7l\x1b[?2004h';
const RESTORE_SEQUENCE = '\x18\x1b[?2026l\x1b[m\x1b[r\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l\x1b[23;0t';
/**
 * Queries colours, margins and synchronized output. Every terminal responds to `DEVICE_ATTRIBUTES_QUERY`, which is sent
 * last and so ends the wait.
 */
const CAPABILITY_QUERIES = '\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[?69$p\x1b[?2026$p';
const DEVICE_ATTRIBUTES_QUERY = '\x1b[c';

/** Modes mirrored from the program in the shell pane, so that its key sequences need no translation. */
export interface HostTerminalModes {
  cursorKeys: boolean;
  keypad: boolean;
  focus: boolean;
  mouse: 'off' | 'drag' | 'any';
  modifiedKeys: number;
  cursorShape: number;
}

const DEFAULT_MODES: HostTerminalModes = {
  cursorKeys: false,
  keypad: false,
  focus: false,
  mouse: 'off',
  modifiedKeys: 0,
  cursorShape: 0,
};

const MOUSE_MODE_SEQUENCES = { off: '\x1b[?1006l', drag: '\x1b[?1002h\x1b[?1006h', any: '\x1b[?1003h\x1b[?1006h' };

function encodeModeChanges(current: HostTerminalModes, next: HostTerminalModes): string {
  let output = '';
  if (next.cursorKeys !== current.cursorKeys) output += next.cursorKeys ? '\x1b[?1h' : '\x1b[?1l';
  if (next.keypad !== current.keypad) output += next.keypad ? '\x1b=' : '\x1b>';
  if (next.focus !== current.focus) output += next.focus ? '\x1b[?1004h' : '\x1b[?1004l';
  if (next.mouse !== current.mouse) output += `\x1b[?1003l\x1b[?1002l${MOUSE_MODE_SEQUENCES[next.mouse]}`;
  if (next.modifiedKeys !== current.modifiedKeys)
    output += next.modifiedKeys ? `\x1b[>4;${next.modifiedKeys}m` : '\x1b[>4m';
  if (next.cursorShape !== current.cursorShape) output += `\x1b[${next.cursorShape} q`;
  return output;
}

/** A serial line reports no size. */
export const getHostTerminalSize = (): TerminalSize => ({
  cols: process.stdout.columns || 80,
  rows: process.stdout.rows || 24,
});

/** The terminal that opspilot itself runs in. */
export class HostTerminal {
  readonly capabilities = detectCapabilities(process.env);
  /** Query responses are outstanding, so the decoder waits longer for the rest of a partial escape sequence. */
  isAwaitingReplies = false;
  readonly input: ReturnType<typeof readTerminalText>;
  #modes = DEFAULT_MODES;
  #isActive = false;
  readonly #fd = process.stdout.fd;

  constructor(onInput: (text: string) => void) {
    this.input = readTerminalText(0, onInput);
  }

  enterFullScreen(): void {
    this.#isActive = true;
    this.input.setRawMode(true);
    // The Linux console and hardware terminals print queries that they do not support.
    const shouldQuery =
      this.capabilities.colours === 256 ||
      this.capabilities.colours === 'true' ||
      /^xterm/.test(process.env.TERM ?? '');
    this.isAwaitingReplies = true;
    this.write(SETUP_SEQUENCE + (shouldQuery ? CAPABILITY_QUERIES : '') + DEVICE_ATTRIBUTES_QUERY);
  }

  /** Safe to call at any time, including from an exit handler and after SIGHUP. */
  restoreTerminal(): void {
    if (!this.#isActive) return;
    this.#isActive = false;
    const closeLinkSequence = this.capabilities.supportsExtendedStyles ? '\x1b]8;;\x1b\\' : '';
    try {
      writeSync(this.#fd, closeLinkSequence + encodeModeChanges(this.#modes, DEFAULT_MODES) + RESTORE_SEQUENCE);
      this.input.setRawMode(false);
    } catch {
      // The terminal is closed, so there is nothing to restore.
    }
    this.#modes = DEFAULT_MODES;
  }

  write(text: string): void {
    if (!this.#isActive) return;
    // A one-byte write cannot be partial, so a key echo bypasses the overhead of the stream.
    if (text.length === 1 && !LEGACY_CHARSET) writeSync(this.#fd, text);
    else process.stdout.write(LEGACY_CHARSET ? encodeText(text) : text);
  }

  /** Returns the escape sequences that change the terminal's modes to `modes`. */
  updateModes(modes: HostTerminalModes): string {
    const output = encodeModeChanges(this.#modes, modes);
    this.#modes = modes;
    return output;
  }

  /** Updates the capabilities from the `response` to a query. */
  handleQueryResponse(response: string): void {
    const [, code, colour = ''] = /^\x1b\](1[01]);(rgba?:[\da-f/]{5,19})/i.exec(response) ?? [];
    if (code) hostTerminalColours[Number(code) as 10 | 11] = colour;
    if (code === '11') {
      const [red = 0, green = 0, blue = 0] = colour
        .split(/[:/]/)
        .slice(1)
        .map((part) => Number.parseInt(part.charAt(0), 16));
      this.capabilities.hasLightBackground = 0.3 * red + 0.6 * green + 0.1 * blue > 8;
    }
    if (/^\x1b\[\?69;[12]\$y/.test(response)) this.capabilities.supportsMargins = true;
    if (/^\x1b\[\?2026;[12]\$y/.test(response)) this.capabilities.supportsSynchronizedOutput = true;
    if (/^\x1b\[\?[\d;]*c/.test(response)) this.isAwaitingReplies = false;
  }
}
