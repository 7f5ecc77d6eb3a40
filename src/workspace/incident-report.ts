import { formatCodeBlock, formatCodeSpan } from '../audit/markdown.ts';
import type { ProposalExecution } from '../gate/execution/proposal-execution.ts';
import { maskEditedCommand, maskEditInMessage } from '../redact/command-edits.ts';
import { describeTarget } from '../session/target.ts';
import type { Tab } from './tab.ts';
import type { TabController } from './tab-controller.ts';
import { createTranscriptStep, type TranscriptEntry, type TranscriptStep } from './transcript.ts';

/** How long before the question the report's timeline starts. */
const MAX_PRECEDING_COMMANDS = 3;

const formatExitStatus = (status: TranscriptStep['status']) =>
  typeof status === 'number' ? `exit ${status}` : status === 'running' ? 'still running' : 'exit status unknown';

function formatStepResult({
  result,
  status,
  verdict,
  verdictReason,
  granted,
  detail,
  tier,
  proposer,
}: TranscriptStep): string {
  const label = { finished: 'reason', dismissed: 'the user said', denied: 'because', expired: '', withdrawn: '' }[
    result
  ];
  const how =
    result === 'finished'
      ? [
          granted ? 'run under a standing grant' : 'approved',
          formatExitStatus(status),
          verdictReason ? `${verdict} (${formatCodeSpan(verdictReason)})` : verdict,
        ]
      : [result];
  return [`proposed by ${formatCodeSpan(proposer)}`, tier, ...how, detail && `${label}: ${formatCodeSpan(detail)}`]
    .filter(Boolean)
    .join(', ');
}

function createTimelineItem(at: number, target: string, result: string, command: string): { at: number; text: string } {
  const block = formatCodeBlock(command).trimEnd().replace(/^/gm, '  ');
  return {
    at,
    text: `- ${new Date(at).toISOString().slice(11, 19)} on ${formatCodeSpan(target)}: ${result}\n\n${block}\n`,
  };
}

/** The user's edits are recorded only for a command that ran: an edit may be a secret. */
function formatStep(entry: TranscriptStep & TranscriptEntry) {
  if (entry.result === 'finished')
    return createTimelineItem(entry.at, entry.target, formatStepResult(entry), entry.command);
  const detail = entry.detail && maskEditInMessage(entry.detail, entry);
  return createTimelineItem(entry.at, entry.target, formatStepResult({ ...entry, detail }), maskEditedCommand(entry));
}

function formatUnfinishedExecution({ proposal, startedAt, phase, isPending }: ProposalExecution) {
  const { target, proposer, tier, command } = createTranscriptStep(proposal, 'finished');
  const state = phase === 'verification' ? 'being checked' : isPending ? 'pending' : 'still running';
  return createTimelineItem(
    startedAt,
    target,
    `proposed by ${formatCodeSpan(proposer)}, ${tier}, approved, ${state}`,
    command,
  );
}

/** The investigation as redacted Markdown. The timeline comes from our own records; only the conclusion is the model's. */
export async function buildIncidentReport(
  { session }: Tab,
  controller: TabController,
  head: string | undefined,
): Promise<string> {
  const { entries } = controller.transcript;
  const { execution } = controller.gate;
  const unfinished = execution && execution.proposal.state !== 'approved' ? execution : undefined;
  const first =
    entries.find(({ kind }) => kind === 'question' || kind === 'step') ?? (unfinished && { at: unfinished.startedAt });
  if (!first) throw new Error('There is no investigation to report yet.');
  const own = controller.context.userCommands;
  const typed = own.slice(Math.max(0, own.filter(({ at }) => at < first.at).length - MAX_PRECEDING_COMMANDS));
  const timeline = [
    ...typed.map(({ at, target, status, command }) =>
      createTimelineItem(at, describeTarget(target), `typed by the user, ${formatExitStatus(status)}`, command),
    ),
    ...entries.flatMap((entry) => (entry.kind === 'step' ? formatStep(entry) : [])),
    ...(unfinished ? [formatUnfinishedExecution(unfinished)] : []),
  ].sort((a, b) => a.at - b.at);
  const texts = (kind: 'question' | 'note') => entries.flatMap((entry) => (entry.kind === kind ? entry.text : []));
  const conclusion = texts('note').at(-1);
  const report = [
    `# Incident report, ${new Date(first.at).toISOString().slice(0, 10)}\n`,
    ...(texts('question').length > 0
      ? ['## Question\n', ...texts('question').map((text) => `${formatCodeBlock(text).trimEnd()}\n`)]
      : []),
    '## Timeline (UTC)\n',
    ...timeline.map(({ text }) => text),
    ...(conclusion ? ["## Conclusion, in the proposer's words\n", `${formatCodeBlock(conclusion).trimEnd()}\n`] : []),
  ];
  const redacted = await controller.context.redactForExport([{ text: report.join('\n'), block: undefined }]);
  return `${redacted}\n## Audit log\n\nSession ${session.id}. Chain head: ${head ? formatCodeSpan(head) : 'the log is empty'}\n`;
}
