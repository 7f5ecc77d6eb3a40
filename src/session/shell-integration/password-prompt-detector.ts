import { setTimeout as sleep } from 'node:timers/promises';
import { findLineStart, readRows } from '../emulator/buffer-text.ts';
import type { TerminalEmulator } from '../emulator/emulator.ts';
import type { EchoMode, Transport } from '../transports/transport.ts';
import type { InputLine } from './input-line.ts';
import {
  detectInputPrompt,
  isAtPagerPrompt,
  PASSWORD_KEYWORD_PATTERN,
  readTextBeforeCursor,
} from './prompt-detection.ts';

/** ASCII, full-width, small, vertical, ratio, Khmer, Ethiopic, Mongolian, Syriac and Armenian colons. */
const TRAILING_COLON_PATTERN = /[:：﹕︓∶꞉៖፥፦᠄܃-܉՝]$/u;
/** Spaces, bidirectional marks, and the characters that sudo's pwfeedback and pinentry print for each key. */
const PROMPT_PADDING_PATTERN = /[\s\p{Cf}*•●]/u;
const TRAILING_WORD_PATTERN = /\p{L}.*[\p{L}\p{M}\p{N})\]'"»”?？؟>$#›＞]$/u;
/** A percentage, a size, a clock or a counter. */
const PROGRESS_PATTERN = /\d ?(%|[kMGT]i?B\b)|\d[:/]\d/;
/** A path, user@host, a host or database name with digits or punctuation, or the prompt of a common client. */
const KNOWN_COMMAND_PROMPT_PATTERN =
  /[/~\\]|@[\w.-]+(?: \S+\]|[:\]]\S*)? ?[>$#]$|^[\w.:()[\]-]*[\d.:=(-][\w.:=()[\]*!-]*[>$#]$|^(?:mysql|mariadb|mongo|sqlite|sql|rman|cqlsh|redis|s?ftp|lftp|telnet|ldap|gdb|irb|grub|kadmin|virsh|test|ps|sh|bash)\b[^:]*[>$#]$/i;
const BARE_SIGN_PATTERN = /^ *[>›❯»?]{0,3}$/;
/** A log line, an assignment or a command line. */
const NON_PROMPT_LINE_PATTERN = /\d:\d\d|=|[$#%] /;
/** Only the end of a longer line is examined. */
const MAX_PROMPT_ROWS = 3;
const MAX_PROMPT_LENGTH = 200;
/** Minimum silence in ms after a colon. A read from a stream of output can end on any character. */
const COLON_IDLE_THRESHOLD_MS = 40;
/** Minimum silence in ms after any other partial line. */
const PARTIAL_LINE_IDLE_THRESHOLD_MS = 250;

export interface PasswordPrompt {
  /** A prompt is displayed and the terminal's own modes confirm it. */
  isCertain: boolean;
  /** It ends in `>`, as the prompt of a switch or of an unknown client does too. */
  mayBeCommandPrompt: boolean;
  /** Stays the same while the user's decision that this is no password prompt should hold. */
  id: string;
}

function trimPadding(line: string): string {
  let end = line.length;
  while (end > 0 && PROMPT_PADDING_PATTERN.test(line.charAt(end - 1))) end--;
  return line.slice(0, end);
}

/** Detects a password prompt in any language: from termios on a local PTY, and otherwise from the cursor's line. */
export class PasswordPromptDetector {
  readonly #emulator: TerminalEmulator;
  readonly #input: InputLine;
  #transport: Pick<Transport, 'readEchoMode'> = {};
  /** Undefined if output has arrived since it was read. */
  #echoMode: EchoMode | undefined;
  #pendingEchoModeRead: Promise<void> | undefined;
  #lastOutputAt = 0;

  constructor(emulator: TerminalEmulator, input: InputLine) {
    this.#emulator = emulator;
    this.#input = input;
  }

  attachTransport(transport: Pick<Transport, 'readEchoMode'>): void {
    this.#transport = transport;
    this.handleOutput();
  }

  handleOutput(): void {
    this.#echoMode = this.#transport.readEchoMode ? undefined : 'raw';
    this.#lastOutputAt = performance.now();
  }

  /** Whether `detectPrompt` could give another result after `refreshEchoMode`. */
  get isStale(): boolean {
    return this.#echoMode === undefined || performance.now() - this.#lastOutputAt < COLON_IDLE_THRESHOLD_MS;
  }

  /** Reads the echo mode again, and waits until the latest output is old enough to be a prompt. */
  async refreshEchoMode(): Promise<void> {
    await sleep(Math.max(0, this.#lastOutputAt + COLON_IDLE_THRESHOLD_MS + 5 - performance.now()));
    // A relay such as ssh prints something when it leaves raw mode.
    if (this.#echoMode !== 'raw') this.#pendingEchoModeRead ??= this.#readEchoMode();
    await this.#pendingEchoModeRead;
  }

  async #readEchoMode(): Promise<void> {
    const outputAt = this.#lastOutputAt;
    const mode = await this.#transport.readEchoMode?.();
    this.#pendingEchoModeRead = undefined;
    if (outputAt === this.#lastOutputAt) this.#echoMode = mode ?? 'raw';
  }

  /** The logical line up to the cursor, without trailing padding. */
  get promptText(): string {
    const { activeBuffer: buffer } = this.#emulator;
    const row = buffer.ybase + buffer.y;
    const wrappedRows = readRows(buffer, Math.max(findLineStart(buffer, row), row - MAX_PROMPT_ROWS), row);
    const line = wrappedRows.map(({ text }) => text).join('') + readTextBeforeCursor(this.#emulator);
    return trimPadding(line).slice(-MAX_PROMPT_LENGTH);
  }

  /** Whether the cursor's line alone suggests a password prompt. */
  get hasPromptShape(): boolean {
    const shape = this.#classifyLine(this.promptText);
    return shape !== undefined && shape !== 'sign';
  }

  detectPrompt(): PasswordPrompt | undefined {
    const text = this.promptText;
    const shape = this.#classifyLine(text);
    const isLabelled = shape !== undefined && PASSWORD_KEYWORD_PATTERN.test(text);
    const mode = this.#echoMode;
    const silenceMs = performance.now() - this.#lastOutputAt;
    const isQuiet = silenceMs >= (shape === 'colon' ? COLON_IDLE_THRESHOLD_MS : PARTIAL_LINE_IDLE_THRESHOLD_MS);
    if (!isLabelled && mode !== 'hidden' && !(mode === 'raw' && shape && isQuiet)) return undefined;
    return {
      isCertain: shape === 'colon' && (mode === 'hidden' || (isLabelled && mode === undefined)),
      mayBeCommandPrompt: shape === 'sign' && mode !== 'hidden',
      id: `${this.#input.submitCount} ${shape === 'colon' || isLabelled ? text : mode}`,
    };
  }

  #classifyLine(text: string): 'colon' | 'partial' | 'sign' | undefined {
    const emulator = this.#emulator;
    const { text: typed, isLiteral, promptText } = this.#input;
    if (isAtPagerPrompt(emulator)) return undefined;
    const typedTail = trimPadding(typed).slice(-MAX_PROMPT_LENGTH / 2);
    const isUnchanged = text !== '' && text.endsWith(trimPadding(promptText));
    // The user can see what they type, and the line ends in their text and not in a prompt.
    if (typedTail && text.endsWith(typedTail) && !isUnchanged) return undefined;
    if (TRAILING_COLON_PATTERN.test(text)) return 'colon';
    if (BARE_SIGN_PATTERN.test(text) && this.#isAfterPromptLine(text)) return 'partial';
    if (typedTail && isLiteral && promptText.trim() && isUnchanged && !emulator.isCursorHidden) return 'partial';
    if (emulator.isAlternateScreen && this.#isInDialogField()) return 'partial';
    if (!TRAILING_WORD_PATTERN.test(text) || PROGRESS_PATTERN.test(text) || emulator.isCursorHidden) return undefined;
    if (emulator.isAlternateScreen && !this.#isAtEndOfText()) return undefined;
    const promptKind = detectInputPrompt(emulator);
    const isCommandPrompt = promptKind === 'prompt' || (promptKind === 'screen' && text.endsWith('>'));
    const isLabelled = /[>?]$/.test(text) && PASSWORD_KEYWORD_PATTERN.test(text) && !/[/~@]/.test(text);
    const isConfirmation = promptKind === 'question' && /\by(es)?\/n/i.test(text);
    if (isCommandPrompt && !isLabelled) return this.#classifyCommandPrompt(text);
    return isConfirmation || /[$#]$/.test(text) ? undefined : 'partial';
  }

  /** `sudo -p` and `read -p` can end a password prompt in `> `, so the sign alone does not make `text` a command prompt. */
  #classifyCommandPrompt(text: string): 'partial' | 'sign' | undefined {
    const { activeBuffer: buffer, modes, isAlternateScreen } = this.#emulator;
    const hasLineEditor = modes.bracketedPasteMode && !isAlternateScreen;
    if (hasLineEditor || KNOWN_COMMAND_PROMPT_PATTERN.test(text)) return undefined;
    const hasEchoedInput = readRows(buffer, buffer.ybase, buffer.ybase + buffer.y).some(
      (row) => row.text.startsWith(text) && trimPadding(row.text).length > text.length,
    );
    if (hasEchoedInput) return undefined;
    if (/\P{ASCII}/u.test(text.replace(/\P{L}/gu, '')) || PASSWORD_KEYWORD_PATTERN.test(text)) return 'partial';
    return text.endsWith('>') ? 'sign' : undefined;
  }

  /** A script may print its prompt with `echo`, and read on the next row, after nothing or the bare `sign`. */
  #isAfterPromptLine(sign: string): boolean {
    const { activeBuffer: buffer } = this.#emulator;
    const [previous] = readRows(buffer, buffer.ybase + buffer.y - 1, buffer.ybase + buffer.y);
    const text = trimPadding(previous?.text ?? '');
    // The row above a shell's continuation prompt is the command, which has a prompt sign of its own.
    if (sign && /[$#%>] /.test(text)) return false;
    if (TRAILING_COLON_PATTERN.test(text)) return true;
    return PASSWORD_KEYWORD_PATTERN.test(text) && !NON_PROMPT_LINE_PATTERN.test(text);
  }

  /** pinentry and whiptail draw an empty field as underscores. */
  #isInDialogField(): boolean {
    const { cursorLine, activeBuffer: buffer } = this.#emulator;
    return cursorLine?.translateToString(true, buffer.x, buffer.x + 4) === '____';
  }

  /** True in a multiplexer's pane, where only the status line follows a prompt, and false in an editor. */
  #isAtEndOfText(): boolean {
    const { activeBuffer: buffer, rows } = this.#emulator;
    return readRows(buffer, buffer.y + 1, Math.min(buffer.y + 2, rows - 1)).every(
      ({ text }) => !text.slice(0, buffer.x).trim(),
    );
  }
}
