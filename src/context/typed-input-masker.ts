import { joinWrappedRows, maskRows, readRows, type TextRow } from '../session/emulator/buffer-text.ts';
import type { TerminalEmulator } from '../session/emulator/emulator.ts';
import type { CommandBlock, TypedLine } from '../session/shell-integration/command-block.ts';
import { MAX_ROWS_TO_PASSWORD_PROMPT } from '../session/shell-integration/command-history.ts';
import { PASSWORD_PROMPT_PATTERN } from '../session/shell-integration/prompt-detection.ts';
import { HIDDEN_TEXT_MARKER } from './capture.ts';

/** Shorter typed text would match too much unrelated text, so its row is hidden instead. */
const MIN_MASKED_LENGTH = 4;
/** In later blocks, text shorter than this is masked only as a whole word: `date` is also part of `update`. */
const MIN_SUBSTRING_MASK_LENGTH = 8;
const MAX_TRACKED_LINES = 50;

function isSubsequence(part: string, whole: string): boolean {
  let from = 0;
  return [...part].every((character) => {
    from = whole.indexOf(character, from) + 1;
    return from > 0;
  });
}

/** `rows` start at the row where `line` was typed. */
function mayBePassword({ text, typingContext, precedesPasswordPrompt }: TypedLine, rows: readonly TextRow[]): boolean {
  const isUnechoedAnswer =
    typingContext === 'password' &&
    text.length >= MIN_MASKED_LENGTH &&
    !joinWrappedRows(rows)[0]?.text.includes(text.trim());
  return isUnechoedAnswer || precedesPasswordPrompt || rows.some((row) => PASSWORD_PROMPT_PATTERN.test(row.text));
}

/** What the user types while a command runs may be a password, typed before its prompt turned echo off. */
export class TypedInputMasker {
  readonly #emulator: TerminalEmulator;
  readonly #lines = new Map<string, CommandBlock>();
  /** Lines typed ahead with no sign of a password prompt. They are masked only in the block that they were typed in. */
  readonly #typedAhead = new WeakMap<CommandBlock, Set<string>>();

  constructor(emulator: TerminalEmulator) {
    this.#emulator = emulator;
  }

  /** Takes every line typed under an approved command, and under the user's own those that may be a password. */
  recordTypedLines(block: CommandBlock): void {
    const { markers, normalBuffer } = this.#emulator;
    for (const line of block.typedLines) {
      const first = Math.max(markers.getRow(line.startMarker), 0);
      if (line.text === '') continue;
      const rows = block.approved ? [] : readRows(normalBuffer, first, first + MAX_ROWS_TO_PASSWORD_PROMPT);
      if (!block.approved && !mayBePassword(line, rows)) {
        this.#recordTypedAhead(block, line, rows);
        continue;
      }
      this.#maskEcho(line, first);
      if (line.text.trim().length >= MIN_MASKED_LENGTH) this.#lines.set(line.text.trim(), block);
    }
    for (const old of [...this.#lines.keys()].slice(0, -MAX_TRACKED_LINES)) this.#lines.delete(old);
  }

  /** A prompt that finds its answer already typed does not wait, and so is never detected. */
  #recordTypedAhead(block: CommandBlock, line: TypedLine, rows: readonly TextRow[]): void {
    const typed = line.text.trim();
    const isCommand = rows.some(({ text }) => text.endsWith(typed) && /[$#%>❯] $/.test(text.slice(0, -typed.length)));
    if (line.typingContext !== 'ahead' || isCommand || typed.length < MIN_MASKED_LENGTH) return;
    this.#typedAhead.set(block, (this.#typedAhead.get(block) ?? new Set<string>()).add(typed));
  }

  /** Hides an echo where replacing its text would not: it is too short, or output has broken it up. */
  #maskEcho({ text, endMarker }: TypedLine, first: number): void {
    const buffer = this.#emulator.normalBuffer;
    const rows = readRows(buffer, first, this.#emulator.markers.getRow(endMarker));
    const shown = rows.map((row) => (row.wrapped ? '' : '\n') + row.text).join('');
    if (text.length >= MIN_MASKED_LENGTH && shown.includes(text)) return;
    const row = rows.findIndex((each) => each.text.includes(text));
    if (row >= 0) maskRows(buffer, first + row, first + row + 1);
    else if (isSubsequence(text.replaceAll(' ', ''), shown)) maskRows(buffer, first, first + rows.length);
  }

  /** `block` is the one that `text` comes from. */
  maskText(text: string, block?: CommandBlock): string {
    let masked = text;
    const replace = (typed: string, anywhere: boolean) => {
      masked = masked.replaceAll(typed, (found, at: number, all: string) =>
        anywhere || !/\w/.test(all.charAt(at - 1) + all.charAt(at + found.length)) ? HIDDEN_TEXT_MARKER : found,
      );
    };
    for (const [typed, typedIn] of this.#lines)
      replace(typed, typedIn === block || typed.length >= MIN_SUBSTRING_MASK_LENGTH);
    for (const typed of (block && this.#typedAhead.get(block)) ?? [])
      replace(typed, typed.length >= MIN_SUBSTRING_MASK_LENGTH);
    return masked;
  }
}
