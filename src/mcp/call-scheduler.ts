import { setTimeout as sleep } from 'node:timers/promises';

/** Time in ms without a key press after which typing counts as paused. Exceeds the interval between keys in a word. */
const TYPING_IDLE_MS = 200;
/** Maximum time in ms that a tool call is deferred while the user types. */
const MAX_DELAY_MS = 1000;
/** A call that runs longer than this is assumed to be waiting for disk or network I/O, so the next call may start. */
const MAX_SLOT_DURATION_MS = 500;

/**
 * Runs tool calls one at a time, preferably while typing is paused, because they share the main thread with key echo.
 */
export class CallScheduler {
  readonly #getLastKeyTime: () => number;
  #queueTail: Promise<void> = Promise.resolve();

  /** `getLastKeyTime` returns the `performance.now()` timestamp of the last key press. */
  constructor(getLastKeyTime: () => number) {
    this.#getLastKeyTime = getLastKeyTime;
  }

  /** Queues `task`, which calls `releaseSlot` when it starts to wait for the user. `task` must not reject. */
  scheduleCall(task: (releaseSlot: () => void) => Promise<void>): void {
    const deadline = performance.now() + MAX_DELAY_MS;
    const getRemainingDelayMs = () => Math.min(this.#getLastKeyTime() + TYPING_IDLE_MS, deadline) - performance.now();
    this.#queueTail = this.#queueTail.then(async () => {
      while (getRemainingDelayMs() > 0) await sleep(getRemainingDelayMs());
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, MAX_SLOT_DURATION_MS);
        const releaseSlot = () => resolve(clearTimeout(timer));
        void task(releaseSlot).then(releaseSlot);
      });
    });
  }
}
