import { quoteWord } from './quote.ts';

const TOKEN_PATTERN = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\\x[\da-f]{2}|\\.|\$?\(|&&|\|\||[^\s'"\\()|&;$`]+|./gis;
const BLOCK_KEYWORD_PATTERN = /^(begin|if|while|for|switch|function)$/;
/** The rest of these statements is a list of words, not a command. */
const WORD_LIST_KEYWORD_PATTERN = /^(for|switch|case|function)$/;
const COMMAND_PREFIX_KEYWORD_PATTERN = /^(begin|if|while|else|and|or|not|end)$/;

function translateToken(token: string): string {
  if (token === '(') return '$(';
  if (token === '`') return '\\`';
  if (/^\\x../i.test(token)) return quoteWord(String.fromCharCode(Number.parseInt(token.slice(2), 16)), 'bash');
  if (token.startsWith('"')) return token.replaceAll('`', '\\`');
  if (/^'.*\\['\\]/s.test(token)) return quoteWord(token.slice(1, -1).replace(/\\(['\\])/g, '$1'), 'bash');
  return token;
}

/**
 * A line of fish, translated so that a bash parser finds the same commands in it. Control flow is dropped.
 * `isEquivalent` says that the text means the same, as it does if only `begin` and `end` were translated.
 * `open` names what is left unclosed.
 */
export function translateFishToBash(line: string): { text: string; isEquivalent?: boolean; open?: string } {
  let text = '';
  let open: string | undefined;
  let parentheses = 0;
  const blocks: string[] = [];
  let atCommand = true;
  let last = '';
  let isEquivalent = true;
  const tokens = new RegExp(TOKEN_PATTERN);
  for (let match = tokens.exec(line); match; match = tokens.exec(line)) {
    const [token] = match;
    if (token.startsWith('#') && /^[\s;]?$/.test(line.charAt(match.index - 1))) {
      const commentEnd = line.indexOf('\n', match.index);
      tokens.lastIndex = commentEnd < 0 ? line.length : commentEnd;
      text += line.slice(match.index, tokens.lastIndex);
      continue;
    }
    if (token === "'" || token === '"') return { text: text + line.slice(match.index), open: 'a quote' };
    if (token.endsWith('(') && token[0] !== '\\') parentheses++;
    if (token === ')' && --parentheses < 0) open = 'a parenthesis';
    if (atCommand && BLOCK_KEYWORD_PATTERN.test(token) && !(token === 'if' && last === 'else')) blocks.push(token);
    const closedBlock = atCommand && token === 'end' ? (blocks.pop() ?? '') : undefined;
    if (closedBlock === '') open = 'a block';
    const offset = text.length;
    if (closedBlock !== undefined) text += closedBlock === 'begin' ? ': ; }' : ':';
    else if (atCommand && token === 'begin') text += '{ : ;';
    else if (atCommand && WORD_LIST_KEYWORD_PATTERN.test(token)) text += ':';
    else if (atCommand && COMMAND_PREFIX_KEYWORD_PATTERN.test(token)) text += ': ;';
    else text += token === ';' && text.trimEnd().endsWith(';') ? '' : translateToken(token);
    // The separator after `begin` is dropped, since its translation ends in one.
    const isGrouping =
      closedBlock === 'begin' || (atCommand && token === 'begin') || (token === ';' && last === 'begin');
    isEquivalent &&= isGrouping || text.slice(offset) === token;
    if (token.trim()) last = token;
    if (/^([;\n|&]|&&|\|\||\$?\()$/.test(token)) atCommand = true;
    else if (token.trim()) atCommand &&= COMMAND_PREFIX_KEYWORD_PATTERN.test(token) && token !== 'end';
  }
  if (parentheses > 0) open = 'a parenthesis';
  if (blocks.length > 0) open = 'a block';
  if (/^(\||\|\||&&|\\|[\d&]?[<>]+)$/.test(last)) open = 'the line';
  return { text, isEquivalent, open };
}
