export interface CommandWord {
  /** The word as it is spelled, with its quotes. */
  text: string;
  start: number;
}

/** An unmatched quote is an ordinary character. */
const WORD_PATTERN = /(?:"(?:[^"\\]|\\.){0,9999}"|'[^']{0,9999}'|\\.|[^\s;|&<>])+|[;|&<>]+/gs;

/** Splits a command line into words and operators, without requiring it to be valid shell. */
export function splitCommandWords(command: string): CommandWord[] {
  return Array.from(command.matchAll(WORD_PATTERN), ({ 0: text, index }) => ({ text, start: index }));
}

export const isOperator = (word: string) => /^[;|&<>]/.test(word);

/** Removes one level of quotes and backslash escapes. */
export function unquoteWord(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\(["$`\\])/g, '$1') ?? escaped ?? '',
  );
}
