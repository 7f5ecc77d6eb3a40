const ANY_STRING_TOKEN = '\0*';
const ANY_CHARACTER_TOKEN = '\0?';

/** A set of characters counts as any one character, which can only find more matches. */
function tokenizeGlob(segment: string): string[] {
  return (segment.match(/\*+|\[[^\]]{1,40}\]|./gs) ?? []).map((token) =>
    token[0] === '*' ? ANY_STRING_TOKEN : token === '?' || token.length > 1 ? ANY_CHARACTER_TOKEN : token,
  );
}

const areDistinctLiterals = (a = '*', b = '*') => a !== b && !'*?[]'.includes(a) && !'*?[]'.includes(b);

/** No file name is longer, so a longer segment is compared by its two ends. */
const MAX_FILE_NAME_LENGTH = 255;

/**
 * Whether one name could match both globs: -1 if not, or else the maximum number of literal characters in common,
 * which is the evidence that they mean the same thing. Takes time in proportion to the product of their lengths.
 */
export function measureGlobOverlap(first: string, second: string): number {
  if (!/[*?[]/.test(first + second)) return first === second ? first.length : -1;
  if (first === '*' || second === '*') return 0;
  if (areDistinctLiterals(first[0], second[0]) || areDistinctLiterals(first.at(-1), second.at(-1))) return -1;
  const a = tokenizeGlob(first.length > MAX_FILE_NAME_LENGTH ? `${first.slice(0, 100)}*${first.slice(-100)}` : first);
  const b = tokenizeGlob(second);
  let previousRow: number[] = [];
  for (let i = 0; i <= a.length; i++) {
    const row: number[] = [];
    for (let j = 0; j <= b.length; j++) {
      const x = a[i - 1];
      const y = b[j - 1];
      let maxOverlap = i === 0 && j === 0 ? 0 : -1;
      if (x === ANY_STRING_TOKEN || y === ANY_STRING_TOKEN)
        maxOverlap = Math.max(previousRow[j] ?? -1, row[j - 1] ?? -1);
      const both = previousRow[j - 1] ?? -1;
      if (both >= 0 && x !== ANY_STRING_TOKEN && y !== ANY_STRING_TOKEN) {
        if (x === ANY_CHARACTER_TOKEN || y === ANY_CHARACTER_TOKEN) maxOverlap = both;
        else if (x === y) maxOverlap = both + 1;
      }
      row.push(maxOverlap);
    }
    previousRow = row;
  }
  return previousRow[b.length] ?? -1;
}

/** A wildcard could match anything, so for a name that may be anywhere it must share this many characters. */
const MIN_OVERLAP_CHARACTERS = 3;

/** Whether one name in a path could match one in a glob. `isUnanchored` means that the glob segment follows `**`. */
export function matchSegment(name: string, pattern: string, isUnanchored: boolean): boolean {
  const wildcard = /[*?[]/.test(name);
  if (wildcard && pattern[0] === '.' && name[0] !== '.') return false;
  if (!isUnanchored || !wildcard || pattern[0] === '.') return measureGlobOverlap(name, pattern) >= 0;
  if (name.length <= MIN_OVERLAP_CHARACTERS) return false;
  // An extension alone, as in *.json, is no sign of one particular name.
  return (
    (pattern.startsWith('*.') || !/^\*\.\w+$/.test(name)) && measureGlobOverlap(name, pattern) >= MIN_OVERLAP_CHARACTERS
  );
}

/**
 * How a path, which may itself hold wildcards, relates to a glob: it is a match or lies `within` one, or it is a
 * directory that `holds` one. A glob that starts with `**` is held by no directory in particular.
 */
export function compareGlobs(path: string, glob: string): 'within' | 'holds' | undefined {
  const anchored = !glob.startsWith('**');
  if (anchored && (path[0] !== glob[0] || (path[1] !== glob[1] && /^\w\w$/.test(`${path[1]}${glob[1]}`))))
    return undefined;
  const names = path.split('/').filter(Boolean);
  const patterns = glob.split('/').filter(Boolean);
  // Each state is how many patterns have been matched so far.
  let states = new Set([0]);
  for (const name of names) {
    const next = new Set<number>();
    for (const state of states) {
      const pattern = patterns[state];
      if (pattern === undefined || (name === '**' && anchored)) return 'within';
      if (pattern === '**') {
        next.add(state);
        states.add(state + 1);
      } else if (matchSegment(name, pattern, patterns[state - 1] === '**')) next.add(state + 1);
    }
    states = next;
  }
  if ([...states].some((state) => patterns.slice(state).every((pattern) => pattern === '**'))) return 'within';
  return anchored && states.size > 0 ? 'holds' : undefined;
}
