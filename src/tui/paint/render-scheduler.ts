const FRAME_INTERVAL_MS = 16;
/** Rate limit during high-volume output, so that a slow connection has little data queued ahead of a Ctrl-C. */
const MAX_BYTES_PER_MS = 32;
/** An output chunk up to this size is treated as an echo or a prompt. */
const MAX_INTERACTIVE_OUTPUT_SIZE = 512;
/** A burst of output is considered finished after this long without data. */
const OUTPUT_IDLE_MS = 2;
/** A finished burst is painted ahead of the rate limit, until the estimated backlog reaches this duration. */
const MAX_BACKLOG_MS = 500;
/** One key press can produce several chunks, such as the echo of Enter, the output and the prompt. */
const PAINTS_PER_KEY = 4;
const KEY_CREDIT_TIMEOUT_MS = 1000;

/** Schedules paints: immediately for typing, and rate-limited during high-volume output. */
export class RenderScheduler {
  readonly #paint: () => number;
  #timer: NodeJS.Timeout | undefined;
  /** The time at which a connection at `MAX_BYTES_PER_MS` would have transmitted everything written so far. */
  #drainedAt = 0;
  #paintedAt = 0;
  #outputAt = 0;
  #largeOutputAt = Number.NEGATIVE_INFINITY;
  #isEchoPredicted = false;
  #paintCredits = 0;
  #creditDeadline = 0;

  /** `paint` returns the number of bytes that it wrote. */
  constructor(paint: () => number) {
    this.#paint = paint;
  }

  /** Exempts the next paints from the rate limit. Called after user input or a new prompt, when latency matters. */
  prioritizeOutput(): void {
    this.#paintCredits = PAINTS_PER_KEY;
    this.#creditDeadline = performance.now() + KEY_CREDIT_TIMEOUT_MS;
  }

  /** Whether no paint is scheduled. */
  get isIdle(): boolean {
    return !this.#timer;
  }

  /**
   * Marks the next output as already displayed by echo prediction. Painting it immediately would only delay the host
   * terminal's read of the echo.
   */
  markEchoPredicted(): void {
    this.#isEchoPredicted = true;
  }

  handleOutput(size: number): void {
    const now = performance.now();
    this.#outputAt = now;
    if (size > MAX_INTERACTIVE_OUTPUT_SIZE) this.#largeOutputAt = now;
    const isInteractive = !this.#isEchoPredicted && now - this.#largeOutputAt > OUTPUT_IDLE_MS;
    this.#isEchoPredicted = false;
    if (isInteractive && (this.#hasCredit(now) || (!this.#timer && this.#isDue(now)))) this.paintNow();
    else this.#timer ??= setTimeout(this.#checkSchedule, OUTPUT_IDLE_MS);
  }

  /** Paints immediately, for a change in opspilot's own UI. */
  paintNow(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const byteCount = this.#paint();
    if (byteCount === 0) return;
    const now = performance.now();
    this.#paintCredits--;
    this.#paintedAt = now;
    this.#drainedAt = Math.min(Math.max(this.#drainedAt, now) + byteCount / MAX_BYTES_PER_MS, now + 2 * MAX_BACKLOG_MS);
  }

  #hasCredit(now: number): boolean {
    return this.#paintCredits > 0 && now < this.#creditDeadline;
  }

  #isDue(now: number): boolean {
    return now - this.#paintedAt >= FRAME_INTERVAL_MS && now >= this.#drainedAt;
  }

  readonly #checkSchedule = () => {
    const now = performance.now();
    const isOutputIdle = now - this.#outputAt >= OUTPUT_IDLE_MS;
    const isWithinBacklog = now - this.#paintedAt >= FRAME_INTERVAL_MS && this.#drainedAt - now < MAX_BACKLOG_MS;
    if (this.#isDue(now) || (isOutputIdle && (isWithinBacklog || this.#hasCredit(now)))) this.paintNow();
    else this.#timer = setTimeout(this.#checkSchedule, OUTPUT_IDLE_MS);
  };
}
