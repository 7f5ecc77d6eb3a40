import type { TextRow } from '../emulator/buffer-text.ts';
import type { LineMarker } from '../emulator/line-markers.ts';
import type { SessionTarget, ShellEnvironment } from '../target.ts';

export type ExitStatus = number | 'unknown';

/** One line that the user typed while a command ran, and the rows where its echo could be. */
export interface TypedLine {
  text: string;
  /** When its last key was pressed. */
  lastKeyAt: number;
  startMarker: LineMarker;
  /** The row after the last. */
  endMarker: LineMarker;
  /** What the cursor's line showed at its first key. */
  typingContext: TypingContext;
  /** A password prompt appeared soon after it. */
  precedesPasswordPrompt?: boolean;
}

/** `ahead` is no prompt of any kind, `command` is an inner shell's prompt, and `password` has a password prompt's shape. */
export type TypingContext = 'ahead' | 'command' | 'password' | 'other';

/** A command and the rows that it printed. Text that no command printed is a block without one. */
export interface CommandBlock {
  command: string | undefined;
  readonly target: SessionTarget | undefined;
  readonly approved: boolean;
  /** When it began, by `Date.now()`. */
  readonly startedAt: number;
  /** The row where the command was typed. */
  readonly promptMarker: LineMarker | undefined;
  readonly startMarker: LineMarker;
  /** The row after the last. */
  endMarker?: LineMarker;
  status?: ExitStatus;
  /** No newline ended it, so zsh has marked its last line and padded that out to the next row. */
  hasZshEndMarker?: boolean;
  /** Some of it was printed at a prompt that nobody has identified, so it may come from any host. */
  unidentified: boolean;
  /** The row where Enter was last pressed at such a prompt. */
  lastEnterMarker?: LineMarker;
  /** The lines entered at such prompts, as they were echoed: after their prompt, unless they were typed ahead of it. */
  readonly enteredLines: string[];
  /** It ran on the alternate screen, as inside a multiplexer, and so has no scrollback here. */
  readonly multiplexed: boolean;
  /** What the shell had reported when it began. */
  readonly facts: ShellEnvironment;
  /** Why its rows are not all that the command printed, as a sentence for the model. */
  omission?: string;
  /** What pagers displayed on the alternate screen. It is emptied once the block has closed. */
  readonly pagedRows: TextRow[];
  /** A credential store that one of its paths turned out to lead to. Its output is then quarantined. */
  credentialPath?: string;
  /** What ran in the background when it began, and may have printed among its rows. */
  readonly jobs: string;
  readonly typedLines: TypedLine[];
}
