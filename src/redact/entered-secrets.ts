import type { ScannedLine } from './line.ts';
import { escapeRegExp } from './pattern.ts';

/** The characters that shell, SQL and JSON quoting add to a value, literal or as octal escapes. */
const QUOTING_SOURCE = String.raw`(?:\\(?:047|042|134)|['"\\])`;
/** More than three levels of shell quoting put between two characters of a value. */
const MAX_QUOTING_RUN = 256;
/** A shorter value is masked only as a whole word or an option's value, because it also occurs by chance inside other words. */
const MIN_SUBSTRING_LENGTH = 6;
const MAX_SECRET_COUNT = 200;
/** A longer value is matched by its literal spelling alone: V8 limits the size of an expression. */
const MAX_PATTERN_CHARACTERS = 1000;

/** A command that is delivered to a nested shell is echoed with its punctuation as octal escapes. */
function createCharacterPattern(character: string): string {
  if (/[A-Za-z\d]/.test(character)) return character;
  const octal = Array.from(Buffer.from(character), (byte) => `\\\\${byte.toString(8).padStart(3, '0')}`).join('');
  return `(?:${escapeRegExp(character)}|${octal})`;
}

function compileSecretPattern(secret: string): RegExp {
  const isQuoting = (character = '') => `'"\\`.includes(character) && character !== '';
  const characters = [...secret].filter((character) => !isQuoting(character));
  if (characters.length === 0) return new RegExp(`${QUOTING_SOURCE}{${secret.length},}`, 'g');
  const run = `${QUOTING_SOURCE}{0,${MAX_QUOTING_RUN}}`;
  const boundary = secret.length < MIN_SUBSTRING_LENGTH ? String.raw`[^\W_]` : undefined;
  const prefix = isQuoting(secret[0]) ? run : boundary ? `(?:(?<!${boundary})|(?<= -[a-zA-Z]|\\\\\\d{3}))` : '';
  const suffix = isQuoting(secret.at(-1)) ? run : boundary ? `(?!${boundary})` : '';
  return new RegExp(prefix + characters.map(createCharacterPattern).join(run) + suffix, 'g');
}

/**
 * Secrets that the user typed. Each is matched at any length and under any quoting, by ignoring quotes and backslashes
 * between its characters. That covers nested shells, `set -x` traces and history files.
 */
export class EnteredSecrets {
  /** The number of secrets added so far. */
  addedCount = 0;
  readonly #patterns = new Map<string, RegExp>();

  addSecret(secret: string): void {
    if (!secret || secret.length > MAX_PATTERN_CHARACTERS || this.#patterns.has(secret)) return;
    this.#patterns.set(secret, compileSecretPattern(secret));
    this.addedCount++;
    if (this.#patterns.size > MAX_SECRET_COUNT) this.#patterns.delete(this.#patterns.keys().next().value as string);
  }

  markSecrets(line: ScannedLine): void {
    for (const [value, pattern] of this.#patterns) {
      for (let match = pattern.exec(line.text); match; match = pattern.exec(line.text))
        line.markSpan(match.index, pattern.lastIndex, 'password', { value, guessed: true });
    }
  }
}
