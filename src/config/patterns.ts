/**
 * Matches `name` against a case-insensitive glob with `*` and `?`. Avoids RegExp, in which a long name from a remote
 * host could cause catastrophic backtracking.
 */
export function matchesPattern(pattern: string, name: string): boolean {
  const [glob, text] = [pattern.toLowerCase(), name.toLowerCase()];
  let [globIndex, textIndex, afterStarIndex, backtrackIndex] = [0, 0, -1, 0];
  while (textIndex < text.length) {
    if (glob[globIndex] === '*') [afterStarIndex, backtrackIndex] = [++globIndex, textIndex];
    else if (glob[globIndex] === '?' || glob[globIndex] === text[textIndex])
      [globIndex, textIndex] = [globIndex + 1, textIndex + 1];
    else if (afterStarIndex >= 0) [globIndex, textIndex] = [afterStarIndex, ++backtrackIndex];
    else return false;
  }
  return /^\**$/.test(glob.slice(globIndex));
}

/** Returns a function that finds, in order, the `items` with a pattern that matches any name, without a full scan. */
export function createPatternIndex<T>(items: T[], getPatterns: (item: T) => string[]): (names: string[]) => T[] {
  // Index each pattern by its literal prefix and suffix. Look up a name once per distinct pair of lengths.
  const patternsByAffixes = new Map<string, { pattern: string; index: number }[]>();
  const affixLengths = new Map<string, [number, number]>();
  for (const [index, item] of items.entries()) {
    for (const pattern of getPatterns(item)) {
      const [prefix = '', ...rest] = pattern.toLowerCase().split(/[*?]/);
      const suffix = rest.at(-1) ?? '';
      affixLengths.set(`${prefix.length} ${suffix.length}`, [prefix.length, suffix.length]);
      patternsByAffixes.set(`${prefix}*${suffix}`, [
        ...(patternsByAffixes.get(`${prefix}*${suffix}`) ?? []),
        { pattern, index },
      ]);
    }
  }
  return (names) => {
    const matchedIndexes = new Set<number>();
    for (const name of names.map((rawName) => rawName.toLowerCase())) {
      for (const [prefixLength, suffixLength] of affixLengths.values()) {
        const candidates =
          patternsByAffixes.get(`${name.slice(0, prefixLength)}*${name.slice(name.length - suffixLength)}`) ?? [];
        for (const { pattern, index } of candidates) if (matchesPattern(pattern, name)) matchedIndexes.add(index);
      }
    }
    return [...matchedIndexes].sort((a, b) => a - b).map((index) => items[index] as T);
  };
}
