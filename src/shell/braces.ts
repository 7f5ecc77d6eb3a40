const INNERMOST_BRACES_PATTERN = /\{([^{}]*,[^{}]*)\}|\{([a-z])\.\.([a-z])\}/;

/** Maximum number of expansion steps, because the result can grow exponentially. */
const MAX_EXPANSION_STEPS = 512;

function expandLetterRange(from: string, to: string): string[] {
  return [...'abcdefghijklmnopqrstuvwxyz'].filter(
    (character) => (character >= from && character <= to) || (character >= to && character <= from),
  );
}

/** The words of a brace expansion, or undefined if it contains quotes or other expansions, or is too large. */
export function expandBraces(text: string): string[] | undefined {
  if (text.length > 2000 || /['"`$\\]/.test(text)) return undefined;
  const words = new Set<string>();
  const pending = [text];
  for (const [index, word] of pending.entries()) {
    if (index > MAX_EXPANSION_STEPS) return undefined;
    const match = INNERMOST_BRACES_PATTERN.exec(word);
    if (!match) {
      if (word.includes('{')) return undefined;
      words.add(word);
      continue;
    }
    const [braceGroup, alternatives, from = '', to = ''] = match;
    for (const alternative of alternatives?.split(',') ?? expandLetterRange(from, to)) {
      pending.push(word.slice(0, match.index) + alternative + word.slice(match.index + braceGroup.length));
    }
  }
  return [...words];
}
