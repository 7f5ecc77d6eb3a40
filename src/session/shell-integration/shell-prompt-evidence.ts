// Tells a shell's prompt from a program's question without typing anything, and without a word list of any language.
import type { TerminalSession } from '../session.ts';
import { readTextBeforeCursor } from './prompt-detection.ts';

export interface PromptEvidence {
  /** The text before the cursor, within its pane. */
  promptText: string;
  /** Bracketed paste is on. `read -e` and many REPLs turn it on too, and dash, ash and bash before 5.1 do not. */
  hasLineEditor: boolean;
  /** The same prompt came back after Ctrl-C, which ends a script. */
  survivedInterrupt: boolean;
  /** The last line entered at another prompt. Undefined if this is the first prompt of the connection. */
  launchLine: string | undefined;
}

/** Only the end of a longer prompt is examined. */
const MAX_PROMPT_LENGTH = 200;
/** psql, Python, irb, gdb, MySQL, SQLite, redis-cli, sftp, and a switch in configuration mode. */
const CLIENT_PROMPT_PATTERN =
  /^(\S*\w=[*!]?[#>]|>>>|irb\b.*>|\((gdb|Pdb)\)|(mysql|sqlite|s?ftp|SQL|(MariaDB|MySQL) \[.*\]|[\w.-]+:\d{4,5}(\[\d+\])?)>|\S+\(config.*\)#)$/;
/** A percentage, a bar, a question, an ellipsis or the end of a sentence. */
const NON_PROMPT_SUFFIX_PATTERN = /((^|[\s([])[\d.]+%|###|[?？؟!！.。…:：])$/;
/** `user@host`, or a word that starts a path. */
const LOCATION_PATTERN = /[\w.-]@[\w.-]|(^|[\s:([])[~/]/;
/** Three words in a row, a capitalised word before a space, a question, or a phrase in a script that has no spaces. */
const PROSE_PATTERN =
  /(^|\s)([[(<"']?[\p{L}\p{M}']+[\])>"',.]?\s+){2}[[(<"']?\p{L}|^\p{Lu}\p{Ll}+\s|[?？¿؟]|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{4}/u;
const SHELL_SIGIL_PATTERN = /[$#%]$/;
/** The arrows, chevrons, emoji and Powerline glyphs of prompt themes. */
const THEME_SYMBOL_SOURCE = '(?![\\0-\\x7f])[\\p{S}\\p{Co}❬-❱⟩»›λ]\\ufe0f?';
const THEME_PREFIX_PATTERN = new RegExp(`^${THEME_SYMBOL_SOURCE}`, 'u');
const THEME_SUFFIX_PATTERN = new RegExp(`${THEME_SYMBOL_SOURCE}$`, 'u');
const WORD_SUFFIX_PATTERN = /[\p{L}\p{M}\p{N}]$/u;
/** A command line that ends by starting an interactive shell, and gives it no script. */
const SHELL_LAUNCH_PATTERN = new RegExp(
  `(^|[\\s/'"])(${[
    '((ba|da|a|z|k|mk)?sh|fish|\\$SHELL)( +-[\\w-]+)*',
    '(ssh|mosh)( +-[BbcDEeFIiJLlmOoPpRSw] +\\S+| +-\\S+)* +[^\\s-]\\S*( +-p *\\d+)?',
    'su( +-\\w*)*( +[\\w.-]+)?',
    '(sudo|doas)( +-u +\\S+)? +-[A-Z]*[is](u +\\S+| +-u +\\S+)?',
  ].join('|')})['"]?\\s*$`,
);

export function isShellEvidence({ promptText, hasLineEditor, survivedInterrupt, launchLine }: PromptEvidence): boolean {
  const text = promptText.trim();
  if (CLIENT_PROMPT_PATTERN.test(text)) return false;
  const hasPromptSuffix = !NON_PROMPT_SUFFIX_PATTERN.test(text);
  const hasThemeSuffix = THEME_SUFFIX_PATTERN.test(text);
  const endsInWord = !hasThemeSuffix && WORD_SUFFIX_PATTERN.test(text);
  // A script can trap SIGINT and ask again.
  if (survivedInterrupt && (hasLineEditor || (hasPromptSuffix && !endsInWord))) return true;
  // Interactive libraries start a question with this mark.
  if (!hasPromptSuffix || text.startsWith('? ')) return false;

  const hasLocation = LOCATION_PATTERN.test(text);
  const hasSigil = SHELL_SIGIL_PATTERN.test(text);
  const isShellLaunch = launchLine === undefined || SHELL_LAUNCH_PATTERN.test(launchLine);
  if (PROSE_PATTERN.test(text)) {
    // The words may be the name of a directory, as in `My Files % `. `Ticket # ` asks for a number.
    const isDirectory = hasSigil && !text.endsWith(' #') && (hasLineEditor || isShellLaunch);
    return isDirectory || (hasLocation && hasSigil) || (hasLineEditor && hasThemeSuffix);
  }
  if (hasSigil) return true;
  if (endsInWord && !hasLineEditor) return false;
  if (hasLocation || (hasThemeSuffix && !/\p{L}{2}/u.test(text))) return true;
  if (hasLineEditor && (hasThemeSuffix || THEME_PREFIX_PATTERN.test(text))) return true;
  // `name> ` is a shell's prompt or a script's, so only the command that led to it can tell.
  return isShellLaunch;
}

/** A prompt that is redrawn may show another time or exit status. */
export const maskNumbers = (text: string): string => text.replace(/\d+/g, '0');

/** Whether the evidence on the screen and in the command history says that a shell is at the cursor. */
export function isShellPrompt({ emulator, shellTracker, commandHistory }: TerminalSession): boolean {
  const row = readTextBeforeCursor(emulator);
  const getPaneText = (line: string) => (emulator.isAlternateScreen ? line.slice(line.lastIndexOf('│') + 1) : line);
  const promptText = getPaneText(row).slice(-MAX_PROMPT_LENGTH);
  const { input } = shellTracker;
  const { enteredLines = [], command } = commandHistory.openBlock ?? {};
  const otherLine = enteredLines.findLast((line) => !maskNumbers(line).includes(maskNumbers(promptText).trim()));
  return isShellEvidence({
    promptText,
    hasLineEditor: emulator.modes.bracketedPasteMode,
    survivedInterrupt: input.wasInterrupted && maskNumbers(input.promptText) === maskNumbers(row),
    launchLine: otherLine ?? command,
  });
}
