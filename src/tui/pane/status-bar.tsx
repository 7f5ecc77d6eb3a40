import { Box, Text } from 'ink';
import stringWidth from 'string-width';
import type { StatusBarView, TabView } from './snapshot.ts';
import { applyTone, chalk, DOT_SEPARATOR, getColourStyle, renderHints, sanitizeSingleLine } from './theme.ts';

function formatTab(
  { label, isActive, environment, isUnencrypted, hasPendingCard }: TabView,
  index: number,
  isCompact: boolean,
): string {
  const name = ` ${index + 1}${isCompact && !isActive ? '' : ` ${sanitizeSingleLine(label)}`}${hasPendingCard && !isActive ? '●' : ''} `;
  const colourStyle = environment ? getColourStyle(environment.colour) : chalk;
  const badges =
    isCompact && !isActive
      ? []
      : [
          environment && colourStyle.bold(sanitizeSingleLine(environment.name)),
          isUnencrypted && chalk.red.bold('unencrypted'),
        ];
  return [isActive ? colourStyle.inverse(name) : colourStyle(name), ...badges].filter(Boolean).join(' ');
}

export function StatusBar({ bar, columns }: { bar: StatusBarView; columns: number }) {
  const indicators = bar.indicators
    .map(({ text, tone }) => chalk.bold(applyTone(sanitizeSingleLine(text), tone)))
    .join(DOT_SEPARATOR);
  const message = bar.message && applyTone(sanitizeSingleLine(bar.message.text), bar.message.tone);
  const tabColumns =
    columns - stringWidth(indicators) - stringWidth(message ?? renderHints(bar.hints.slice(0, 3), columns)) - 3;
  const tabVariants = [
    bar.tabs.map((tab, index) => formatTab(tab, index, false)).join(chalk.dim(' │')),
    bar.tabs.map((tab, index) => formatTab(tab, index, true)).join(''),
    bar.tabs.flatMap((tab, index) => (tab.isActive || tab.hasPendingCard ? formatTab(tab, index, true) : [])).join(''),
  ];
  const tabs = tabVariants.find((text) => stringWidth(text) <= tabColumns) ?? (tabVariants.at(-1) as string);
  const leftText = [tabs, indicators].filter(Boolean).join('  ');
  return (
    <Box justifyContent="space-between" gap={1} height={1}>
      <Box flexShrink={0}>
        <Text wrap="truncate">{leftText}</Text>
      </Box>
      <Text wrap="truncate">{message ?? renderHints(bar.hints, columns - stringWidth(leftText) - 1)}</Text>
    </Box>
  );
}
