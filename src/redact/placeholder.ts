export const PLACEHOLDER_PATTERN = /\[REDACTED:[a-z][a-z0-9_]{0,39}#\d{1,12}\]/g;

/** A placeholder, or what a model makes of one: brackets lost or escaped, case changed, number dropped, URL-encoded. */
const LOOSE_PLACEHOLDER_PATTERN = new RegExp(
  [
    PLACEHOLDER_PATTERN.source,
    /(?:[[<{]|%5B) ?REDACTED(?![a-z])[\w:#%\\ -]{0,60}[\]>}]?/.source,
    /REDACTED(?:\\?:|%3A|[_ -])\w{1,40}(?:\\?#|%23|_)\d+\]?/.source,
    /REDACTED:\w+\]?/.source,
    /\[\w{1,40}#\d+\]/.source,
  ].join('|'),
  'gi',
);

/** Enough for every address in a day of a busy terminal, in a few tens of megabytes. Past it the oldest are forgotten. */
const MAX_STORED_VALUES = 100_000;
const MAX_STORED_CHARACTERS = 8 << 20;

/** Assigns each value one placeholder, and keeps the reverse mapping for those that are not credentials. */
export class PlaceholderMap {
  readonly #placeholderByValue = new Map<string, string>();
  readonly #evictionIterator = this.#placeholderByValue.entries();
  readonly #valueByPlaceholder = new Map<string, string>();
  readonly #countByCategory = new Map<string, number>();
  #characterCount = 0;

  getPlaceholder(value: string, category: string, restorable: boolean): string {
    // A value that is a host name in one text and a password in another must not be restorable.
    const key = (restorable ? '+' : '-') + value;
    const known = this.#placeholderByValue.get(key);
    if (known) return known;
    const number = (this.#countByCategory.get(category) ?? 0) + 1;
    const placeholder = `[REDACTED:${category}#${number}]`;
    // Copied, because a slice would keep the whole text that it came from in memory.
    const copy = structuredClone(key);
    this.#countByCategory.set(category, number);
    this.#placeholderByValue.set(copy, placeholder);
    if (restorable) this.#valueByPlaceholder.set(placeholder, copy.slice(1));
    this.#characterCount += key.length;
    while (this.#placeholderByValue.size > MAX_STORED_VALUES || this.#characterCount > MAX_STORED_CHARACTERS)
      this.#evictOldest();
    return placeholder;
  }

  restorePlaceholders(text: string): { text: string; blocked: string[] } {
    const blocked = new Set<string>();
    const restored = text.replace(LOOSE_PLACEHOLDER_PATTERN, (placeholder) => {
      const value = this.#valueByPlaceholder.get(placeholder);
      if (value === undefined) blocked.add(placeholder);
      return value ?? placeholder;
    });
    return { text: restored, blocked: [...blocked] };
  }

  #evictOldest(): void {
    const [key, placeholder] = this.#evictionIterator.next().value as [string, string];
    this.#placeholderByValue.delete(key);
    this.#valueByPlaceholder.delete(placeholder);
    this.#characterCount -= key.length;
  }
}
