import type { InputModeView, KeyHint } from '../pane/snapshot.ts';

/** A widget that has keyboard focus until it closes. A handler returns false to forward its input to the shell. */
export interface InputMode {
  /** Only Enter or Esc closes it, because it may contain the reason for a high-risk command. */
  readonly isModal?: boolean;
  /** Whether it is rendered in the AI pane. With `isFullScreen`, the pane covers the shell. */
  readonly isInPane?: boolean;
  readonly isFullScreen?: boolean;
  /** It accepts text while the shell is visible, so a password meant for the shell could be typed into it. */
  readonly acceptsText?: boolean;
  handleText(typedText: string): boolean;
  handleKey(keyName: string): boolean;
  handlePaste(text: string): boolean;
  /** Negative `rows` scrolls up. */
  scrollBy?(rows: number): void;
  /** Removes the word that is being typed, which may be the start of a password. */
  discardRecentText?(): void;
  /** Closes it as Esc does. */
  cancel?(): void;
  getView(): InputModeView | undefined;
  /** The status bar content, for a mode that renders nothing in the pane. */
  getStatusBar?(): { message?: string; hints: KeyHint[] };
}

export const CANCEL_KEYS = ['escape', 'ctrl-c'];

export const ENTER_KEYS = ['enter', 'ctrl-j'];
