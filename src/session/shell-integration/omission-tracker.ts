import { hasText, hasTextBelowCursor, readScreenRows, type TextRow } from '../emulator/buffer-text.ts';
import type { TerminalEmulator } from '../emulator/emulator.ts';
import { isShell } from '../target.ts';
import type { CommandBlock } from './command-block.ts';
import { isAtPagerPrompt, readTextBeforeCursor } from './prompt-detection.ts';
import { maskQuotedText } from './quoted-text.ts';

/** In order of precedence: a pager also uses the alternate screen, or overwrites its prompt. */
const OMISSION_MESSAGES = {
  multiplexer:
    'This is only the visible screen of a terminal multiplexer: output may have scrolled off it, and it may show other commands. Tabs appear as spaces.',
  pager:
    'The output went through a pager, so it may be incomplete: lines that were not displayed are missing, and others may be repeated or cut at the screen width. Tabs may appear as spaces.',
  fullScreen: 'A full-screen program or pager ran, and what it displayed before it exited was not captured.',
  overwritten: 'Text on the screen was cleared or overwritten while this ran, so earlier output may be missing.',
  redirected: 'The command redirects standard output, so what it wrote there is not shown.',
  background: 'The command started a background job, whose later output is not shown.',
};
const OMISSION_PRECEDENCE = Object.values(OMISSION_MESSAGES);

/** Whether output was displayed somewhere else than in the block's rows. A progress meter or a redirection does not count. */
export const hasUncapturedScreens = ({ omission }: CommandBlock): boolean =>
  omission === OMISSION_MESSAGES.multiplexer ||
  omission === OMISSION_MESSAGES.pager ||
  omission === OMISSION_MESSAGES.fullScreen;

const ALTERNATE_SCREEN_MODES = [47, 1047, 1049];
const MAX_PAGED_ROWS = 2000;
const STDOUT_REDIRECTION_PATTERN = /(^|[^2-9<>])>[>|]?\s*(?!\/dev\/(tty|std))[^\s&(>]/;
const BACKGROUND_OPERATOR_PATTERN = /[^&<>|;]&(?![&>])/;

/** Appends the rows of `screen` that do not overlap the end of `rows`. */
function appendScreen(rows: TextRow[], screen: readonly TextRow[]): void {
  const isOverlap = (length: number) =>
    screen.slice(0, length).every(({ text }, index) => text === rows[rows.length - length + index]?.text);
  let overlap = Math.min(rows.length, screen.length);
  while (!isOverlap(overlap)) overlap--;
  rows.push(...screen.slice(overlap));
}

/** Sets `CommandBlock.omission` when the block's rows are not all that its command printed, and keeps a pager's screens. */
export class OmissionTracker {
  readonly #emulator: TerminalEmulator;
  readonly #getOpenBlock: () => CommandBlock | undefined;
  /** The screens of the pager that is running on the alternate screen. */
  #pagedRows: TextRow[] = [];

  /** While `isEditingLine`, text is overwritten by a line editor and not by a command. */
  constructor(emulator: TerminalEmulator, getOpenBlock: () => CommandBlock | undefined, isEditingLine: () => boolean) {
    this.#emulator = emulator;
    this.#getOpenBlock = getOpenBlock;
    emulator.onOverwrite = () => {
      const block = getOpenBlock();
      if (!block) return;
      const { cursorLine, activeBuffer, isAlternateScreen } = emulator;
      // A pager erases its prompt before it scrolls or exits.
      if (activeBuffer.x === 0) this.checkPager(cursorLine?.getTrimmedLength());
      // zsh and fish print a one-character marker after a command, and overwrite it.
      const isEndMarker = hasText(cursorLine, 0, 1) && !hasText(cursorLine, 1);
      if (!isAlternateScreen && !isEndMarker && !isEditingLine()) this.#recordOmission(block, 'overwritten');
    };
    emulator.terminal.parser.registerCsiHandler({ prefix: '?', final: 'l' }, (modes) => {
      if (emulator.isAlternateScreen && ALTERNATE_SCREEN_MODES.some((mode) => modes.includes(mode))) {
        this.#handleAlternateScreenExit();
      }
      return false;
    });
  }

  #recordOmission(block: CommandBlock, kind: keyof typeof OMISSION_MESSAGES): void {
    const current =
      block.omission === undefined ? OMISSION_PRECEDENCE.length : OMISSION_PRECEDENCE.indexOf(block.omission);
    if (OMISSION_PRECEDENCE.indexOf(OMISSION_MESSAGES[kind]) < current) block.omission = OMISSION_MESSAGES[kind];
  }

  handleBlockBegin(block: CommandBlock): void {
    this.#pagedRows = [];
    if (block.multiplexed) this.#recordOmission(block, 'multiplexer');
  }

  /** Records a pager whose prompt ends at `column` of the cursor's row, and its screen. */
  checkPager(column?: number): void {
    const emulator = this.#emulator;
    const block = this.#getOpenBlock();
    const { activeBuffer, cols, modes, cursorLine, isAlternateScreen } = emulator;
    // Editors and multiplexers turn bracketed paste on. Their screens are not kept.
    if (!block || block.multiplexed || modes.bracketedPasteMode || !isAtPagerPrompt(emulator, column)) return;
    this.#recordOmission(block, 'pager');
    const isPane = hasTextBelowCursor(activeBuffer) || cursorLine?.translateToString(true).includes('│');
    if (!isAlternateScreen || isPane || this.#pagedRows.length >= MAX_PAGED_ROWS) return;
    const screen = readScreenRows(activeBuffer, activeBuffer.y, cols);
    // less pads a short text with blank rows above it or with `~` rows below it.
    const isContent = ({ text }: TextRow) => !/^~?$/.test(text);
    appendScreen(this.#pagedRows, screen.slice(screen.findIndex(isContent), screen.findLastIndex(isContent) + 1));
  }

  #handleAlternateScreenExit(): void {
    const block = this.#getOpenBlock();
    const rows = this.#pagedRows.splice(0);
    if (!block) return;
    this.#recordOmission(block, 'fullScreen');
    if (block.pagedRows.length < MAX_PAGED_ROWS) block.pagedRows.push(...rows);
  }

  /** `endRow` is the row after the block's last. */
  handleBlockClose(block: CommandBlock, endRow: number): void {
    const emulator = this.#emulator;
    const { command, target } = block;
    if (command === undefined || !isShell(target?.kind ?? 'sh') || block.multiplexed) return;
    const startRow = emulator.markers.getRow(block.startMarker);
    if (emulator.isAlternateScreen) this.#recordOmission(block, 'fullScreen');
    else if (endRow < startRow || (!readTextBeforeCursor(emulator) && hasText(emulator.cursorLine, 1))) {
      this.#recordOmission(block, 'overwritten');
    }
    const unquoted = maskQuotedText(command);
    if (STDOUT_REDIRECTION_PATTERN.test(unquoted)) this.#recordOmission(block, 'redirected');
    if (BACKGROUND_OPERATOR_PATTERN.test(unquoted)) this.#recordOmission(block, 'background');
  }
}
