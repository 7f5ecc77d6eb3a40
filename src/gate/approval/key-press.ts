declare const brand: unique symbol;

/** Proof that the user pressed the approve key. An import rule lets only the key reader make one. */
export interface KeyPress {
  readonly [brand]: true;
  /** When the leader key and the approve key were pressed, by `performance.now()`. */
  readonly leaderPressedAt: number;
  readonly pressedAt: number;
  /** False if it came among other keys, as in an unbracketed paste, or from a key that is held down. */
  readonly isDeliberate: boolean;
}

export function createKeyPress(leaderAt: number, at: number, deliberate: boolean): KeyPress {
  return { leaderPressedAt: leaderAt, pressedAt: at, isDeliberate: deliberate } as KeyPress;
}
