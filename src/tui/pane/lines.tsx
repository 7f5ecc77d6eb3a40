import { Box, renderToString, Text } from 'ink';
import type { ReactNode } from 'react';
import wrapAnsi from 'wrap-ansi';

/** Renders one part of the pane separately, so that only a changed part needs a new layout. */
export function renderToLines(node: ReactNode, columns: number): string[] {
  return renderToString(
    <Box flexDirection="column" width={columns}>
      {node}
    </Box>,
    { columns },
  ).split('\n');
}

/** Ink's own wrapping leaves the space at a break on the next row. */
export const wrapText = (text: string, columns: number) =>
  text
    .split('\n')
    .map((line) => {
      const [indent = ''] = /^ */.exec(line) ?? [];
      const clampedIndent = indent.slice(0, Math.floor(columns / 2));
      return wrapAnsi(line, Math.max(columns - clampedIndent.length, 2), { hard: true }).replace(/^/gm, clampedIndent);
    })
    .join('\n');

/** Renders `text` indented, with `prefix` (a label or a bullet) to the left of its first line. */
export function HangingIndent({
  prefix,
  indent,
  columns,
  text,
}: {
  prefix: string;
  indent: number;
  columns: number;
  text: string;
}) {
  return (
    <Box>
      <Box width={indent} flexShrink={0}>
        <Text>{prefix}</Text>
      </Box>
      <Text>{wrapText(text, columns - indent)}</Text>
    </Box>
  );
}

/** Caches the rendered lines of each part that the previous frame used. */
export class LineCache {
  #previousFrame = new Map<string, string[]>();
  #currentFrame = new Map<string, string[]>();

  getLines(key: unknown, renderLines: () => string[]): string[] {
    const cacheKey = JSON.stringify(key);
    const lines = this.#currentFrame.get(cacheKey) ?? this.#previousFrame.get(cacheKey) ?? renderLines();
    this.#currentFrame.set(cacheKey, lines);
    return lines;
  }

  endFrame(): void {
    this.#previousFrame = this.#currentFrame;
    this.#currentFrame = new Map();
  }
}
