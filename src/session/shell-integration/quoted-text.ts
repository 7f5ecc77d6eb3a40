const QUOTED_TEXT_PATTERN = /\\.|'[^']*'|"[^"]*"|\[\[.*?\]\]|\(\(.*?\)\)/g;

/** Replaces escapes, closed quotes, tests and arithmetic, in which operator characters are text, with `_`. */
export const maskQuotedText = (command: string): string => command.replace(QUOTED_TEXT_PATTERN, '_');
