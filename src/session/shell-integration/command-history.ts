import { findLineStart, formatPlainText, readRows } from '../emulator/buffer-text.ts';
import type { TerminalEmulator } from '../emulator/emulator.ts';
import type { CommandBlock, ExitStatus, TypedLine, TypingContext } from './command-block.ts';
import { EnteredLineRecorder } from './entered-line-recorder.ts';
import { OmissionTracker } from './omission-tracker.ts';
import { EMPTY_SHELL_ENVIRONMENT } from './shell-registry.ts';
import { stripEscapeSequences } from './typed-key-tracker.ts';

/** As many commands as can be jumped to. */
const MAX_BLOCKS = 300;
/** A paste can have many thousands of lines. */
const MAX_TYPED_LINES = 200;
/** A password prompt can come this many rows after the echo of a password typed too early. */
export const MAX_ROWS_TO_PASSWORD_PROMPT = 50;
/** Over a slow link, a key's echo can arrive this much later. */
const MAX_ECHO_DELAY_MS = 1000;

export const stripEndMarker = (block: CommandBlock, text: string) =>
  block.hasZshEndMarker ? text.replace(/[%#]$/, '') : text;

export class CommandHistory {
  readonly blocks: CommandBlock[] = [];
  openBlock: CommandBlock | undefined;
  readonly enteredLines: EnteredLineRecorder;
  readonly omissions: OmissionTracker;
  readonly #emulator: TerminalEmulator;
  readonly #onClose: (block: CommandBlock) => void;
  #currentTypedLine: TypedLine | undefined;
  /** The latest command's last line, if no newline ended it. The next prompt is drawn after it, or over it. */
  #unterminatedLine: { block: CommandBlock; text: string } | undefined;

  constructor(emulator: TerminalEmulator, onClose: (block: CommandBlock) => void, isEditingLine: () => boolean) {
    this.enteredLines = new EnteredLineRecorder(emulator);
    this.omissions = new OmissionTracker(emulator, () => this.openBlock, isEditingLine);
    this.#emulator = emulator;
    this.#onClose = onClose;
  }

  /** `from` and `prompt` are lines; a block starts at the cursor's unless told otherwise. */
  beginBlock(
    block: Partial<
      Pick<CommandBlock, 'command' | 'target' | 'approved' | 'multiplexed' | 'facts' | 'jobs' | 'unidentified'>
    >,
    prompt?: number,
    from?: number,
  ) {
    this.closeBlock('unknown');
    const { markers } = this.#emulator;
    this.openBlock = {
      command: undefined,
      target: undefined,
      approved: false,
      multiplexed: false,
      unidentified: false,
      facts: EMPTY_SHELL_ENVIRONMENT,
      jobs: '',
      ...block,
      startedAt: Date.now(),
      promptMarker: prompt === undefined ? undefined : markers.createMarker(prompt),
      startMarker: markers.createMarker(from),
      typedLines: [],
      enteredLines: [],
      pagedRows: [],
    };
    this.enteredLines.reset(this.openBlock.enteredLines);
    this.omissions.handleBlockBegin(this.openBlock);
    this.blocks.push(this.openBlock);
    const old = this.blocks.length > MAX_BLOCKS ? this.blocks.shift() : undefined;
    markers.releaseMarkers(old?.promptMarker, old?.startMarker, old?.endMarker, old?.lastEnterMarker);
  }

  /** `to` is the line after the block's last. */
  closeBlock(status: ExitStatus, to = this.#getOutputEndRow()): void {
    const block = this.openBlock;
    if (!block) return;
    this.enteredLines.collectEchoes();
    this.enteredLines.reset([]);
    this.omissions.handleBlockClose(block, to);
    this.openBlock = undefined;
    this.#currentTypedLine = undefined;
    block.status = status;
    block.endMarker = this.#emulator.markers.createMarker(to);
    if (block.command !== undefined) this.#recordUnterminatedLine(block, to);
    this.#onClose(block);
    block.pagedRows.length = 0;
    for (const { startMarker, endMarker } of block.typedLines.splice(0))
      this.#emulator.markers.releaseMarkers(startMarker, endMarker);
  }

  #recordUnterminatedLine(block: CommandBlock, to: number): void {
    const buffer = this.#emulator.normalBuffer;
    const cursor = buffer.ybase + buffer.y;
    block.hasZshEndMarker = block.target?.kind === 'zsh' && buffer.x === 0 && buffer.lines.get(cursor)?.isWrapped;
    const text =
      to > cursor || block.hasZshEndMarker
        ? formatPlainText(readRows(buffer, findLineStart(buffer, to - 1), to))
        : undefined;
    this.#unterminatedLine = text === undefined ? undefined : { block, text: stripEndMarker(block, text) };
  }

  /** The latest block that is a command. */
  get lastCommand(): CommandBlock | undefined {
    return this.blocks.findLast(({ command }) => command !== undefined);
  }

  /** The end of what a block printed, whatever the AI toggle says. It is for the user and for checks, never to be sent. */
  readOutput(block: CommandBlock, mostRows = Number.POSITIVE_INFINITY): string {
    const { markers, normalBuffer } = this.#emulator;
    const to = block.endMarker ? markers.getRow(block.endMarker) : normalBuffer.lines.length;
    const from = Math.max(markers.getRow(block.startMarker), to - mostRows);
    if (this.#unterminatedLine?.block !== block) return formatPlainText(readRows(normalBuffer, from, to));
    const last = { text: this.#unterminatedLine.text, wrapped: false, masked: false };
    return formatPlainText([...readRows(normalBuffer, from, findLineStart(normalBuffer, to - 1)), last]);
  }

  #getOutputEndRow(): number {
    const buffer = this.#emulator.normalBuffer;
    return buffer.ybase + buffer.y + (buffer.x > 0 ? 1 : 0);
  }

  /** A line has been entered at a prompt that nobody has identified. */
  recordUnidentifiedEnter(): void {
    const { markers, normalBuffer } = this.#emulator;
    if (!this.openBlock) return;
    this.openBlock.unidentified = true;
    markers.releaseMarkers(this.openBlock.lastEnterMarker);
    this.openBlock.lastEnterMarker = markers.createMarker(
      findLineStart(normalBuffer, normalBuffer.ybase + normalBuffer.y),
    );
  }

  /** Records keys typed while a command runs, unless they cannot be a password. */
  recordKeys(keys: string, context: TypingContext): void {
    const { markers, isAlternateScreen } = this.#emulator;
    if (!this.openBlock || (context === 'command' && !this.openBlock.approved)) return;
    // An editor cannot be told from an unidentified multiplexer, so only a password prompt gets this text masked.
    const isFullScreen = isAlternateScreen && !this.openBlock.multiplexed;
    if (isFullScreen && (context === 'other' || this.openBlock.approved)) return;
    const typedAt = isFullScreen && context === 'ahead' ? 'other' : context;
    const at = performance.now();
    if (this.#currentTypedLine) this.#currentTypedLine.lastKeyAt = at;
    for (const part of stripEscapeSequences(keys).split(/([\x00-\x1f\x7f])/)) {
      if (part === '\x7f' || part === '\b') {
        if (this.#currentTypedLine)
          this.#currentTypedLine.text = [...this.#currentTypedLine.text].slice(0, -1).join('');
      } else if (part < ' ') {
        if (part) this.#currentTypedLine = undefined;
      } else if (this.#currentTypedLine) this.#currentTypedLine.text += part;
      else {
        this.#currentTypedLine = {
          text: part,
          lastKeyAt: at,
          startMarker: markers.createMarker(),
          endMarker: markers.createMarker(),
          typingContext: typedAt,
        };
        this.openBlock.typedLines.push(this.#currentTypedLine);
        const old = this.openBlock.typedLines.length > MAX_TYPED_LINES ? this.openBlock.typedLines.shift() : undefined;
        markers.releaseMarkers(old?.startMarker, old?.endMarker);
      }
    }
  }

  /** A password prompt is displayed, so a line that was typed shortly before it may be a password. */
  handlePasswordPrompt(): void {
    const { markers } = this.#emulator;
    for (const line of this.openBlock?.typedLines ?? []) {
      line.precedesPasswordPrompt ||=
        this.#getOutputEndRow() - markers.getRow(line.startMarker) <= MAX_ROWS_TO_PASSWORD_PROMPT;
    }
  }

  handleOutput(): void {
    this.enteredLines.collectEchoes();
    for (const line of this.openBlock?.typedLines ?? []) {
      if (performance.now() - line.lastKeyAt < MAX_ECHO_DELAY_MS)
        this.#emulator.markers.moveMarker(line.endMarker, this.#getOutputEndRow());
    }
  }
}
