import type { TerminalSession } from '../session.ts';
import { CONTINUATION_PROMPT_PATTERN, isBlankAfterCursor, readTextBeforeCursor } from './prompt-detection.ts';
import { maskQuotedText } from './quoted-text.ts';

/** A prompt character, then text that does not end in one: `user@host:~$ rm x`. */
const TEXT_AFTER_PROMPT_PATTERN = /[$#%>❯] +(?!.*[$#%>❯] ?$)\S/;
/** A trailing operator or keyword, a here-document, or a quote that is left once the closed ones are removed. */
const INCOMPLETE_COMMAND_PATTERN = /(\\|\|&?|&&|[{(]|\b(do|then))\s*(#.*)?$|[^<]<<[^<]|['"]/;

/** Whether the last line entered before `promptText` appeared is incomplete, so that this is PS2 whatever it looks like. */
function isAfterIncompleteCommand(enteredLines: readonly string[], promptText: string): boolean {
  const command = enteredLines.findLast((line) => line !== promptText.trimEnd()) ?? '';
  return INCOMPLETE_COMMAND_PATTERN.test(maskQuotedText(command));
}

/** Whether anything written at the cursor could merge with earlier input, by the keys forwarded and by the screen. */
export function hasPendingInput({ shellTracker, emulator, commandHistory }: TerminalSession): boolean {
  const { input } = shellTracker;
  if (shellTracker.state === 'typing' || input.hasHiddenState || input.awaitsEcho || !isBlankAfterCursor(emulator))
    return true;
  const row = readTextBeforeCursor(emulator);
  const line = emulator.isAlternateScreen ? row.slice(row.lastIndexOf('│') + 1) : row;
  // An SQL client can keep its statement after Ctrl-C. A shell cannot, so `> ` is then its primary prompt.
  if (input.wasInterrupted) return line !== '> ' && CONTINUATION_PROMPT_PATTERN.test(line);
  const wasErased = !input.isLiteral && input.endsInErase && row === input.promptText;
  return (
    !(input.isEmpty || wasErased) ||
    CONTINUATION_PROMPT_PATTERN.test(line) ||
    TEXT_AFTER_PROMPT_PATTERN.test(line) ||
    isAfterIncompleteCommand(commandHistory.openBlock?.enteredLines ?? [], line)
  );
}
