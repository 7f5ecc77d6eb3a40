/** Characters that a reader cannot see, or would take for a plain space. Tabs and newlines are drawn as such. */
const NON_PRINTABLE_PATTERN = /(?![\t\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

function escapeCharacter(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  return code < 0x20
    ? `^${String.fromCharCode(code + 0x40)}`
    : `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
}

/** Text that is safe to print: control and invisible characters are escaped, as `^[` or `<U+200B>`. */
export function escapeNonPrintable(text: string): string {
  return text.replace(NON_PRINTABLE_PATTERN, escapeCharacter);
}

/** The first control or invisible character, escaped. */
export function findNonPrintable(text: string): string | undefined {
  const match = text.match(NON_PRINTABLE_PATTERN)?.[0];
  return match && escapeCharacter(match);
}
