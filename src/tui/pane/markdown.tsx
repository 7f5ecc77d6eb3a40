import { Box, Text } from 'ink';
import { lexer, type MarkedToken, type Token, walkTokens } from 'marked';
import type { ReactNode } from 'react';
import { renderCommand } from './command-highlighting.ts';
import { HangingIndent, wrapText } from './lines.tsx';
import { chalk, getColourStyle, sanitizeText } from './theme.ts';

/** A link displays its URL and is never clickable, because the model controls the target. */
function renderInlineTokens(tokens: readonly Token[] = []): string {
  return (tokens as MarkedToken[])
    .map((token) => {
      if (token.type === 'strong') return chalk.bold(renderInlineTokens(token.tokens));
      if (token.type === 'em')
        return /\//.test(token.text) ? token.raw : chalk.italic(renderInlineTokens(token.tokens));
      if (token.type === 'codespan') return getColourStyle('cyan')(token.text);
      if (token.type === 'br') return '\n';
      if (token.type === 'link' && token.raw.startsWith('['))
        return `${renderInlineTokens(token.tokens)} (${token.href})`;
      return token.type === 'text' && token.tokens ? renderInlineTokens(token.tokens) : token.raw;
    })
    .join('');
}

function renderBlockToken(token: MarkedToken, columns: number): ReactNode {
  const renderNested = (tokens: Token[], indent: number) => (
    <MarkdownBlocks tokens={tokens} columns={columns - indent} />
  );
  switch (token.type) {
    case 'space':
      return undefined;
    case 'heading':
      return <Text>{wrapText(chalk.bold(renderInlineTokens(token.tokens)), columns)}</Text>;
    case 'paragraph':
    case 'text':
      return <Text>{wrapText(token.tokens ? renderInlineTokens(token.tokens) : token.text, columns)}</Text>;
    case 'code': {
      const lines = token.text.split('\n').flatMap((line) => renderCommand(line, columns - 2));
      return <Text>{lines.map((line) => `  ${line}`).join('\n')}</Text>;
    }
    case 'blockquote':
      return <Box paddingLeft={2}>{renderNested(token.tokens, 2)}</Box>;
    case 'list':
      return token.items.map((item, index) => {
        const prefix = token.ordered ? `${Number(token.start) + index}. ` : '• ';
        return (
          <Box key={`${prefix}${item.raw}${String(index)}`}>
            <Text>{prefix}</Text>
            {renderNested(item.tokens, prefix.length)}
          </Box>
        );
      });
    default:
      return <HangingIndent prefix="" indent={0} columns={columns} text={token.raw.trimEnd()} />;
  }
}

/** Below this width, nested blocks are displayed as Markdown source. */
const MIN_NESTED_COLUMNS = 12;

function MarkdownBlocks({ tokens, columns }: { tokens: Token[]; columns: number }) {
  return (
    <Box flexDirection="column">
      {tokens.map((token, index) => (
        <Box key={String(index)} flexDirection="column">
          {columns < MIN_NESTED_COLUMNS ? (
            <Text>{wrapText(token.raw.trim(), columns)}</Text>
          ) : (
            renderBlockToken(token as MarkedToken, columns)
          )}
        </Box>
      ))}
    </Box>
  );
}

/** Longer than is readable in a pane. It also bounds the parse time. */
const MAX_NOTE_LENGTH = 8000;

export function Markdown({
  text,
  columns,
  keepsLineBreaks = true,
}: {
  text: string;
  columns: number;
  keepsLineBreaks?: boolean;
}) {
  const truncatedText = text.length > MAX_NOTE_LENGTH ? `${text.slice(0, MAX_NOTE_LENGTH)}…` : text;
  const tokens = lexer(sanitizeText(truncatedText), { gfm: false });
  walkTokens(tokens, (token) => {
    if (!keepsLineBreaks && token.type === 'text') token.raw = token.raw.replace(/\n */g, ' ');
  });
  return <MarkdownBlocks tokens={tokens} columns={columns} />;
}
