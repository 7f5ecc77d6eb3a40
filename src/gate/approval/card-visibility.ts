import type { KeyPress } from './key-press.ts';

/** About the time that it takes to notice that the screen has changed. */
export const MIN_CARD_DISPLAY_MS = 300;

/** Lines `from` up to `to` of a card's `total`, as they have just been written to the terminal. */
export interface VisibleCardRange {
  id: string;
  from: number;
  to: number;
  total: number;
}

/** Whether the user has had the chance to read the card. */
export class CardVisibilityTracker {
  #visibleRange: VisibleCardRange | undefined;
  #displayedLines = new Set<number>();
  #isVisible = false;
  #displayedAt = 0;
  #lastAttemptAt = Number.NEGATIVE_INFINITY;

  /** Call after each render, with undefined if no card is visible. */
  recordRender(visibleRange: VisibleCardRange | undefined, now: number): void {
    const wasVisible = this.#isVisible;
    this.#isVisible = visibleRange !== undefined;
    if (!visibleRange) return;
    const before = this.#visibleRange;
    if (before?.id !== visibleRange.id || before.total !== visibleRange.total) this.#displayedLines = new Set();
    const count = this.#displayedLines.size;
    for (let line = visibleRange.from; line < visibleRange.to; line++) this.#displayedLines.add(line);
    if (!wasVisible || this.#displayedLines.size !== count) this.#displayedAt = now;
    this.#visibleRange = visibleRange;
  }

  /** Records an approval attempt, and returns why it is refused. Attempts in quick succession are always refused. */
  checkApprovalAttempt(id: string | undefined, press: KeyPress): string | undefined {
    const isTooSoon = press.pressedAt - this.#lastAttemptAt < MIN_CARD_DISPLAY_MS;
    this.#lastAttemptAt = press.pressedAt;
    if (!press.isDeliberate) return 'Pasted or repeated keys do not approve.';
    if (!this.#isVisible || this.#visibleRange?.id !== id) return 'The card was not in view. Read it, then approve.';
    if (this.#displayedLines.size < (this.#visibleRange as VisibleCardRange).total)
      return 'Scroll to the end of the card first.';
    if (
      isTooSoon ||
      press.leaderPressedAt < this.#displayedAt ||
      press.pressedAt - this.#displayedAt < MIN_CARD_DISPLAY_MS
    ) {
      return 'Too soon. Read the card, then approve.';
    }
    return undefined;
  }
}
