import type { RedactionSpan, ScannedLine } from './line.ts';
import { encodeLowBytes } from './low-bytes.ts';
import { WINDOW_STRIDE } from './sliding-window.ts';
import type { IncrementalTask } from './time-slicing.ts';
import { decodeBase64Text } from './values.ts';
import { isCommonWord } from './words.ts';

/** How many of the secrets found in text are looked for again. Past it, the oldest are forgotten. */
export const MAX_LEARNED_SECRETS = 2000;
/** Shorter than this, a found value would match by chance. */
const MIN_LEARNED_LENGTH = 6;
const MAX_LEARNED_LENGTH = 8192;
/** A variant is looked up by its first four characters. */
const PREFIX_LENGTH = 4;
/** A secret of six characters has three runs of four, so looking at every third offset in a text finds one of them. */
const SCAN_STRIDE = MIN_LEARNED_LENGTH - PREFIX_LENGTH + 1;
/** Enough that few offsets in a text share a slot with a variant. */
const SLOT_BITS = 19;
const SATURATED_SLOT_COUNT = 255;
const BASE64_CHARACTER_PATTERN = /[\w+/-]/;
const BASE64_TAIL_PATTERN = /[\w+/-]*=*/y;

interface SecretVariant {
  category: string;
  /** It is the middle of some base64, which is masked whole. */
  isBase64: boolean;
}

/** Whether finding `value` somewhere else would mean anything. */
export const isDistinctive = (value: string) => value.length >= MIN_LEARNED_LENGTH && !isCommonWord(value);

/** A short word between others may have been marked in error, and looking for it would repeat the error everywhere. */
export const isWordInSentence = (text: string, start: number, end: number) =>
  end - start <= 10 && /^ [a-z]+ [a-z]$/.test(text.slice(Math.max(0, start - 1), end + 2));

const hashPrefix = (prefix: number) => Math.imul(prefix, -1640531535) >>> (32 - SLOT_BITS);
const packPrefix = (text: string, start = 0) =>
  [0, 1, 2, 3].reduce((prefix, index) => (prefix << 8) | (text.charCodeAt(start + index) & 0xff), 0);

function listEscapedVariants(secret: string): string[] {
  const encoded = encodeURIComponent(Buffer.from(secret).toString());
  const strict = encoded.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  const lower = strict.replace(/%../g, (code) => code.toLowerCase());
  const form = [strict, encoded].flatMap((url) => [url.replaceAll('%20', '+'), url.replaceAll('%2F', '/')]);
  return [secret, encoded, strict, lower, ...form, JSON.stringify(secret).slice(1, -1)];
}

/** What `tr` or a case-insensitive system makes of a secret. A capitalized word is too common in lower case. */
function listCaseVariants(secret: string): string[] {
  if (secret.length < MIN_LEARNED_LENGTH) return [];
  return /^[A-Z][a-z]+$|^[A-Z_]+$/.test(secret) ? [secret.toUpperCase()] : [secret.toUpperCase(), secret.toLowerCase()];
}

/** Base64 spells a text in three ways, by where it starts among the groups of three bytes. */
function listBase64Variants(secret: string): string[] {
  return [0, 1, 2].flatMap((shift) => {
    const bytes = Buffer.from(' '.repeat(shift) + secret);
    const middle = bytes.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3));
    return middle.length >= 7 ? [middle, middle.replaceAll('+', '-').replaceAll('/', '_')] : [];
  });
}

/** The secrets of a session, and a search for them whose cost does not depend on how many there are. */
export class KnownSecretIndex {
  /** Counts the secrets added so far. */
  addedCount = 0;
  readonly #learnedSecrets = new Map<string, string[]>();
  readonly #evictionIterator = this.#learnedSecrets.entries();
  readonly #variants = new Map<string, SecretVariant>();
  /** By a variant's prefix: how many variants have each length. */
  readonly #lengthsByPrefix = new Map<number, Map<number, number>>();
  /** By slot: how many of the variants' first three runs fall in it. A full slot stays full. */
  readonly #slotCounts = new Uint8Array(1 << SLOT_BITS);
  /** By slot: one bit for whether any does, which is small enough to stay in the cache. */
  readonly #filter = new Int32Array(1 << (SLOT_BITS - 5));
  readonly #capacity: number;
  #stride = SCAN_STRIDE;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  /** For a secret that opspilot was given, which is never forgotten. */
  addPermanentSecret(secret: string, category: string): void {
    if (secret.length < PREFIX_LENGTH) return;
    this.#learnedSecrets.delete(secret);
    this.#addVariants(secret, category);
  }

  /** For a secret found in text, and for what it is the encoding of. */
  learnSecret(value: string, category: string): void {
    if (value.length > MAX_LEARNED_LENGTH || this.#variants.has(value)) return;
    const decoded = decodeBase64Text(value)?.trim();
    const unescaped = value.replace(/%([2-7][\dA-F])/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
    for (const form of [value, unescaped, decoded?.replace(/^[\w.@-]*:(?!\/)/, '')]) {
      if (!form || this.#variants.has(form) || !isDistinctive(form)) continue;
      // Copied, because a slice would keep the whole text that it came from in memory.
      const secret = structuredClone(form);
      this.#learnedSecrets.set(secret, this.#addVariants(secret, category));
      if (this.#learnedSecrets.size > this.#capacity) this.#evictOldest();
    }
  }

  *markSecrets(line: ScannedLine): IncrementalTask {
    const { text } = line;
    for (let from = 0; this.#variants.size > 0 && from < text.length; yield) {
      const [offset, part] = [from, text.slice(from, from + WINDOW_STRIDE + MIN_LEARNED_LENGTH)];
      const { view } = encodeLowBytes(part);
      for (let index = 0; index < part.length; index = from - offset) {
        const start = this.#findNextPrefix(view, index, part.length);
        if (start === part.length) break;
        const spans = this.#findSpansAt(text, offset + start);
        line.spans.push(...spans);
        from = Math.max(offset + start + 1, ...spans.map(({ end }) => end));
      }
      from = Math.max(from, offset + WINDOW_STRIDE);
    }
  }

  /** Where the first secret starts between `from` and `to`, or `to`. `view` holds the low bytes of `text`. */
  findFirstSecret(text: string, view: DataView, from: number, to: number): number {
    if (this.#variants.size === 0) return to;
    const end = Math.min(text.length, to + MIN_LEARNED_LENGTH);
    let index = this.#findNextPrefix(view, from, end);
    while (index < to && this.#findSpansAt(text, index).length === 0)
      index = this.#findNextPrefix(view, index + 1, end);
    return Math.min(index, to);
  }

  #findNextPrefix(view: DataView, from: number, to: number): number {
    const filter = this.#filter;
    const step = this.#stride;
    for (let index = from; index + 4 <= to; index += step) {
      // This is hashPrefix, written out because it runs so often.
      const slot = Math.imul(view.getInt32(index), -1640531535) >>> 13;
      if (((filter[slot >>> 5] as number) & (1 << slot)) === 0) continue;
      for (let start = Math.max(from, index - step + 1); start <= index; start++)
        if (this.#lengthsByPrefix.has(view.getInt32(start))) return start;
    }
    return to;
  }

  #findSpansAt(text: string, index: number): RedactionSpan[] {
    const spans: RedactionSpan[] = [];
    for (const length of this.#lengthsByPrefix.get(packPrefix(text, index))?.keys() ?? []) {
      let [start, end] = [index, index + length];
      const variant = end <= text.length ? this.#variants.get(text.slice(start, end)) : undefined;
      if (!variant) continue;
      if (variant.isBase64) {
        while (BASE64_CHARACTER_PATTERN.test(text[start - 1] ?? '')) start--;
        BASE64_TAIL_PATTERN.lastIndex = end;
        BASE64_TAIL_PATTERN.test(text);
        end = BASE64_TAIL_PATTERN.lastIndex;
      } else if (length < 8 && /[^\W_]/.test((text[start - 1] ?? '') + (text[end] ?? ''))) continue;
      spans.push({ start, end, category: variant.category, guessed: true });
    }
    return spans;
  }

  #addVariants(secret: string, category: string): string[] {
    if (!this.#variants.has(secret)) this.addedCount++;
    const added: string[] = [];
    const escaped = /^[\w.-]*$/.test(secret) ? [secret] : listEscapedVariants(secret);
    const plain = [...escaped, ...listCaseVariants(secret)];
    for (const [index, text] of [...plain, ...listBase64Variants(secret)].entries()) {
      if (this.#variants.has(text)) continue;
      this.#variants.set(text, { category, isBase64: index >= plain.length });
      this.#updateCounts(text, 1);
      added.push(text);
    }
    return added;
  }

  #evictOldest(): void {
    const [secret, variants] = this.#evictionIterator.next().value as [string, string[]];
    this.#learnedSecrets.delete(secret);
    for (const text of variants) {
      this.#variants.delete(text);
      this.#updateCounts(text, -1);
    }
  }

  #updateCounts(text: string, change: number): void {
    const prefix = packPrefix(text);
    const lengths = this.#lengthsByPrefix.get(prefix) ?? new Map<number, number>();
    const count = (lengths.get(text.length) ?? 0) + change;
    if (count > 0) lengths.set(text.length, count);
    else lengths.delete(text.length);
    if (lengths.size > 0) this.#lengthsByPrefix.set(prefix, lengths);
    else this.#lengthsByPrefix.delete(prefix);
    if (text.length < MIN_LEARNED_LENGTH) this.#stride = 1;
    for (let start = 0; start < SCAN_STRIDE; start++) {
      const slot = hashPrefix(packPrefix(text, start));
      if (this.#slotCounts[slot] !== SATURATED_SLOT_COUNT) (this.#slotCounts[slot] as number) += change;
      const others = (this.#filter[slot >>> 5] as number) & ~(1 << slot);
      this.#filter[slot >>> 5] = this.#slotCounts[slot] ? others | (1 << slot) : others;
    }
  }
}
