// Which rules to try on which lines. Most lines of a log need none, and runs of those are passed over unsplit.
import { NON_LATIN1_PROMPT_CHARACTERS, PROMPT_KEYWORDS } from './command-tracker.ts';
import { findBase64Run, KeywordIndex } from './keyword-index.ts';
import type { KnownSecretIndex } from './known-secrets.ts';
import { IGNORED_TEXT_KEYWORDS, NON_LATIN1_IGNORED_CHARACTERS } from './line.ts';
import { allocateScratchBuffer, encodeLowBytes } from './low-bytes.ts';
import type { RedactionRule } from './rule.ts';
import { CREDENTIAL_RULES } from './rules/index.ts';

let keywordIndex: KeywordIndex | undefined;
const getKeywordIndex = () =>
  (keywordIndex ??= new KeywordIndex([
    ...CREDENTIAL_RULES.map((rule) => rule.keywords),
    [...PROMPT_KEYWORDS, ...IGNORED_TEXT_KEYWORDS],
  ]));

/** The rules that have a hint in `text`, in order. */
export function selectRules(text: string): RedactionRule[] {
  const rules: RedactionRule[] = [];
  for (const position of getKeywordIndex().findItems(text))
    if (position < CREDENTIAL_RULES.length) rules.push(CREDENTIAL_RULES[position] as RedactionRule);
  return rules;
}

/** Characters that matter, and that cannot be told by their low byte. */
const NON_LATIN1_TRIGGER_PATTERN = new RegExp(`[${NON_LATIN1_IGNORED_CHARACTERS}${NON_LATIN1_PROMPT_CHARACTERS}]`, 'g');
const scratchBuffer = allocateScratchBuffer(128 << 10);

/**
 * Returns a function from the start of a line of `text` to the start of the next line that holds a hint, a prompt,
 * an unprintable character or a secret in `seen`, or else is the last. It is valid until the next call.
 * `activeOffsets` are from an earlier scan of the same text, and replace the search for everything but seen secrets.
 */
export function createCandidateLineFinder(
  text: string,
  seen?: KnownSecretIndex,
  activeOffsets?: readonly number[],
): (from: number) => number {
  const { bytes, view } = encodeLowBytes(text, scratchBuffer);
  const hinted = activeOffsets ?? new Int32Array(getKeywordIndex().findKeywordEnds(bytes, text.length)).sort();
  let [next, wide] = [0, activeOffsets ? text.length : -1];
  return (from) => {
    while ((hinted[next] ?? from) < from) next++;
    if (wide < from) {
      NON_LATIN1_TRIGGER_PATTERN.lastIndex = from;
      wide = NON_LATIN1_TRIGGER_PATTERN.exec(text)?.index ?? text.length;
    }
    const lineOf = (at: number) => (at > from ? Math.max(from, text.lastIndexOf('\n', at - 1) + 1) : from);
    const limit = lineOf(Math.min(wide, hinted[next] ?? wide));
    const run = activeOffsets ? limit : findBase64Run(bytes, from, limit);
    const first = seen?.findFirstSecret(text, view, from, run) ?? run;
    return first < limit ? lineOf(first) : limit;
  };
}
