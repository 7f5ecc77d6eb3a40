import { Text } from 'ink';
import stringWidth from 'string-width';
import type { VisibleCardRange } from '../../gate/approval/card-visibility.ts';
import type { Tier } from '../../tiers/tier.ts';
import { renderCommand } from './command-highlighting.ts';
import { HangingIndent, type LineCache, renderToLines, wrapText } from './lines.tsx';
import type { CardView } from './snapshot.ts';
import {
  applyTone,
  chalk,
  getColourStyle,
  renderHints,
  sanitizeSingleLine,
  sanitizeText,
  TIER_COLOURS,
} from './theme.ts';

const TIER_TITLES: Record<Tier, string> = { 'read-only': 'READ-ONLY', low: 'LOW RISK', high: 'HIGH RISK' };
const LABEL_COLUMNS = 8;

function CardBody({ card, columns }: { card: CardView; columns: number }) {
  const highlightStyle = card.tier === 'read-only' ? undefined : getColourStyle(TIER_COLOURS[card.tier]).bold.underline;
  const command = renderCommand(card.command, columns, highlightStyle ? card.marks : [], highlightStyle);
  return (
    <>
      <Text>{command.join('\n')}</Text>
      {card.rows.map(([label, text, tone], index) => (
        <HangingIndent
          key={String(index)}
          prefix={chalk.dim(label)}
          indent={LABEL_COLUMNS}
          columns={columns}
          text={applyTone(sanitizeSingleLine(text), tone)}
        />
      ))}
    </>
  );
}

/** Renders a top or bottom border with `text` embedded in it. */
function renderBorder(corners: string, text: string, columns: number, borderStyle: (text: string) => string): string {
  const [truncatedText = ''] = renderToLines(<Text wrap="truncate">{text}</Text>, columns - 4);
  return `${borderStyle(corners.charAt(0))} ${truncatedText} ${borderStyle('─'.repeat(Math.max(columns - 4 - stringWidth(truncatedText), 0)) + corners.charAt(1))}`;
}

/** A card taller than `rows` scrolls between its borders. `visibleCardRange` reports which body lines are displayed. */
export function renderCard(card: CardView, columns: number, rows: number, cache: LineCache) {
  const innerColumns = columns - 4;
  const borderStyle = card.closedLabel ? chalk.dim : getColourStyle(TIER_COLOURS[card.tier]);
  const body = cache.getLines([card.id, card.rows, innerColumns], () =>
    renderToLines(<CardBody card={card} columns={innerColumns} />, innerColumns),
  );
  const notice = card.notice
    ? wrapText(applyTone(sanitizeText(card.notice), 'warn'), innerColumns)
        .split('\n')
        .slice(0, Math.max(rows - 3, 0))
    : [];
  const bodyRows = Math.max(rows - 2 - notice.length, 0);
  const from = Math.max(0, Math.min(card.scrollOffset, body.length - bodyRows));
  const to = Math.min(from + bodyRows, body.length);

  const { environment } = card;
  const title = [
    card.closedLabel ? chalk.inverse(` ${card.closedLabel} `) : undefined,
    card.tier === 'high' && !card.closedLabel
      ? borderStyle.bold.inverse(` ${TIER_TITLES.high} `)
      : borderStyle.bold(TIER_TITLES[card.tier]),
    environment && getColourStyle(environment.colour).inverse(` ${sanitizeSingleLine(environment.name)} `),
    from > 0 ? `↑${from}` : undefined,
    card.originLabel && chalk.dim(sanitizeSingleLine(card.originLabel)),
  ];
  const hiddenLineCount = body.length - to;
  const hints =
    hiddenLineCount > 0
      ? [[card.scrollKey, `${hiddenLineCount} more to read`] as const, ...card.hints.slice(1)]
      : card.hints;
  const sideBorder = borderStyle('│');
  const addSideBorders = (line: string) =>
    `${sideBorder} ${line}${' '.repeat(Math.max(innerColumns - stringWidth(line), 0))} ${sideBorder}`;
  const lines = [
    renderBorder('╭╮', title.filter(Boolean).join(' '), columns, borderStyle),
    ...[...body.slice(from, to), ...notice].map(addSideBorders),
    renderBorder('╰╯', renderHints(hints, innerColumns), columns, borderStyle),
  ];
  const visibleCardRange: VisibleCardRange = { id: card.id, from, to, total: body.length };
  return { lines, visibleCardRange };
}
