import stringWidth from 'string-width';
import { escapeNonPrintable } from '../../shell/non-printable.ts';
import type { HighlightSpan } from '../../tiers/assessment.ts';
import { chalk, getColourStyle } from './theme.ts';

type TextStyle = (text: string) => string;

const TOKEN_PATTERN =
  /(?<string>'[^']*'?|"(?:[^"\\]|\\.)*"?)|(?<operator>[|;&\n]+|\$?\(|\)|\d*[<>]+&?)|(?<word>(?:[^\s|;&()<>'"\\]|\\.)+)/gs;
const COMMAND_PREFIX_PATTERN = /^(sudo|doas|env|time|xargs|do|then|else|if|while|until|\w+=.*)$/;

/** Tokenizes `command` for syntax highlighting only. The analyser has its own parser. */
function computeCharacterStyles(
  command: string,
  marks: readonly HighlightSpan[],
  highlightStyle: TextStyle,
): TextStyle[] {
  const styles = new Array<TextStyle>(command.length).fill(String);
  let isCommandPosition = true;
  for (const { 0: text, index, groups = {} } of command.matchAll(TOKEN_PATTERN)) {
    const style = groups.operator
      ? chalk.magenta
      : groups.string
        ? getColourStyle('cyan')
        : isCommandPosition
          ? chalk.bold
          : String;
    styles.fill(style, index, index + text.length);
    if (groups.operator) isCommandPosition = /[|;\n(]|^&/.test(text);
    else isCommandPosition &&= COMMAND_PREFIX_PATTERN.test(text);
  }
  for (const { start, end } of marks) styles.fill(highlightStyle, start, end);
  return styles;
}

const WHITESPACE_GLYPHS: Record<string, string> = { '\t': '⇥', '\n': '↵' };
const CONTINUATION_INDENT = '  ';

/**
 * Renders every character of `command`, highlighted, in rows of at most `columns`. A continuation row is indented, and
 * a split word ends in a backslash, so that a line wrap cannot be mistaken for a space.
 */
export function renderCommand(
  command: string,
  columns: number,
  marks: readonly HighlightSpan[] = [],
  highlightStyle: TextStyle = String,
): string[] {
  const styles = computeCharacterStyles(command, marks, highlightStyle);
  const rows: string[] = [];
  let row = '';
  let usedColumns = 0;
  const endRow = (indent: string) => {
    rows.push(row);
    row = indent;
    usedColumns = indent.length;
  };
  for (const { 0: word, index } of command.matchAll(/[^ \n]+ ?| |\n/g)) {
    const width = stringWidth(escapeNonPrintable(word).replaceAll('\t', ' '));
    if (
      usedColumns + width >= columns &&
      usedColumns > CONTINUATION_INDENT.length &&
      width < columns - CONTINUATION_INDENT.length &&
      word !== '\n'
    )
      endRow(CONTINUATION_INDENT);
    let characterIndex = index;
    for (const character of word) {
      const glyph = WHITESPACE_GLYPHS[character] ?? escapeNonPrintable(character);
      if (usedColumns + stringWidth(glyph) >= columns && character !== '\n') {
        row += chalk.dim('\\');
        endRow(CONTINUATION_INDENT);
      }
      row += (WHITESPACE_GLYPHS[character] ? chalk.dim : (styles[characterIndex] as TextStyle))(glyph);
      usedColumns += stringWidth(glyph);
      characterIndex += character.length;
    }
    if (word === '\n') endRow('');
  }
  return [...rows, row];
}
