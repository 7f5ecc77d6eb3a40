import { encodeLowBytes } from './low-bytes.ts';

/** A hint that stands for any run of base64 that is long enough to be a key, and is not just hexadecimal. */
export const BASE64_RUN_KEYWORD = '';
const MIN_BASE64_RUN_LENGTH = 32;

/** Hints are Latin-1. Rows are padded, since at a power of two they would compete for the same lines of the cache. */
const TRANSITION_ROW_WIDTH = 272;
const buildByteTable = (pattern: RegExp) =>
  Int8Array.from({ length: 256 }, (_, code) => (pattern.test(String.fromCharCode(code)) ? -1 : 0));
const BASE64_BYTES = buildByteTable(/[A-Za-z\d+/]/);
const NON_HEX_BYTES = buildByteTable(/[G-Zg-z]/);

/** Where the first such run starts, or `to`. It looks back from where a run would end, and so skips most characters. */
export function findBase64Run(bytes: Uint8Array, from: number, to: number): number {
  const base64 = BASE64_BYTES;
  for (let start = from; start + MIN_BASE64_RUN_LENGTH <= to; start++) {
    let at = start + MIN_BASE64_RUN_LENGTH - 1;
    while (at >= start && base64[bytes[at] as number]) at--;
    if (at < start)
      for (at = start; at < to && BASE64_BYTES[bytes[at] as number]; at++)
        if (NON_HEX_BYTES[bytes[at] as number]) return start;
    start = at;
  }
  return to;
}

/**
 * Says which rules are worth trying on a line, in one pass whose cost does not depend on the number of rules.
 * It is an Aho-Corasick automaton whose states and moves are made on first use, so that loading it is cheap.
 */
export class KeywordIndex {
  readonly #itemsByKeyword = new Map<string, number[]>();
  readonly #sortedKeywords: string[];
  /** A state is the longest end of the text so far that begins a hint. */
  readonly #statePrefixes = ['', ''];
  readonly #stateByPrefix = new Map([['', TRANSITION_ROW_WIDTH]]);
  readonly #itemsByState: number[][] = [[], []];
  /** By state and character: the next state's row, negated if a hint ends there, or 0 for a move not yet made. */
  readonly #transitions: Int32Array;
  readonly #maxKeywordLength: number;

  constructor(hintsOfEach: readonly (readonly string[])[]) {
    for (const [item, hints] of hintsOfEach.entries()) {
      for (const spelled of hints) {
        const hint = spelled.toLowerCase();
        const items = this.#itemsByKeyword.get(hint);
        if (items) items.push(item);
        else this.#itemsByKeyword.set(hint, [item]);
      }
    }
    this.#sortedKeywords = [...this.#itemsByKeyword.keys()].sort();
    this.#maxKeywordLength = Math.max(...this.#sortedKeywords.map((hint) => hint.length));
    this.#transitions = new Int32Array((this.#sortedKeywords.join('').length + 2) * TRANSITION_ROW_WIDTH);
  }

  /** The positions of the items that have a hint in `text`, in order. */
  findItems(text: string): number[] {
    const moves = this.#transitions;
    const { bytes } = encodeLowBytes(text);
    const items: number[] = [];
    for (let at = 0, state = TRANSITION_ROW_WIDTH | 0, length = text.length; at < length; at++) {
      const move = (state + (bytes[at] as number)) | 0;
      state = moves[move] as number;
      if (state > 0) continue;
      state = Math.abs(state || this.#buildTransition(move));
      insertSortedUnique(items, this.#itemsByState[state / TRANSITION_ROW_WIDTH] as number[]);
    }
    if (findBase64Run(bytes, 0, text.length) < text.length)
      insertSortedUnique(items, this.#itemsByKeyword.get(BASE64_RUN_KEYWORD) ?? []);
    return items;
  }

  /**
   * Where hints end. Each move waits for the one before, so the text is read in three overlapping lanes,
   * which the processor runs side by side.
   */
  findKeywordEnds(bytes: Uint8Array, length: number): number[] {
    const moves = this.#transitions;
    const ends: number[] = [];
    const laneLength = Math.max(0, (length - this.#maxKeywordLength) / 3) | 0;
    for (let at = 0, a = TRANSITION_ROW_WIDTH | 0, b = a, c = a, end = length - 2 * laneLength; at < end; at++) {
      const moveA = (a + (bytes[at] as number)) | 0;
      const moveB = (b + (bytes[(at + laneLength) | 0] as number)) | 0;
      const moveC = (c + (bytes[(at + laneLength + laneLength) | 0] as number)) | 0;
      a = moves[moveA] as number;
      b = moves[moveB] as number;
      c = moves[moveC] as number;
      if (a <= 0) a = this.#followTransition(moveA, at, ends);
      if (b <= 0) b = this.#followTransition(moveB, at + laneLength, ends);
      if (c <= 0) c = this.#followTransition(moveC, at + laneLength + laneLength, ends);
    }
    return ends;
  }

  #followTransition(move: number, at: number, ends: number[]): number {
    const state = this.#transitions[move] || this.#buildTransition(move);
    if (state < 0) ends.push(at);
    return Math.abs(state);
  }

  #isKeywordPrefix(text: string): boolean {
    let low = 0;
    for (let high = this.#sortedKeywords.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((this.#sortedKeywords[middle] as string) < text) low = middle + 1;
      else high = middle;
    }
    return this.#sortedKeywords[low]?.startsWith(text) ?? false;
  }

  #buildTransition(move: number): number {
    let text =
      this.#statePrefixes[Math.floor(move / TRANSITION_ROW_WIDTH)] +
      String.fromCharCode(move % TRANSITION_ROW_WIDTH).toLowerCase();
    while (text && !this.#isKeywordPrefix(text)) text = text.slice(1);
    let state = this.#stateByPrefix.get(text);
    if (state === undefined) {
      const items = Array.from(text).flatMap((_, start) => this.#itemsByKeyword.get(text.slice(start)) ?? []);
      state = (this.#statePrefixes.push(text) - 1) * TRANSITION_ROW_WIDTH * (items.length > 0 ? -1 : 1);
      this.#stateByPrefix.set(text, state);
      this.#itemsByState.push(items);
    }
    this.#transitions[move] = state;
    return state;
  }
}

function insertSortedUnique(sorted: number[], more: readonly number[]): void {
  for (const item of more) {
    if (sorted.includes(item)) continue;
    let at = sorted.length;
    for (; at > 0 && (sorted[at - 1] as number) > item; at--) sorted[at] = sorted[at - 1] as number;
    sorted[at] = item;
  }
}
