// Estimates whether a string was generated at random, or was composed from words, acronyms and numbers.

const SEGMENT_PATTERN = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
/** Letter sequences that English words and their abbreviations do not have. */
const UNPRONOUNCEABLE_PATTERN =
  /[^aeiouy]{5}|[jz][^aeiouz]|[^aeioubnd]j|q[^u]|[^aeiou]x|[^aeioutnz]z|[vw][bcfgkmpv]|[bcfghkmp][vw]|^[^aeiouys]{2}(?<![bcfgp]l|[bcdfgptw]r|[cptw]h|tw)|[aiu]y[aiu]/g;
const MAX_ACRONYM_LENGTH = 5;
/** Random strings score about 0.8, and identifiers about 0.25. */
const MIN_RANDOM_SCORE = 0.54;

/** How many independent choices it takes to write `segment`, which follows the character `previous`. */
function countChoices(segment: string, previous: string): number {
  if (/^\d/.test(segment)) return 1;
  const lowerCase = segment.toLowerCase();
  const defectCount = lowerCase.match(UNPRONOUNCEABLE_PATTERN)?.length ?? 0;
  const hasVowel = /[aeiouy]/.test(lowerCase);
  const isWord = segment.length >= 3 && hasVowel && defectCount === 0;
  if (/^[A-Z]+$/.test(segment))
    return isWord ? 1.5 : segment.length > MAX_ACRONYM_LENGTH ? segment.length : 1 + segment.length / 3;
  // In an identifier, a word that follows a number is capitalized.
  const penalty = /\d/.test(previous) && segment === lowerCase ? 1 : 0;
  if (isWord) return penalty + (segment.length > 3 ? 1 : 1.7);
  // A compound such as Fullscreen is unpronounceable only where its parts join.
  return penalty + (hasVowel ? Math.min(segment.length, 1 + 3 * Math.max(defectCount, 1)) : segment.length);
}

/** Judges the letters and digits of `value`, by the number of choices per character. */
export function hasHighEntropy(value: string): boolean {
  // Identifiers separate their words far more often than random strings contain a separator.
  let [choiceCount, characterCount] = [0, value.match(/[_-]/g)?.length ?? 0];
  for (const { 0: segment, index } of value.matchAll(SEGMENT_PATTERN)) {
    choiceCount += countChoices(segment, value[index - 1] ?? '');
    characterCount += segment.length;
  }
  return choiceCount > characterCount * MIN_RANDOM_SCORE;
}
