import { once } from 'node:events';
import { CSV_HEADER, formatCsvRow } from '../../../audit/csv.ts';
import { type AuditEntry, parseEntries } from '../../../audit/entry.ts';
import {
  escapeToSingleLine,
  formatEntryDetails,
  formatEntryRow,
  LIST_HEADER,
} from '../../../audit/entry-formatting.ts';
import { getActiveLogPath } from '../../../audit/files.ts';
import { type AuditFilter, createEntryMatcher } from '../../../audit/filter.ts';
import { describeNewerVersion, formatCheckpoint, parseCheckpoint, toCanonicalJson } from '../../../audit/format.ts';
import { readChain, readLogCopies } from '../../../audit/line-reader.ts';
import { collectProposalHistories } from '../../../audit/proposal-history.ts';
import { formatAuditReport } from '../../../audit/report.ts';
import { readHead } from '../../../audit/tail.ts';
import { formatVerification } from '../../../audit/verification-summary.ts';
import { type ChainVerification, type VerificationCheckpoints, verifyAuditChain } from '../../../audit/verify.ts';
import { getAppDirectories } from '../../../config/directories.ts';

type AuditJsonOptions = { json?: boolean };
type CheckpointOptions = { head?: string; from?: string };

async function writeStdout(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

function readLogEntries(follow = false): AsyncIterable<AuditEntry[]> {
  return parseEntries(readChain(getAppDirectories().state, follow), (message) => {
    if (!process.exitCode) console.error(`opspilot: ${message}`);
    process.exitCode = 1;
  });
}

/** Returns the stored line, re-serialized if tampering introduced a character that a terminal could interpret. */
const formatEntryJson = ({ line }: AuditEntry) => (/[^ -~]/.test(line) ? toCanonicalJson(JSON.parse(line)) : line);
const formatJsonLine = (entry: AuditEntry) => `${formatEntryJson(entry)}\n`;

async function printMatchingEntries(
  filter: AuditFilter,
  heading: string,
  formatEntry: (entry: AuditEntry) => string,
  follow = false,
) {
  const matches = createEntryMatcher(filter);
  await writeStdout(heading);
  for await (const entries of readLogEntries(follow))
    await writeStdout(entries.filter(matches).map(formatEntry).join(''));
}

export function listEntries(options: AuditFilter & AuditJsonOptions & { follow?: boolean }): Promise<void> {
  if (options.json) return printMatchingEntries(options, '', formatJsonLine, options.follow);
  return printMatchingEntries(options, `${LIST_HEADER}\n`, (entry) => `${formatEntryRow(entry)}\n`, options.follow);
}

export function exportEntries(options: AuditFilter & { format: 'jsonl' | 'csv' }): Promise<void> {
  return options.format === 'csv'
    ? printMatchingEntries(options, CSV_HEADER, formatCsvRow)
    : printMatchingEntries(options, '', formatJsonLine);
}

export async function showEntry(entryNumber: string, { json }: AuditJsonOptions): Promise<void> {
  if (!/^\d+$/.test(entryNumber))
    throw new Error(
      `"${escapeToSingleLine(entryNumber)}" is not an entry's number, as \`opspilot audit list\` shows it.`,
    );
  for await (const entries of readLogEntries()) {
    const entry = entries.find(({ sequence }) => sequence === Number(entryNumber));
    if (entry) return writeStdout(json ? formatJsonLine(entry) : `${formatEntryDetails(entry).join('\n')}\n`);
  }
  throw new Error(`The audit log has no entry ${entryNumber}.`);
}

export async function printHeadCheckpoint({ json }: AuditJsonOptions): Promise<void> {
  const head = await readHead(getAppDirectories().state);
  if (!head)
    throw new Error(`There is no checkpoint yet: ${getActiveLogPath(getAppDirectories().state)} has no entries.`);
  const checkpoint = formatCheckpoint(head);
  await writeStdout(
    `${json ? JSON.stringify({ checkpoint, sequence: head.sequence, hash: head.hash }) : checkpoint}\n`,
  );
}

function parseCheckpointOptions(options: CheckpointOptions): VerificationCheckpoints {
  // An empty checkpoint, such as from an unset variable, must fail and not disable the check.
  const [head, from] = [options.head, options.from].map((text) => (text === undefined ? text : parseCheckpoint(text)));
  if (head && from && head.sequence < from.sequence)
    throw new Error('--head is before --from, so it cannot be checked.');
  return { head, from };
}

/** The documented members of `audit verify --json`. */
function serializeVerification(result: ChainVerification) {
  const { fault, newerEntry } = result;
  return {
    ok: !fault && !newerEntry,
    entries: result.entries,
    head: result.head && formatCheckpoint(result.head),
    torn: result.torn.map((position) => ({ file: position.file, line: position.line })),
    fault: fault && { kind: fault.kind, entry: fault.entry, file: fault.file, line: fault.line },
    newerVersion: newerEntry && { entry: newerEntry.sequence, version: newerEntry.version },
  };
}

export async function runAuditVerify(files: string[], options: CheckpointOptions & AuditJsonOptions): Promise<void> {
  const checkpoints = parseCheckpointOptions(options);
  const result = await verifyAuditChain(
    files.length > 0 ? readLogCopies(files) : readChain(getAppDirectories().state),
    checkpoints,
  );
  if (result.fault || result.newerEntry) process.exitCode = 1;
  if (options.json) return writeStdout(`${toCanonicalJson(serializeVerification(result))}\n`);
  const tornMessages = result.torn.map(({ file, line }) => `${file} line ${line} is torn: a write was cut short.`);
  const versionMessages = result.newerEntry ? [describeNewerVersion(result.newerEntry)] : [];
  await writeStdout(
    `${[...tornMessages, formatVerification(result, checkpoints), ...versionMessages].map(escapeToSingleLine).join('\n')}\n`,
  );
}

export async function printReport(options: AuditFilter & CheckpointOptions & AuditJsonOptions): Promise<void> {
  const checkpoints = parseCheckpointOptions(options);
  const histories = await collectProposalHistories(readLogEntries, createEntryMatcher(options));
  const verification = await verifyAuditChain(readChain(getAppDirectories().state), checkpoints);
  if (verification.fault) process.exitCode = 1;
  if (!options.json) return writeStdout(formatAuditReport(histories, verification));
  const proposals = histories.map((history) => `[${history.map(formatEntryJson).join(',')}]`);
  await writeStdout(
    `{"chain":${toCanonicalJson(serializeVerification(verification))},"proposals":[${proposals.join(',')}]}\n`,
  );
}
