import type { AuditEntry } from './entry.ts';
import { formatEntryResult, formatEntryTime } from './entry-formatting.ts';
import { formatCheckpoint } from './format.ts';
import { formatCodeBlock, formatCodeSpan } from './markdown.ts';
import type { ProposalHistory } from './proposal-history.ts';
import type { ChainVerification } from './verify.ts';

/** Leaves a plain keyword as it is. Any other `text` was not written by this release, and is quoted as code. */
const formatKeyword = (text: string) => (/^[a-z0-9 ·-]*$/.test(text) ? text : formatCodeSpan(text));

function formatTimelineEntry(entry: AuditEntry, previous: AuditEntry | undefined): string {
  const formatIfChanged = (field: 'reason' | 'detail' | 'grant' | 'command' | 'tier') =>
    entry[field] !== undefined && entry[field] !== previous?.[field] ? formatCodeSpan(entry[field]) : undefined;
  const details = [
    formatKeyword(formatEntryResult(entry)),
    entry.event === 'approved' && `by ${formatCodeSpan(entry.user)}`,
    previous &&
      formatIfChanged('command') &&
      `from ${formatCodeSpan(previous.command ?? '')} to ${formatIfChanged('command')}`,
    previous && formatIfChanged('tier') && `now ${formatIfChanged('tier')}`,
    formatIfChanged('grant') && `under grant ${formatIfChanged('grant')}`,
    formatIfChanged('reason') && `reason ${formatIfChanged('reason')}`,
    formatIfChanged('detail'),
  ].filter(Boolean);
  return `- ${formatEntryTime(entry)} ${formatKeyword(entry.event)}${details.length ? `: ${details.join(', ')}` : ''} (entry ${entry.sequence})`;
}

function formatProposalSection(history: ProposalHistory, index: number): string {
  const {
    target,
    proposer,
    tier = '',
    command = '',
    event,
  } = history.findLast(({ proposer }) => proposer?.kind !== 'verifier') ?? history[0];
  const timeline = history.filter((entry) => entry.event !== 'shown');
  const location = formatCodeSpan(`${target?.user}@${target?.host}:${target?.directory}`);
  return [
    `### ${index + 1}. ${location}`,
    formatCodeBlock(command),
    `Tier ${formatKeyword(tier)}, from ${formatKeyword(proposer?.kind ?? '')} ${formatCodeSpan(proposer?.name ?? '')}.`,
    timeline.map((entry, entryIndex) => formatTimelineEntry(entry, timeline[entryIndex - 1])).join('\n'),
    (event === 'approved' || event === 'dispatched') && 'No result is recorded.',
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function formatAuditReport(
  histories: ProposalHistory[],
  { head, fault: chainError }: ChainVerification,
): string {
  const countProposalsWith = (event: string) =>
    histories.filter((history) => history.some((entry) => entry.event === event)).length;
  const counts = ['approved', 'dismissed', 'denied'].map((event) => `${countProposalsWith(event)} ${event}`).join(', ');
  return `${[
    '# opspilot audit report',
    'Proposals, decisions and results from the audit log. This is not a session recording: it holds no terminal ' +
      'output, no conversation and none of the commands that the user typed.',
    chainError
      ? `**The chain is broken at entry ${chainError.entry} (${chainError.kind}). Do not rely on this report.**`
      : head && `The chain is intact. Its head is ${formatCodeSpan(formatCheckpoint(head))}.`,
    '## Timeline',
    histories.length === 0 ? 'No proposal matches.' : `Proposals: ${histories.length} (${counts}). Times are UTC.`,
    ...histories.map(formatProposalSection),
  ]
    .filter(Boolean)
    .join('\n\n')}\n`;
}
