/** A line is redacted whole, so this bounds the memory that a stream needs. */
const MAX_LINE_LENGTH = 32 << 20;

const isLineEnding = (code: number, settled: boolean) => code === 10 || code === 0 || (code === 13 && settled);

/** Turns chunks of text into runs of whole lines. */
export class LineBuffer {
  #pending = '';

  appendChunk(chunk: string): string {
    // Carriage returns that end the chunk may be the first part of a line ending.
    let last = chunk.length - 1;
    while (chunk[last] === '\r') last--;
    let cut = chunk.length;
    while (cut > 0 && !isLineEnding(chunk.charCodeAt(cut - 1), cut - 1 <= last)) cut--;
    const whole = cut > 0 ? this.flush() + chunk.slice(0, cut) : '';
    this.#pending += chunk.slice(cut);
    if (this.#pending.length > MAX_LINE_LENGTH)
      throw new Error('a line is longer than 32 MB, the most that can be redacted');
    return whole;
  }

  flush(): string {
    const rest = this.#pending;
    this.#pending = '';
    return rest;
  }
}
