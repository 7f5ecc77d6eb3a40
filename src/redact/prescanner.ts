import { crc32 } from 'node:zlib';
import { CommandTracker } from './command-tracker.ts';
import { type ScannedLine, splitLines, stripSgrSequences } from './line.ts';
import { LineBuffer } from './line-buffer.ts';
import type { RedactionPolicy } from './policy.ts';
import { createCandidateLineFinder } from './prefilter.ts';
import { CredentialScanner } from './scanner.ts';
import { runSync } from './time-slicing.ts';

/** Bounds the index to about 8 MB. The second pass scans in full whatever the index does not cover. */
const MAX_INDEX_SIZE = 1 << 20;
/** The memory of one entry with no offsets, counted in offsets. */
const ENTRY_SIZE = 10;

/** One run of whole lines, with the offsets of those that had an effect on the scanner or need cleaning. */
interface PrescanIndexEntry {
  checksum: number;
  activeOffsets: number[];
}

/**
 * The first pass over a stream. It finds the secrets, and indexes the lines that mattered, so that the second pass
 * runs the rules on those alone.
 */
export class StreamPrescanner {
  readonly #commandTracker: CommandTracker;
  readonly #scanner: CredentialScanner;
  readonly #buffer = new LineBuffer();
  readonly #learnSecrets: (line: ScannedLine) => void;
  /** A profile's own credential patterns have no hints. */
  readonly #readsEveryLine: boolean;
  readonly #index: PrescanIndexEntry[] = [];
  #indexSize = 0;
  #isIndexing = true;

  constructor(policy: RedactionPolicy, command: string | undefined, learn: (line: ScannedLine) => void) {
    this.#commandTracker = new CommandTracker(policy.withheldCommands, command);
    this.#scanner = new CredentialScanner(this.#commandTracker);
    this.#learnSecrets = learn;
    this.#readsEveryLine = policy.customRules.some(({ credential }) => credential);
  }

  appendChunk(chunk: string): void {
    this.#scanLines(this.#buffer.appendChunk(chunk));
  }

  end(): void {
    this.#scanLines(this.#buffer.flush());
    for (const line of this.#scanner.flush()) this.#learnSecrets(line);
  }

  /** The offsets for the next run of lines. Undefined from the first `text` that differs from what was scanned. */
  takeActiveOffsets(text: string): readonly number[] | undefined {
    const entry = this.#index.shift();
    if (entry && entry.checksum === crc32(text)) {
      this.#indexSize -= ENTRY_SIZE + entry.activeOffsets.length;
      return entry.activeOffsets;
    }
    this.#index.length = 0;
    this.#isIndexing = false;
    return undefined;
  }

  /** Returns whether passing over `rawLine` would change the output or the scanner's state. */
  #scanLine(rawLine: string): boolean {
    const { revision } = this.#commandTracker;
    let isActive = false;
    for (const line of splitLines(rawLine)) {
      for (const settled of runSync(this.#scanner.scanLine(line)))
        if (this.#readsEveryLine || settled.spans.length > 0) this.#learnSecrets(settled);
      isActive ||= line.spans.length > 0 || !this.#scanner.isIdle || line.text + line.ending !== rawLine;
    }
    return isActive || revision !== this.#commandTracker.revision;
  }

  #scanLines(lines: string): void {
    if (!lines) return;
    const text = stripSgrSequences(lines);
    const quietUntil = createCandidateLineFinder(text);
    const activeOffsets: number[] = [];
    for (let from = 0; from < text.length; ) {
      const { isIdle } = this.#scanner;
      const start = isIdle && !this.#readsEveryLine ? quietUntil(from) : from;
      from = text.indexOf('\n', start) + 1 || text.length;
      if (this.#scanLine(text.slice(start, from)) && isIdle) activeOffsets.push(start);
    }
    this.#indexSize += ENTRY_SIZE + activeOffsets.length;
    this.#isIndexing &&= this.#indexSize <= MAX_INDEX_SIZE;
    if (this.#isIndexing) this.#index.push({ checksum: crc32(text), activeOffsets });
  }
}
