import { Lexer, type MarkedToken, type Token } from 'marked';

/** A Markdown document as a flat list of blocks, with code blocks extracted from their lists and quotes. */
export type MarkdownBlock = { line: number; raw: string } & (
  | { type: 'prose' }
  | { type: 'heading'; text: string }
  | { type: 'code'; info: string; text: string; closed: boolean }
);

const FENCE_PATTERN = /^\s*(`{3,}|~{3,})/;

const getChildTokens = (token: MarkedToken): Token[] =>
  token.type === 'list' ? token.items : token.type === 'list_item' || token.type === 'blockquote' ? token.tokens : [];

const containsCodeBlock = (token: Token): boolean =>
  token.type === 'code' || getChildTokens(token as MarkedToken).some(containsCodeBlock);

function isFenceClosed(raw: string): boolean {
  const fence = FENCE_PATTERN.exec(raw)?.[1];
  const lines = raw.trim().split('\n');
  return !fence || (lines.length > 1 && (lines.at(-1) as string).trim().startsWith(fence));
}

/** HTML comments are omitted, including any code in them. */
export function parseMarkdownBlocks(source: string): MarkdownBlock[] {
  const lines = source.split('\n');
  let next = 0;
  /** The lexer gives no offsets and strips the indentation of nested tokens, but emits tokens in source order. */
  function locate(raw: string): number {
    const own = raw.trim().split('\n');
    const first = (own[0] as string).trim().split('\t')[0] as string;
    let at = next;
    while (at < lines.length && !lines[at]?.includes(first)) at++;
    if (at === lines.length) return next + 1;
    next = at + own.length;
    return at + 1;
  }

  function flatten(token: MarkedToken): MarkdownBlock[] {
    const { raw } = token;
    if (!raw.trim()) return [];
    if (token.type !== 'code' && containsCodeBlock(token))
      return (getChildTokens(token) as MarkedToken[]).flatMap(flatten);
    const line = locate(raw);
    if (token.type === 'heading') return [{ type: 'heading', line, raw, text: token.text }];
    if (token.type === 'code') {
      return [{ type: 'code', line, raw, info: token.lang ?? '', text: token.text, closed: isFenceClosed(raw) }];
    }
    return token.type === 'html' && raw.trimStart().startsWith('<!--') ? [] : [{ type: 'prose', line, raw }];
  }

  return (new Lexer().blockTokens(source) as MarkedToken[]).flatMap(flatten);
}
