/** A rate limiter that allows `tokensPerSecond` on average, and bursts of up to `capacity`. */
export class TokenBucket {
  readonly #tokensPerSecond: number;
  readonly #capacity: number;
  #availableTokens: number;
  #refilledAt = 0;

  constructor(tokensPerSecond: number, capacity: number) {
    this.#tokensPerSecond = tokensPerSecond;
    this.#capacity = capacity;
    this.#availableTokens = capacity;
  }

  consumeToken(now = performance.now()): boolean {
    this.#availableTokens = Math.min(
      this.#capacity,
      this.#availableTokens + ((now - this.#refilledAt) / 1000) * this.#tokensPerSecond,
    );
    this.#refilledAt = now;
    if (this.#availableTokens < 1) return false;
    this.#availableTokens--;
    return true;
  }
}
