export const SHELL_NAMES = ['bash', 'zsh', 'fish', 'sh'] as const;

export type ShellName = (typeof SHELL_NAMES)[number];

/** Characters that are special to no shell. `=` is left out, because it makes an assignment, and a path in zsh. */
const SAFE_WORD_PATTERN = /^[\w./:@+,-]+$/;

/** Quotes `word` so that `shell` reads it as one word with nothing expanded. */
export function quoteWord(word: string, shell: ShellName): string {
  if (SAFE_WORD_PATTERN.test(word)) return word;
  if (shell === 'fish') return `'${word.replace(/[\\']/g, '\\$&')}'`;
  // Never two quotes in a row, which zsh reads as a quote character under RC_QUOTES.
  return word.replace(/'|[^']+/g, (run) => (run === "'" ? "\\'" : `'${run}'`)) || "''";
}
