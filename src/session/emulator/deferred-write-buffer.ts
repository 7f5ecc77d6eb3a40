/** Text, tabs, line ends and colours: output that cannot reach beyond the line it is printed on. */
const PLAIN_OUTPUT_PATTERN = /[^\0-\x1f\x7f-\x9f]*(?:(?:\r\n|\x1b\[[0-;]*m|[\t\r\n])[^\0-\x1f\x7f-\x9f]*)*/y;
const PARTIAL_SGR_PATTERN = /^(\x1b(\[[0-;]*)?)?$/;
const SGR_PATTERN = /\x1b\[[0-;]*m/g;
const SGR_RESET_PATTERN = /^\x1b\[0*[;m]/;

/** A full scrollback of long, coloured lines, in UTF-16. Parsing it takes about as long as a Ctrl-C may wait. */
const CAPACITY_BYTES = 6_000_000;
const MAX_PARTIAL_LINE_LENGTH = 16_384;

/** Whole lines, at `start` up to `end` in the store. */
interface DeferredChunk {
  start: number;
  end: number;
  lineCount: number;
  /** The colour changes that are still in force after it. */
  colours: string;
}

function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

function isPlainOutput(text: string): boolean {
  PLAIN_OUTPUT_PATTERN.lastIndex = 0;
  PLAIN_OUTPUT_PATTERN.test(text);
  return PARTIAL_SGR_PATTERN.test(text.slice(PLAIN_OUTPUT_PATTERN.lastIndex));
}

function getActiveSgrSequences(text: string, before: string): string {
  let from = text.lastIndexOf('\x1b');
  if (from < 0) return before;
  while (from > 0 && !SGR_RESET_PATTERN.test(text.slice(from, from + 8)))
    from = Math.max(text.lastIndexOf('\x1b', from - 1), 0);
  const tail = text.slice(from);
  return (SGR_RESET_PATTERN.test(tail) ? '' : before) + (tail.match(SGR_PATTERN) ?? []).join('');
}

/**
 * Plain lines that have arrived but that nobody has looked at yet. Under a flood most would leave the scrollback
 * before the next paint, so they are dropped unparsed. The screen and scrollback come out exactly the same.
 */
export class DeferredWriteBuffer {
  /** A ring outside the JavaScript heap, which text that lives this long would make grow. */
  #ringBuffer: Buffer | undefined;
  #chunks: DeferredChunk[] = [];
  #lineCount = 0;
  /** After the last complete line. */
  #partialLine = '';
  #dropped = { lines: 0, colours: '' };

  get isEmpty(): boolean {
    return this.#chunks.length === 0;
  }

  /** Where `size` bytes fit in the ring, if they do. */
  #findFreeOffset(size: number): number | undefined {
    const oldest = this.#chunks[0]?.start ?? 0;
    const end = this.#chunks.at(-1)?.end ?? 0;
    if (end <= oldest && !this.isEmpty) return end + size <= oldest ? end : undefined;
    // Going back early leaves most of the ring untouched, and so out of memory.
    if (size <= oldest && (oldest > end - oldest || end + size > CAPACITY_BYTES)) return 0;
    return end + size <= CAPACITY_BYTES ? end : undefined;
  }

  /** Returns false, and holds none of it, if `data` must be parsed now. `keep` lines fill the screen and scrollback. */
  tryDeferWrite(data: string, keep: number): boolean {
    const all = this.#partialLine + data;
    const lineEnd = all.lastIndexOf('\r\n');
    const cut = lineEnd < 0 ? 0 : lineEnd + 2;
    const start = this.#findFreeOffset(2 * cut);
    const before = this.#chunks.at(-1)?.colours ?? '';
    const tooLong = all.length - cut + before.length > MAX_PARTIAL_LINE_LENGTH;
    if (start === undefined || tooLong || (cut === 0 && this.isEmpty) || !isPlainOutput(all)) return false;
    this.#partialLine = all.slice(cut);
    if (cut === 0) return true;

    const text = all.slice(0, cut);
    const lines = countLines(text);
    this.#ringBuffer ??= Buffer.allocUnsafeSlow(CAPACITY_BYTES);
    this.#chunks.push({
      start,
      end: start + this.#ringBuffer.write(text, start, 'utf16le'),
      lineCount: lines,
      colours: getActiveSgrSequences(text, before),
    });
    this.#lineCount += lines;
    for (let [oldest] = this.#chunks; oldest && this.#lineCount - oldest.lineCount >= keep; [oldest] = this.#chunks) {
      this.#chunks.shift();
      this.#lineCount -= oldest.lineCount;
      this.#dropped = { lines: this.#dropped.lines + oldest.lineCount, colours: oldest.colours };
    }
    return true;
  }

  /** Returns the unparsed text, and the number of lines that were dropped before it. */
  flush(skip: (lines: number) => void, parse: (text: string) => void): void {
    const [fragments, rest, dropped] = [this.#chunks, this.#partialLine, this.#dropped];
    this.#chunks = [];
    this.#lineCount = 0;
    this.#partialLine = '';
    this.#dropped = { lines: 0, colours: '' };
    skip(dropped.lines);
    parse(dropped.colours);
    for (const { start, end } of fragments) parse((this.#ringBuffer as Buffer).toString('utf16le', start, end));
    parse(rest);
  }
}
