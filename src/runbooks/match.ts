import { escapeRegExp } from '../redact/pattern.ts';
import { PARAMETER_PATTERN } from './parameters.ts';
import type { Runbook } from './runbook.ts';

/** A word, without the punctuation that messages put around names. It is never taken for an option. */
const DEFAULT_VALUE_PATTERN = /([\w./~@+][\w./~@+-]{0,300})/;
const VALUE_PATTERNS_BY_PARAMETER = new Map([
  ['port', /(?<!\d)(\d{1,5})(?![.:]?\d)/],
  ['host', /(\w[\w.-]{0,253})/],
]);
/** Anchored at word starts, so that a phrase that begins with a parameter matches in linear time. */
const WORD_START_PATTERN = /(?<![\w./~@+-])/;
const MAX_MATCHED_TEXT_LENGTH = 80;

export interface RunbookMatch {
  /** 2 for a phrase that names the fault, 1 for one that hints at it, and otherwise 0. */
  strength: number;
  /** The words that matched. */
  matchedText: string | undefined;
  /** Likely parameter values. They are only suggested. */
  suggestedValues: Map<string, string>;
}

function findPhrase(phrase: string, text: string): { words: string; name?: string; value?: string } | undefined {
  const [before = '', name, after = ''] = phrase.split(PARAMETER_PATTERN);
  const literal = (part: string) => escapeRegExp(part).replace(/\s+/g, '\\s+');
  const value =
    (before ? '' : WORD_START_PATTERN.source) +
    (VALUE_PATTERNS_BY_PARAMETER.get(name ?? '') ?? DEFAULT_VALUE_PATTERN).source;
  const found = new RegExp(literal(before) + (name ? value : '') + literal(after), 'i').exec(text);
  return found
    ? { words: found[0].slice(0, MAX_MATCHED_TEXT_LENGTH), name, value: found[1]?.replace(/(?<=\w)\.$/, '') }
    : undefined;
}

/** How well a runbook fits a command and its output. */
export function matchRunbook({ signs }: Runbook, text: string): RunbookMatch {
  const [match = [], hint = [], unless = [], fill = []] = [signs.match, signs.hint, signs.unless, signs.fill].map(
    (phrases) => phrases.flatMap((phrase) => findPhrase(phrase, text) ?? []),
  );
  const guesses = new Map<string, string>();
  for (const { name, value } of [...match, ...hint, ...fill]) {
    if (name && value && !guesses.has(name)) guesses.set(name, value);
  }
  const best = unless.length > 0 ? undefined : (match[0] ?? hint[0]);
  return { strength: best ? (match[0] ? 2 : 1) : 0, matchedText: best?.words, suggestedValues: guesses };
}

/** Best first. One starts automatically if it scores higher than every other from the same source. */
export function rankRunbooks<T extends { runbook: Runbook; source: string }>(all: readonly T[], text: string) {
  const matches = all.map((each) => ({ ...each, ...matchRunbook(each.runbook, text) }));
  const [best, second] = matches.sort((a, b) => b.strength - a.strength);
  const isTied = second?.strength === best?.strength && second?.source === best?.source;
  return { matches, sure: best?.strength && !isTied ? best : undefined };
}
