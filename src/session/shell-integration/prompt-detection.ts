import { hasTextBelowCursor } from '../emulator/buffer-text.ts';
import { isCellInverse } from '../emulator/cells.ts';
import type { TerminalEmulator } from '../emulator/emulator.ts';

/** What a program that has gone quiet seems to want from the user. */
export type InputPromptKind = 'password' | 'pager' | 'question' | 'screen' | 'prompt';

/** These mark a password prompt even if it echoes. `PasswordPromptDetector` detects the others, in any language. */
export const PASSWORD_KEYWORD_PATTERN =
  /(pass(word|phrase|code|wort)|\b(pin|token|(verification|one-time|otp|mfa) code|mot de passe))\b/i;
export const PASSWORD_PROMPT_PATTERN = new RegExp(`${PASSWORD_KEYWORD_PATTERN.source}.*[:：]`, 'i');
const ZSH_PARSER_STATE =
  '([bd]?quote|cmd(and|or|subst)|heredocd?|(err)?pipe|for(each)?|while|until|repeat|select|case|if|then|else|elif(-then)?|function|subsh|cursh|math(subst)?|cond|array|brace(param)?)';
/** The secondary prompts of sh and zsh, of psql, of mysql, sqlite3, cqlsh and Python, and of SQL*Plus and ClickHouse. */
export const CONTINUATION_PROMPT_PATTERN = new RegExp(
  [
    `^(${ZSH_PARSER_STATE}( ${ZSH_PARSER_STATE})*)?> $`,
    '^\\w[\\w.-]*[-\'"($*][*!?]?[#>] $',
    '^ *((-|[\'"`]|/\\*|\\(x\\d+\\.*|\\S* ?\\.{3})>|\\.{3}) $',
    '^( +\\d+ |:-\\]) $',
  ].join('|'),
);
const PAGER_PROMPT_PATTERN = /^(:|\(END\)|lines \d+-\d+.*|.*\(press h for help.*)\s*$|--\s?More\s?--|\(END\)\s*$/i;
const QUESTION_PROMPT_PATTERN = /([[(]y(es)?\/n(o)?\b.*[\])].{0,3}|\?|Enter a value:)\s*$/i;
/** A shell without line editing, a database client, or a switch. A progress bar's `50%` or `###` is none of them. */
const COMMAND_PROMPT_PATTERN = /(^|[^#>])[$#>] $|^[A-Za-z][\w().:@/-]*[#>]$/;

export function readTextBeforeCursor(emulator: TerminalEmulator): string {
  return emulator.cursorLine?.translateToString(false, 0, emulator.activeBuffer.x) ?? '';
}

/** Unlike a continuation prompt, a database client or a switch. */
export const hasShellPromptSuffix = (emulator: TerminalEmulator): boolean =>
  /[$#%❯] $/.test(readTextBeforeCursor(emulator));

/** A right-hand prompt stands well clear of the cursor; the rest of a typed line does not. */
export function isBlankAfterCursor(emulator: TerminalEmulator): boolean {
  return !emulator.cursorLine?.translateToString(true, emulator.activeBuffer.x, emulator.activeBuffer.x + 8).trim();
}

/** Whether a pager's prompt ends at `column` of the cursor's row. In any language, less and more draw it in reverse video. */
export function isAtPagerPrompt(emulator: TerminalEmulator, column = emulator.activeBuffer.x): boolean {
  const { cursorLine, activeBuffer, isAlternateScreen, modes } = emulator;
  if (!cursorLine || (modes.bracketedPasteMode && !isAlternateScreen)) return false;
  const line = cursorLine.translateToString(false, 0, column);
  // less prints no space after its colon, unlike a password prompt that wraps at the margin.
  if (PAGER_PROMPT_PATTERN.test(line)) return line !== ': ';
  const isInverse = (index: number) => isCellInverse(cursorLine, index);
  const isLastRow = !isAlternateScreen || !hasTextBelowCursor(activeBuffer);
  return line.trim().length > 1 && isLastRow && isInverse(0) && isInverse(line.trimEnd().length - 1);
}

export function detectInputPrompt(emulator: TerminalEmulator): InputPromptKind | undefined {
  const line = readTextBeforeCursor(emulator);
  const editing = emulator.modes.bracketedPasteMode && !emulator.isAlternateScreen;
  if (PASSWORD_PROMPT_PATTERN.test(line) && /[:：]\s*$/.test(line)) return 'password';
  if (editing) return 'prompt';
  if (isAtPagerPrompt(emulator)) return 'pager';
  if (emulator.isAlternateScreen) return 'screen';
  if (QUESTION_PROMPT_PATTERN.test(line)) return 'question';
  return COMMAND_PROMPT_PATTERN.test(line) ? 'prompt' : undefined;
}

/** Whether `line` is the prompt `first` again, perhaps in another mode, and not its continuation prompt. */
export function isSamePrompt(first: string, line: string): boolean {
  const stem = /^[\w.:@]*/.exec(first)?.[0] ?? '';
  if (line === first) return true;
  // A second `#` or `>` is part of a statement that was typed ahead.
  const hasTypedText = line.split(/[#>]/).length > Math.max(first.split(/[#>]/).length, 2);
  const isPrimary = /[^-'"(\s][#>] ?$/.test(line) && !CONTINUATION_PROMPT_PATTERN.test(line);
  return stem !== '' && line.startsWith(stem) && isPrimary && !hasTypedText;
}
