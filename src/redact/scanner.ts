import { CommandTracker } from './command-tracker.ts';
import { type RedactionSpan, type ScannedLine, splitLines } from './line.ts';
import { selectRules } from './prefilter.ts';
import type { MultilineMatcher, RedactionRule, ScanContext } from './rule.ts';
import { startWrappedTokenMatcher } from './rules/continuations.ts';
import { scanInWindows } from './sliding-window.ts';
import { type IncrementalTask, runSync } from './time-slicing.ts';

/** More than the lines of a 16,384-bit key, or the entries of any usual Secret. */
const MAX_BUFFERED_LINES = 500;
const MAX_BUFFERED_CHARACTERS = 4 << 20;
/** Base64 within base64, as in a Docker login within a Secret. */
const MAX_DECODE_DEPTH = 2;

/**
 * Runs the credential rules over the lines of one text, in order, and emits each line once no rule can still mark it.
 */
export class CredentialScanner implements ScanContext {
  readonly #commandTracker: CommandTracker;
  readonly #depth: number;
  readonly #matchers = new Map<string, MultilineMatcher>();
  #bufferedLines: ScannedLine[] = [];
  #bufferedCharacterCount = 0;

  constructor(commands: CommandTracker, depth = 0) {
    this.#commandTracker = commands;
    this.#depth = depth;
  }

  get command(): string {
    return this.#commandTracker.currentCommand;
  }

  /** Whether a line with no hint and no prompt would be emitted unchanged, and change no state. */
  get isIdle(): boolean {
    return this.#matchers.size === 0 && this.#bufferedLines.length === 0 && this.#commandTracker.isIdle;
  }

  *scanLine(line: ScannedLine): IncrementalTask<ScannedLine[]> {
    if (this.#matchers.size > 0) {
      for (const [name, follower] of [...this.#matchers]) if (!follower.processLine(line)) this.#endMatcher(name);
    }
    const wholeLineRules: RedactionRule[] = [];
    yield* scanInWindows(line, (window) => {
      for (const rule of selectRules(window.text)) {
        rule.scanWindow?.(window, this);
        if (rule.scanWholeLine && !wholeLineRules.includes(rule)) wholeLineRules.push(rule);
      }
    });
    for (const { scanWholeLine } of wholeLineRules) if (scanWholeLine) yield* scanWholeLine(line, this);
    this.#commandTracker.processLine(line);
    if (line.spans.length > 0 && !this.hasMatcher('wrapped')) startWrappedTokenMatcher(line, this);
    if (this.#matchers.size === 0 && this.#bufferedLines.length === 0) return [line];

    this.#bufferedLines.push(line);
    this.#bufferedCharacterCount += line.text.length;
    const full =
      this.#bufferedLines.length >= MAX_BUFFERED_LINES || this.#bufferedCharacterCount >= MAX_BUFFERED_CHARACTERS;
    if (!full) for (const follower of this.#matchers.values()) if (follower.finalize) return [];
    return this.flush();
  }

  /** Flushes the buffered lines, using the evidence so far. */
  flush(): ScannedLine[] {
    for (const follower of this.#matchers.values()) follower.finalize?.();
    const lines = this.#bufferedLines;
    this.#bufferedLines = [];
    this.#bufferedCharacterCount = 0;
    return lines;
  }

  startMatcher(name: string, follower: MultilineMatcher): void {
    this.#endMatcher(name);
    this.#matchers.set(name, follower);
  }

  hasMatcher(name: string): boolean {
    return this.#matchers.has(name);
  }

  findSpans(text: string): RedactionSpan[] {
    if (this.#depth >= MAX_DECODE_DEPTH) return [];
    const scanner = new CredentialScanner(new CommandTracker([]), this.#depth + 1);
    const lines = [...splitLines(text)].flatMap((line) => runSync(scanner.scanLine(line)));
    return lines.concat(scanner.flush()).flatMap((line) => line.spans);
  }

  #endMatcher(name: string): void {
    this.#matchers.get(name)?.finalize?.();
    this.#matchers.delete(name);
  }
}
