import { Box, Text } from 'ink';
import stringWidth from 'string-width';
import type { Counts } from '../../context/handles.ts';
import type { Verdict } from '../../gate/proposal.ts';
import type { TranscriptEntry, TranscriptStep } from '../../workspace/transcript.ts';
import { renderCommand } from './command-highlighting.ts';
import { HangingIndent, wrapText } from './lines.tsx';
import { Markdown } from './markdown.tsx';
import type { TextTone } from './snapshot.ts';
import { applyTone, chalk, DOT_SEPARATOR, getColourStyle, sanitizeText } from './theme.ts';

const VERDICT_TONES: Record<Verdict, TextTone> = {
  verified: 'good',
  warning: 'warn',
  failed: 'bad',
  unverified: 'warn',
};
/** The card displayed the full command, so the transcript may truncate it. */
const MAX_COMMAND_ROWS = 4;

const formatVerdict = (verdict: Verdict) => applyTone(verdict, VERDICT_TONES[verdict]);

function formatRedactionCounts(redactionCounts: Counts = {}): string | undefined {
  const counts = Object.entries(redactionCounts).filter(([, count]) => count);
  return counts.length > 0
    ? chalk.dim(`redacted ${counts.map(([name, count]) => `${count} ${sanitizeText(name)}`).join(', ')}`)
    : undefined;
}

function CommandPreview({ prefix, command, columns }: { prefix: string; command: string; columns: number }) {
  const rows = renderCommand(command.slice(0, columns * MAX_COMMAND_ROWS), columns - 2);
  const visibleRows = rows.length > MAX_COMMAND_ROWS ? [...rows.slice(0, MAX_COMMAND_ROWS - 1), '…'] : rows;
  return <Text>{visibleRows.map((row, index) => `${index === 0 ? prefix : ' '} ${row}`).join('\n')}</Text>;
}

function StepView({ step, columns }: { step: TranscriptStep & TranscriptEntry; columns: number }) {
  const { result, status, verdict, verdictReason, granted, detail } = step;
  const hasRun = result === 'finished';
  const prefix = !hasRun
    ? chalk.dim('–')
    : status === 0
      ? getColourStyle('green')('✓')
      : typeof status === 'number'
        ? chalk.red('✗')
        : '?';
  const exitText =
    typeof status === 'number' ? `exit ${status}` : status === 'running' ? 'output so far' : 'exit status unknown';
  const outcome =
    result === 'denied' ? chalk.red(`denied: ${sanitizeText(detail ?? '')}`) : chalk.dim(hasRun ? exitText : result);
  const dismissComment = result === 'dismissed' && detail && chalk.dim(sanitizeText(detail));
  const verdictText =
    verdict && formatVerdict(verdict) + (verdictReason ? chalk.dim(`: ${sanitizeText(verdictReason)}`) : '');
  const detailsText = [
    outcome,
    dismissComment,
    verdictText,
    granted && chalk.dim('granted'),
    formatRedactionCounts(step.removed),
  ]
    .filter(Boolean)
    .join(DOT_SEPARATOR);
  const [firstRow, secondRow] = renderCommand(step.command.slice(0, 2 * columns), columns - 2);
  const line = `${prefix} ${firstRow}  ${detailsText}`;
  if (secondRow === undefined && !line.includes('\n') && stringWidth(line) <= columns) return <Text>{line}</Text>;
  return (
    <>
      <CommandPreview prefix={prefix} command={step.command} columns={columns} />
      <HangingIndent prefix="" indent={2} columns={columns} text={detailsText} />
    </>
  );
}

export function EntryView({ entry, columns }: { entry: TranscriptEntry; columns: number }) {
  switch (entry.kind) {
    case 'question': {
      const text = [chalk.bold(sanitizeText(entry.text.slice(0, columns * 6))), formatRedactionCounts(entry.removed)]
        .filter(Boolean)
        .join('\n');
      return <HangingIndent prefix="›" indent={2} columns={columns} text={text} />;
    }
    case 'note':
      return <Markdown text={entry.text} columns={columns} keepsLineBreaks={!entry.fromFile} />;
    case 'notice':
      return <Text>{wrapText(chalk.dim(sanitizeText(entry.text)), columns)}</Text>;
    case 'error':
      return (
        <HangingIndent
          prefix={chalk.red('!')}
          indent={2}
          columns={columns}
          text={`${chalk.red(sanitizeText(entry.text))} ${sanitizeText(entry.fix)}`}
        />
      );
    case 'step':
      return <StepView step={entry} columns={columns} />;
    case 'summary':
      return (
        <>
          <Text>{chalk.bold('Changes made')}</Text>
          {entry.changes.map(({ command, verdict }, index) => (
            <Box key={String(index)}>
              <Box width={11} flexShrink={0}>
                <Text>{formatVerdict(verdict)}</Text>
              </Box>
              <CommandPreview prefix="" command={command} columns={columns - 11} />
            </Box>
          ))}
        </>
      );
  }
}
