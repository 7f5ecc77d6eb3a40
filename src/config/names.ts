export const isSameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** `dataProfile`, `DataProfile` and `data_profile` are one key. */
export const normalizeKey = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, '');

/** Finds `name` in `record` case-insensitively. Returns the key as stored, and its value. */
export function findEntryByName<T>(record: Record<string, T>, name: string): [string, T] | undefined {
  const key = Object.hasOwn(record, name) ? name : Object.keys(record).find((candidate) => isSameName(candidate, name));
  return key === undefined ? undefined : [key, record[key] as T];
}

function computeEditDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const nextRow = [i + 1];
    for (let j = 0; j < b.length; j++) {
      nextRow.push(Math.min((nextRow[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    row = nextRow;
  }
  return row[b.length] ?? 0;
}

/** Returns a sentence that suggests the name nearest to `word`, or lists the first 30 of `knownNames`. */
export function formatSuggestion(word: string, knownNames: string[]): string {
  const normalizedWord = normalizeKey(word).slice(0, 64);
  const [nearest] = knownNames
    .map((name) => ({ name, distance: computeEditDistance(normalizedWord, normalizeKey(name)) }))
    .sort((a, b) => a.distance - b.distance);
  if (!nearest) return 'None is defined.';
  if (nearest.distance <= Math.max(2, normalizedWord.length / 3)) return `Did you mean "${nearest.name}"?`;
  return `Choose from: ${knownNames.slice(0, 30).join(', ')}${knownNames.length > 30 ? ', …' : '.'}`;
}

/** A shell often knows only its short name, so `web-01` is the same host as `web-01.example.com`. */
export function isSameHost(a: string, b: string): boolean {
  const isShortNameOf = (shortName: string, fullName: string) =>
    !/\.|^\d*$/.test(shortName) && fullName.startsWith(`${shortName}.`);
  const [lowerA, lowerB] = [a.toLowerCase(), b.toLowerCase()];
  return lowerA === lowerB || isShortNameOf(lowerA, lowerB) || isShortNameOf(lowerB, lowerA);
}
