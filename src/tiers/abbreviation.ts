/** A pattern for a keyword abbreviated to at least `minLength` letters, as iproute2 and network prompts accept. */
export function buildAbbreviationPattern(word: string, minLength = 1): string {
  const rest = [...word.slice(minLength)];
  return word.slice(0, minLength) + rest.map((letter) => `(?:${letter}`).join('') + ')?'.repeat(rest.length);
}
